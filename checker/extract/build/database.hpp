#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "checker/extract/build/compilation.hpp"
#include "checker/model/snapshot.hpp"

namespace memcontract::extract {

struct Database {
  std::filesystem::path file;             ///< links resolved
  std::vector<Compilation> compilations;  ///< by file, whatever order the build system chose
  std::vector<model::Problem> problems;   ///< entries that cannot be run
};

/// Reads `compile_commands.json`, given it or its folder, less the source files that `skip` picks.
Database read_database(const std::filesystem::path& build,
                       const std::function<bool(const std::string&)>& skip);

}  // namespace memcontract::extract
