// A compile database, reduced to the entries of one target. Its order plays no part in the result.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "checker/extract/build/compilation.hpp"
#include "checker/extract/build/selection.hpp"
#include "checker/model/snapshot.hpp"

namespace memcontract::extract {

struct Database {
  std::filesystem::path file;             ///< links resolved
  std::vector<Compilation> compilations;  ///< by file, whatever order the build system chose
  std::vector<model::Problem> problems;   ///< entries that cannot be run
  Words listed_files;                     ///< of all the entries, picked or not
  Words other_languages;  ///< the files of the entries that compile no C or C++, such as assembler
  /// It holds what one run of a build happened to compile, as Bear's does, and not all that a build system
  /// knows.
  bool is_recording = false;
  Words configurations;  ///< those that were picked, if it has others too
};

/// Reads `compile_commands.json`, given it or its folder, and keeps the entries that the selection picks.
Database read_database(const std::filesystem::path& build, const Selection& selection);

}  // namespace memcontract::extract
