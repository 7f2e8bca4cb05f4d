// Which entries of a compile database belong to a target. One database may hold several programs, and each
// program in several configurations. A choice that picks nothing is an error, never an empty build.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "checker/extract/build/compilation.hpp"
#include "contract/contract.hpp"

namespace memcontract::extract {

enum class Configurations { built, all };

struct Selection {
  std::function<bool(const std::string& source)> is_excluded;
  std::vector<contract::PathPattern> outputs;
  std::filesystem::path contract_file;  ///< where `outputs` is written
  Configurations configurations = Configurations::built;
  std::vector<std::filesystem::path>
      linked;  ///< products of the build, whose folder may name its configuration
  /// Removes the entries of other programs, given the database's file. May be empty.
  std::function<void(std::vector<Compilation>&, const std::filesystem::path&)> keep_linked;
};

/// Keeps the entries whose object file, seen from `folder`, matches one of the selection's `outputs`. Throws
/// InputError for a pattern that matches none.
void keep_outputs(std::vector<Compilation>& compilations, const std::filesystem::path& folder,
                  const Selection& selection);

/// Of the configurations of a multi-configuration CMake generator, keeps those that were linked, or else
/// those that have object files, or else all. Gives their names if that leaves others out.
Words keep_built_configurations(std::vector<Compilation>& compilations, const std::filesystem::path& folder,
                                const Selection& selection);

}  // namespace memcontract::extract
