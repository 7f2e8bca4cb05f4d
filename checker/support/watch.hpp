// Which paths a piece of work looked at, and what it saw. While they all look the same, so would its result.
//
// Code that lets a path decide anything passes it through watched() first; read_file() does so itself. A test
// traces the system calls of a check, and fails if it looks at a path that was not watched.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "checker/support/hash.hpp"

namespace memcontract::support {

struct Sighting {
  std::string path;
  Digest state = 0;
  std::optional<Digest> names;  ///< in a folder that was listed

  [[nodiscard]] bool still_holds() const;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(path, state, names);
  }
};

/// Until this is called, the functions below do nothing. They are safe from any thread.
void begin_watch();
/// Nothing if the watch was spoiled, or if something changed or may have changed since it began.
std::optional<std::vector<Sighting>> end_watch();

/// Notes whether the path exists and what it is, and for a file its status. Gives the path back.
std::filesystem::path watched(std::filesystem::path path);
/// Also notes the names in the folder.
std::filesystem::path watched_listing(std::filesystem::path folder);
/// Paths below a folder of this program's own are not noted, until it is given back.
void own_folder(const std::filesystem::path& folder);
void disown_folder(const std::filesystem::path& folder);
/// The work depends on something that cannot be watched.
void spoil_watch();

}  // namespace memcontract::support
