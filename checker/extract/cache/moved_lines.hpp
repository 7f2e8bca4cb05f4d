// Puts the line numbers in a unit right after an edit that only moved code up or down.
#pragma once

#include <map>
#include <string>

#include "checker/extract/cache/cache.hpp"

namespace memcontract::extract {

/// By the name of the file.
using MovedLines = std::map<std::string, const Edit*>;

/// Drops the frames, and any probe that cannot be put right. False if the unit's code is lost.
bool move_lines(const MovedLines& moved, CachedUnit& unit, Cache& cache);

}  // namespace memcontract::extract
