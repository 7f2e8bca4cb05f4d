// How much of each type's budget is left, and which fields spent the rest from release to release.
#pragma once

#include "checker/check/release.hpp"

namespace memcontract::check {

Room room_of(const Build& build, const Releases& releases, const Type& type);

/// The room of each type with a budget, least first.
std::vector<Room> room_left(const Build& build, const Releases& releases);

}  // namespace memcontract::check
