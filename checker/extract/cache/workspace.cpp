#include "checker/extract/cache/workspace.hpp"

#include <algorithm>
#include <cctype>

namespace memcontract::extract {
namespace {

/// No path or flag holds this.
constexpr char mark = '\0';

/// Whether a path may begin after `before`, which is a flag such as `-B` or `--sysroot=`, or nothing.
bool precedes_path(std::string_view before) {
  return before.find('/') == std::string_view::npos || before.ends_with('=');
}

bool ends_folder_name(std::string_view after) {
  return after.empty() || after.starts_with('/') || after.starts_with('=');
}

/// Whether the rest of a string literal is followed by a comma and a number.
bool is_followed_by_line_number(std::string_view rest) {
  rest.remove_prefix(std::min(rest.find('"'), rest.size()));
  const std::size_t next = std::min(rest.find_first_not_of("\", \n"), rest.size());
  return rest.substr(0, next).find(',') != std::string_view::npos && next < rest.size() &&
         std::isdigit(static_cast<unsigned char>(rest[next])) != 0;
}

}  // namespace

Workspace::Workspace(std::string root) : folders_(workspace_folders(root)) {
  for (WorkspaceFolder& folder : folders_) folder.path.pop_back();
  folders_.insert(folders_.begin(), {std::move(root), ""});
}

std::string Workspace::portable(std::string word) const {
  if (word.starts_with("-D")) return is_named_in(word) ? word + mark + root() : word;
  for (const auto& [path, way_up] : folders_) {
    const std::size_t at = word.find(path);
    const std::string_view whole = word;
    if (at != std::string::npos && precedes_path(whole.substr(0, at)) &&
        ends_folder_name(whole.substr(at + path.size())))
      return word.replace(at, path.size(), mark + way_up + mark);
  }
  return word;
}

std::vector<std::string> Workspace::portable(std::vector<std::string> words) const {
  for (std::string& word : words) word = portable(std::move(word));
  return words;
}

std::string Workspace::moved(const std::string& path, const Workspace& from) const {
  for (std::size_t level = 0; level < from.folders_.size(); ++level) {
    const std::string& was = from.folders_[level].path;
    if (path == was || path.starts_with(was + '/'))
      return level < folders_.size() ? folders_[level].path + path.substr(was.size()) : path;
  }
  return path;
}

bool Workspace::is_named_in(std::string_view text) const {
  return text.find(folders_.back().path + '/') != std::string_view::npos;
}

bool Workspace::may_shape_types(std::string_view preprocessed) const {
  const std::string opening = '"' + folders_.back().path + '/';
  for (auto at = preprocessed.find(opening); at != std::string_view::npos;
       at = preprocessed.find(opening, at + 1)) {
    const bool is_line_marker = preprocessed[preprocessed.rfind('\n', at) + 1] == '#';
    if (!is_line_marker && !is_followed_by_line_number(preprocessed.substr(at + 1))) return true;
  }
  return false;
}

}  // namespace memcontract::extract
