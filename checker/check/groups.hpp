// Which releases a group of the contract judges: those from before its rework. Later ones are held type by
// type.
#pragma once

#include "checker/check/build.hpp"

namespace memcontract::check {

using TypeCounts = std::map<std::string, std::int64_t>;

/// Whether the build has a type of each name.
bool has_all(const Build& build, const TypeCounts& counts);

/// Whether a group's `was` describes one build, and its `now` the other.
bool is_before_rework(const contract::Rework& group, const Build& then, const Build& now);

}  // namespace memcontract::check
