// Carries what is known of a file over a change that cannot alter its code: to comments, to blank lines, or
// to macros and prototypes that it does not use, in a header or on the command line. No compiler is started
// for it.
#pragma once

#include <string>
#include <vector>

#include "checker/extract/cache/cache.hpp"
#include "checker/extract/source_paths.hpp"

namespace memcontract::extract {

/// A file for which the cache has no unit.
struct WantedUnit {
  support::Digest key = 0;
  support::Digest family = 0;  ///< as in CachedUnit
  const Toolchain* toolchain = nullptr;
  std::string macro_flags;  ///< its `-D` and `-U` flags, as directives
};

/// Adds a unit for each to the cache. It is scanned already if an earlier one of its family can stand for it.
void add_wanted_units(const std::vector<WantedUnit>& wanted, Cache& cache, SourcePaths& paths);

}  // namespace memcontract::extract
