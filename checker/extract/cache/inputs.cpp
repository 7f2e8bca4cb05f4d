#include "checker/extract/cache/inputs.hpp"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <cctype>
#include <memory>
#include <optional>
#include <unordered_set>

#include "checker/support/files.hpp"
#include "contract/error.hpp"

namespace memcontract {
namespace {

/// How many folders deep an #include can name a header that hides another.
constexpr int deepest_include = 8;

std::string_view base_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

Digest status_digest(const struct stat& s) {
  return Hasher()
      .add(s.st_ino)
      .add(s.st_size)
      .add(s.st_mtim.tv_sec)
      .add(s.st_mtim.tv_nsec)
      .add(s.st_ctim.tv_sec)
      .add(s.st_ctim.tv_nsec)
      .digest();
}

bool not_before(const timespec& time, const timespec& start) {
  // Some file systems round their times down by up to two seconds.
  if (time.tv_nsec == 0) return time.tv_sec + 2 >= start.tv_sec;
  return std::pair(time.tv_sec, time.tv_nsec) >= std::pair(start.tv_sec, start.tv_nsec);
}

std::optional<std::string> text_if_readable(const std::string& path) {
  try {
    return read_file(path);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// The headers that a text tests for; nothing if a macro names one, so that it could be any.
std::optional<std::vector<std::string>> wishes_in(std::string_view text) {
  constexpr std::string_view test = "__has_include";
  std::vector<std::string> wishes;
  if (text.starts_with("\177ELF")) return wishes;  // the compiler itself
  for (auto at = text.find(test); at != std::string_view::npos; at = text.find(test, at + 1)) {
    const std::string_view before = text.substr(0, text.find_last_not_of(" \t", at - 1) + 1);
    const auto open = text.find_first_not_of("_next \t", at + test.size());
    if (before.ends_with("define") || open == std::string_view::npos || text[open] != '(') continue;
    const std::string_view rest = text.substr(std::min(text.find_first_not_of(" \t", open + 1), text.size()));
    if (rest.starts_with('<') || rest.starts_with('"')) {
      wishes.emplace_back(rest.substr(1, rest.find_first_of(">\"\n", 1) - 1));
    } else if (!rest.starts_with(')')) {
      return std::nullopt;
    }
  }
  return wishes;
}

}  // namespace

Digest file_status(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? status_digest(status) : 0;
}

timespec file_clock() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return now;
}

Index InputFiles::add(const std::string& path) {
  for (auto known = static_cast<Index>(index_.size()); known < files_.size(); ++known)
    index_[files_[known].path] = known;
  const auto [entry, added] = index_.try_emplace(path, files_.size());
  if (added) files_.push_back({path});
  return entry->second;
}

std::unordered_map<std::string_view, InputFiles::Holders> InputFiles::find_holders() const {
  std::unordered_map<std::string_view, Holders> holders;
  std::unordered_set<std::string_view> parents;
  std::unordered_set<std::string_view> steps;  // folder names that an #include may have spelled
  for (const File& file : files_) {
    holders[base_name(file.path)];
    parents.insert(std::string_view(file.path).substr(0, file.path.rfind('/')));
  }
  std::set<std::string> roots = folders_;
  roots.insert(parents.begin(), parents.end());
  for (const File& file : files_) {
    for (const std::string& wish : file.wishes) {
      holders[base_name(wish)];
      parents.insert(std::string_view(wish).substr(0, wish.size() - base_name(wish).size()));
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
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
    if (!listing) continue;
    std::vector<Holders*> held;
    while (const dirent* entry = readdir(listing.get())) {
      if (const auto found = holders.find(entry->d_name); found != holders.end())
        held.push_back(&found->second);
      if (entry->d_type != DT_REG && depth < deepest_include && steps.contains(entry->d_name))
        enqueue(folder + '/' + entry->d_name, depth + 1);
    }
    struct stat status{};
    fstat(dirfd(listing.get()), &status);
    const Digest name = digest_of(folder);
    for (Holders* each : held) {
      each->folders += name;
      if (not_before(status.st_ctim, each->changed)) each->changed = status.st_ctim;
    }
  }
  return holders;
}

bool InputFiles::revalidate() {
  const auto holders = find_holders();
  bool outdated = false;
  for (File& file : files_) {
    Digest rivals = holders.at(base_name(file.path)).folders;
    for (const std::string& wish : file.wishes) rivals += holders.at(base_name(wish)).folders;
    const bool touched = file_status(file.path) != file.status;
    const auto text = touched ? text_if_readable(file.path) : std::nullopt;
    file.current = rivals == file.rivals && (!touched || (text && digest_of(*text) == file.content));
    outdated = outdated || touched || !file.current;
  }
  return outdated;
}

bool InputFiles::unchanged(const std::vector<Index>& files) const {
  return std::ranges::all_of(files, [&](Index file) { return files_[file].current; });
}

void InputFiles::record(const timespec& run_start) {
  for (File& file : files_) {
    if (file.current && file_status(file.path) == file.status) continue;
    struct stat status{};
    const auto text = text_if_readable(file.path);
    auto wishes = text ? wishes_in(*text) : std::nullopt;
    file.current = wishes && stat(file.path.c_str(), &status) == 0 && !not_before(status.st_ctim, run_start);
    file.status = status_digest(status);
    file.content = text ? digest_of(*text) : 0;
    file.wishes = std::move(wishes).value_or(std::vector<std::string>{});
  }
  const auto holders = find_holders();
  for (File& file : files_) {
    Digest rivals = 0;
    bool raced = false;
    const auto count = [&](const std::string& path) {
      const Holders& found = holders.at(base_name(path));
      rivals += found.folders;
      raced = raced || not_before(found.changed, run_start);
    };
    count(file.path);
    std::ranges::for_each(file.wishes, count);
    if (raced && rivals != file.rivals) file.current = false;
    file.rivals = rivals;
  }
}

void InputFiles::keep_only(const std::vector<std::vector<Index>*>& lists) {
  std::vector<File> kept;
  std::vector<Index> renumbered(files_.size(), no_index);
  for (std::vector<Index>* list : lists) {
    for (Index& file : *list) {
      if (renumbered[file] == no_index) {
        renumbered[file] = kept.size();
        kept.push_back(std::move(files_[file]));
      }
      file = renumbered[file];
    }
  }
  files_ = std::move(kept);
  index_.clear();
}

}  // namespace memcontract
