#include "checker/extract/cache/inputs.hpp"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <memory>
#include <optional>
#include <unordered_set>
#include <utility>

#include "checker/support/error.hpp"
#include "checker/support/file_status.hpp"
#include "checker/support/files.hpp"
#include "checker/support/watch.hpp"

namespace memcontract::extract {
namespace {

/// How many folders deep an #include can name a header that hides another.
constexpr int deepest_include = 8;

/// Stands for the bytes of any program.
constexpr std::string_view program_text = "\177ELF";

std::string_view base_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

bool is_file(const fs::path& path) {
  struct stat status{};
  return stat(support::watched(path).c_str(), &status) == 0 && !S_ISDIR(status.st_mode);
}

/// Nothing if it cannot be read. A program is not read: its libraries may change while its bytes do not.
std::optional<std::string> text_if_readable(const std::string& path) {
  std::array<char, 4> magic{};
  std::ifstream(path).read(magic.data(), magic.size());
  if (std::string_view(magic.data(), magic.size()) == program_text) return std::string(program_text);
  try {
    return support::read_file(path);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// Results name a file by where its links lead, so that counts too.
std::string real_name(const std::string& path, const Workspace& workspace) {
  std::error_code error;
  return workspace.portable(fs::canonical(path, error).native());
}

support::Digest content_digest(const std::string& path, const std::string& text, const Workspace& workspace) {
  return support::Hasher()
      .add(workspace.portable_digest(text))
      .add(real_name(path, workspace))
      .add(text == program_text ? support::file_status(path) : 0)
      .digest();
}

bool has_changed_since(const std::string& path, const timespec& start) {
  struct stat status{};
  return lstat(path.c_str(), &status) != 0 || support::not_before(status.st_ctim, start);
}

/// Whether a link in a file's path was made or retargeted since `start`.
bool has_new_link(const fs::path& path, const timespec& start, std::unordered_map<std::string, bool>& known) {
  if (!path.has_relative_path()) return false;
  if (const auto [found, added] = known.try_emplace(path, false); !added) return found->second;
  struct stat status{};
  std::error_code error;
  const bool link = lstat(path.c_str(), &status) == 0 && S_ISLNK(status.st_mode);
  const bool is_new =
      has_new_link(path.parent_path(), start, known) ||
      (link && (support::not_before(status.st_ctim, start) ||
                has_new_link(path.parent_path() / fs::read_symlink(path, error), start, known)));
  return known[path] = is_new;
}

/// The text of a line before `at`, with any lines that it continues.
std::string_view line_before(std::string_view text, std::size_t at) {
  auto start = text.rfind('\n', at);
  while (start != std::string_view::npos &&
         (text.substr(0, start).ends_with('\\') || text.substr(0, start).ends_with("\\\r")))
    start = text.rfind('\n', start - 1);
  return text.substr(start + 1, at - start - 1);
}

/// Adds the files that a text gives to one test. False if a macro names one or hides the test, so that it
/// could be any.
bool add_tested_files(std::string_view text, std::string_view test, std::vector<std::string>& tested_files) {
  constexpr std::string_view blank = " \t\\\r\n";
  const auto skip_blank = [&](std::string_view rest) {
    return rest.substr(std::min(rest.find_first_not_of(blank), rest.size()));
  };
  for (auto at = text.find(test); at != std::string_view::npos; at = text.find(test, at + 1)) {
    std::string_view rest = text.substr(at + test.size());
    rest = skip_blank(rest.substr(rest.starts_with("_next") ? 5 : 0));
    const std::string_view operand = rest.starts_with('(') ? skip_blank(rest.substr(1)) : "";
    if (operand.starts_with('<') || operand.starts_with('"')) {
      tested_files.emplace_back(operand.substr(1, operand.find_first_of(">\"\n", 1) - 1));
      continue;
    }
    std::string_view before = skip_blank(line_before(text, at));
    before = before.substr(0, before.find_last_not_of(" \t\\\r\n(") + 1);
    const bool in_directive = before.starts_with('#') && before.find("//") == std::string_view::npos &&
                              before.rfind("/*") + 1 <= before.rfind("*/") + 1;
    // #ifdef, #undef, #define and `defined` only name the test.
    if (in_directive && !before.ends_with("def") && !before.ends_with("define") &&
        !before.ends_with("defined"))
      return false;
  }
  return true;
}

/// The files whose existence a text tests; nothing if they could be any.
std::optional<std::vector<std::string>> tested_files_in(std::string_view text) {
  std::vector<std::string> tested_files;
  if (!add_tested_files(text, "__has_include", tested_files) ||
      !add_tested_files(text, "__has_embed", tested_files))
    return std::nullopt;
  return tested_files;
}

}  // namespace

void InputFiles::move_from(const Workspace& from) {
  constexpr support::Digest never_seen = 1;
  for (File& file : files_) {
    file.path = workspace_.moved(file.path, from);
    file.status = never_seen;
  }
  for (const std::string& folder : std::exchange(folders_, {}))
    folders_.insert(workspace_.moved(folder, from));
}

support::Index InputFiles::add(const std::string& path) {
  for (auto known = static_cast<support::Index>(index_.size()); known < files_.size(); ++known)
    index_[files_[known].path] = known;
  const auto [entry, added] = index_.try_emplace(path, files_.size());
  if (added) files_.push_back({path});
  return entry->second;
}

std::unordered_map<std::string_view, InputFiles::NameLocations> InputFiles::locate_names(
    const timespec* run_start) const {
  std::unordered_map<std::string_view, NameLocations> locations;
  std::unordered_set<std::string_view> parents;
  std::unordered_set<std::string_view> steps;  // folder names that an #include may have spelled
  for (const File& file : files_) {
    locations[base_name(file.path)];
    if (file.path.ends_with('/')) continue;
    parents.insert(std::string_view(file.path).substr(0, file.path.rfind('/')));
  }
  std::set<std::string> roots = folders_;
  roots.insert(parents.begin(), parents.end());
  for (const File& file : files_) {
    for (const std::string& tested : file.tested_files) {
      locations[base_name(tested)];
      if (tested.starts_with('/')) roots.insert(fs::path(tested).parent_path());
      parents.insert(std::string_view(tested).substr(0, tested.size() - base_name(tested).size()));
    }
  }
  std::ptrdiff_t climbs = 0;
  for (std::string_view path : parents) {
    std::ptrdiff_t ups = 0;
    for (; !path.empty(); path.remove_suffix(std::min(path.size(), base_name(path).size() + 1))) {
      if (base_name(path) == "..") ++ups;
      steps.insert(base_name(path));
    }
    climbs = std::max(climbs, ups);
  }
  steps.erase(".");
  steps.erase("..");

  std::vector<std::pair<std::string, int>> pending;
  std::unordered_set<std::string> queued;
  const auto enqueue = [&](const std::string& folder, int depth) {
    if (queued.insert(folder).second) pending.emplace_back(folder, depth);
  };
  for (const std::string& root : roots) {
    fs::path folder = root;
    for (std::ptrdiff_t up = 0; up <= climbs; ++up, folder /= "..") {
      enqueue(folder.native().find("/.") == std::string::npos ? folder : fs::weakly_canonical(folder), 0);
    }
  }
  for (std::size_t next = 0; next < pending.size(); ++next) {
    const auto [folder, depth] = pending[next];
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(support::watched_listing(folder).c_str()),
                                                      closedir);
    if (!listing) continue;
    std::vector<std::pair<const std::string_view, NameLocations>*> found_here;
    while (const dirent* entry = readdir(listing.get())) {
      // A link hides nothing while it dangles.
      if (const auto found = locations.find(entry->d_name);
          found != locations.end() && (entry->d_type == DT_REG || is_file(folder + '/' + entry->d_name)))
        found_here.push_back(&*found);
      if (entry->d_type != DT_REG && depth < deepest_include && steps.contains(entry->d_name))
        enqueue(fs::path(folder) / entry->d_name, depth + 1);
    }
    const support::Digest name = support::digest_of(workspace_.portable(folder));
    const bool has_changed = run_start != nullptr && has_changed_since(folder + "/.", *run_start);
    // A file that comes with its whole folder keeps its time.
    const bool may_be_moved = has_changed && has_changed_since(folder + "/..", *run_start);
    for (auto* entry : found_here) {
      auto& [file, found] = *entry;
      const std::string path = has_changed ? folder + '/' + std::string(file) : "";
      found.folders += name;
      found.is_in_changed_folder = found.is_in_changed_folder || has_changed;
      found.may_be_new =
          found.may_be_new || may_be_moved || (has_changed && has_changed_since(path, *run_start));
    }
  }
  return locations;
}

bool InputFiles::revalidate(bool compares_namesakes) {
  const auto locations = locate_names(nullptr);
  bool outdated = false;
  for (File& file : files_) {
    support::Digest namesakes = locations.at(base_name(file.path)).folders;
    for (const std::string& tested : file.tested_files) namesakes += locations.at(base_name(tested)).folders;
    const bool touched = support::file_status(support::watched(file.path)) != file.status;
    const auto text = touched ? text_if_readable(file.path) : std::nullopt;
    const bool is_same_file = namesakes == file.namesakes || !compares_namesakes;
    file.current =
        is_same_file && (!touched || (text && content_digest(file.path, *text, workspace_) == file.content));
    file.was_rewritten = is_same_file && text && !file.current;
    outdated = outdated || touched || !file.current;
  }
  return outdated;
}

bool InputFiles::unchanged(const std::vector<support::Index>& files) const {
  return std::ranges::all_of(files, [&](support::Index file) { return files_[file].current; });
}

support::Digest InputFiles::place_of(support::Index file, std::string_view text) const {
  return support::Hasher().add(real_name(path(file), workspace_)).add(workspace_.place_of(text)).digest();
}

bool InputFiles::are_all_trusted() const {
  return std::ranges::all_of(files_, &File::current);
}

void InputFiles::record(const timespec& run_start, const TextVisitor& visit) {
  std::unordered_map<std::string, bool> links;
  for (support::Index index = 0; index < files_.size(); ++index) {
    File& file = files_[index];
    support::watched(file.path);
    if (file.has_raced || (file.current && support::file_status(file.path) == file.status)) continue;
    if (file.path.ends_with('/')) {
      file.current = support::file_status(file.path) == 0;
      continue;
    }
    struct stat status{};
    const auto text = text_if_readable(file.path);
    const support::Digest content = text ? content_digest(file.path, *text, workspace_) : 0;
    auto tested_files = text ? tested_files_in(*text) : std::nullopt;
    // Results that were kept belong to the content that revalidate() saw.
    file.current = tested_files && (!file.current || content == file.content) &&
                   stat(file.path.c_str(), &status) == 0 && !support::not_before(status.st_ctim, run_start) &&
                   !has_new_link(file.path, run_start, links);
    file.has_raced = !file.current;
    file.status = support::status_digest(status);
    file.content = content;
    file.tested_files = std::move(tested_files).value_or(std::vector<std::string>{});
    if (file.current && *text != program_text) visit(index, *text);
  }
  const auto locations = locate_names(&run_start);
  for (File& file : files_) {
    const NameLocations& own = locations.at(base_name(file.path));
    support::Digest namesakes = own.folders;
    bool may_have_raced = own.may_be_new;
    for (const std::string& tested : file.tested_files) {
      namesakes += locations.at(base_name(tested)).folders;
      may_have_raced = may_have_raced || locations.at(base_name(tested)).is_in_changed_folder;
    }
    file.has_raced = file.has_raced || (may_have_raced && namesakes != file.namesakes);
    file.current = file.current && !file.has_raced;
    file.namesakes = namesakes;
  }
}

void InputFiles::keep_only(const std::vector<std::vector<support::Index>*>& lists) {
  std::vector<File> kept;
  std::vector<support::Index> renumbered(files_.size(), support::no_index);
  for (std::vector<support::Index>* list : lists) {
    for (support::Index& file : *list) {
      if (renumbered[file] == support::no_index) {
        renumbered[file] = kept.size();
        kept.push_back(std::move(files_[file]));
      }
      file = renumbered[file];
    }
  }
  files_ = std::move(kept);
  index_.clear();
}

}  // namespace memcontract::extract
