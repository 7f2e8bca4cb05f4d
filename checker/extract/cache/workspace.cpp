#include "checker/extract/cache/workspace.hpp"

#include <algorithm>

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

/// The text between `at` and the last of `stops` before it.
std::string_view since(std::string_view stops, std::string_view text, std::size_t at) {
  const std::size_t start = text.find_last_of(stops, at) + 1;
  return text.substr(start, at - start);
}

/// Whether a path that follows these characters on a line names a header or is a comment, and so is no value.
bool makes_no_value(std::string_view before) {
  before.remove_prefix(std::min(before.find_first_not_of(" \t"), before.size()));
  const bool is_comment =
      (before.starts_with("//") || before.starts_with("/*") || before.starts_with("* ")) &&
      before.find_first_of("\"(") == std::string_view::npos;
  return is_comment || before == "#include \"";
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

support::Digest Workspace::place_of(std::string_view text) const {
  return is_named_in(text) ? support::digest_of(root()) : 0;
}

support::Digest Workspace::portable_digest(std::string_view text) const {
  support::Hasher hasher;
  const std::string opening = folders_.back().path + '/';
  for (std::size_t at = 0; (at = text.find(opening)) != std::string_view::npos;) {
    if (!makes_no_value(since("\n", text, at))) return hasher.add(text).add(root()).digest();
    const std::size_t line_end = std::min(text.find('\n', at), text.size());
    hasher.add(text.substr(0, at)).add(portable(std::string(text.substr(at, line_end - at))));
    text.remove_prefix(line_end);
  }
  return hasher.add(text).digest();
}

bool Workspace::may_shape_types(std::string_view preprocessed) const {
  const std::string opening = '"' + folders_.back().path + '/';
  const auto is_asserting = [&](std::size_t at) {
    const std::string_view statement = since(";{}", preprocessed, at);
    return statement.find("__assert") != std::string_view::npos;
  };
  for (auto at = preprocessed.find(opening); at != std::string_view::npos;
       at = preprocessed.find(opening, at + 1)) {
    const bool is_line_marker = since("\n", preprocessed, at).starts_with('#');
    if (!is_line_marker && !is_asserting(at)) return true;
  }
  return false;
}

}  // namespace memcontract::extract
