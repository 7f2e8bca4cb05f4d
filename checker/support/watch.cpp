#include "checker/support/watch.hpp"

#include <dirent.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <utility>

#include "checker/support/file_status.hpp"

namespace memcontract::support {
namespace {

constexpr Digest missing = 0;
constexpr Digest dangling_link = 1;
constexpr Digest must_be_listed = 2;

struct Journal {
  std::mutex mutex;
  bool is_open = false;
  timespec start{};
  std::map<std::string, Sighting> sightings;
  std::set<std::string> own_folders;  ///< each ends in a slash
};

Journal& journal() {
  static Journal& only = *new Journal;  // never destroyed, since a static temporary folder outlives it
  return only;
}

Digest names_in(const std::string& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  if (!listing) return missing;
  Digest sum = 0;  // which does not depend on their order
  while (const dirent* entry = readdir(listing.get()))
    sum += Hasher().add(std::string_view(entry->d_name)).add(entry->d_type).digest();
  return sum;
}

/// The times of a folder only matter to those who list it. `status` is left zeroed if there is no such path.
Digest state_of(const std::string& path, bool is_listed, struct stat& status) {
  if (stat(path.c_str(), &status) != 0) {
    struct stat link{};
    return lstat(path.c_str(), &link) == 0 ? dangling_link : missing;
  }
  return S_ISDIR(status.st_mode) && !is_listed ? Hasher().add(status.st_ino).digest() : status_digest(status);
}

void note(const std::string& path, bool is_listed) {
  Journal& own = journal();
  const std::lock_guard lock(own.mutex);
  const auto holds_path = [&](const std::string& folder) { return path.starts_with(folder); };
  if (!own.is_open || std::ranges::any_of(own.own_folders, holds_path)) return;
  const auto [entry, is_first] = own.sightings.try_emplace(path);
  Sighting& sighting = entry->second;
  if (!is_first && (sighting.names || !is_listed)) return;
  struct stat status{};
  sighting = {path, state_of(path, is_listed, status)};
  // Another change within the same tick of the clock would leave the status as it is.
  const bool is_recent = not_before(status.st_ctim, own.start);
  if (!S_ISDIR(status.st_mode)) {
    own.is_open = !is_recent;
  } else if (is_listed) {
    sighting.names = names_in(path);
    if (is_recent) sighting.state = must_be_listed;
  }
}

}  // namespace

bool Sighting::still_holds() const {
  struct stat status{};
  return state_of(path, names.has_value(), status) == state || (names && names_in(path) == *names);
}

void begin_watch() {
  Journal& own = journal();
  const std::lock_guard lock(own.mutex);
  own.is_open = true;
  own.start = file_clock();
}

std::optional<std::vector<Sighting>> end_watch() {
  Journal& own = journal();
  const std::lock_guard lock(own.mutex);
  if (!std::exchange(own.is_open, false)) return std::nullopt;
  std::vector<Sighting> all;
  for (auto& [path, sighting] : std::exchange(own.sightings, {})) {
    if (!sighting.still_holds()) return std::nullopt;
    all.push_back(std::move(sighting));
  }
  return all;
}

std::filesystem::path watched(std::filesystem::path path) {
  note(path.native(), false);
  return path;
}

std::filesystem::path watched_listing(std::filesystem::path folder) {
  note(folder.native(), true);
  return folder;
}

void own_folder(const std::filesystem::path& folder) {
  const std::lock_guard lock(journal().mutex);
  journal().own_folders.insert(folder / "");
}

void disown_folder(const std::filesystem::path& folder) {
  const std::lock_guard lock(journal().mutex);
  journal().own_folders.erase(folder / "");
}

void spoil_watch() {
  Journal& own = journal();
  const std::lock_guard lock(own.mutex);
  own.is_open = false;
}

}  // namespace memcontract::support
