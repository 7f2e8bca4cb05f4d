// The most heap that one call of a function can ask for.
//
// A function is worked out once with its parameters open. If its result depends on them (it is a wrapper, or
// a loop counts to one), it is worked out again for each distinct set of arguments. Functions that can reach
// each other have no order to follow, so they become one footprint that lists each of their sites once.
#pragma once

#include "checker/extract/code/sites.hpp"
#include "checker/extract/measure.hpp"

namespace memcontract {

/// Adds the request's APIs, and the footprints under them, to the snapshot.
void find_footprints(const Program& program, const Sites& sites, const MeasureRequest& request,
                     Snapshot& snapshot);

}  // namespace memcontract
