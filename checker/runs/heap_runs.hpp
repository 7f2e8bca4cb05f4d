// The heaps whose size only a run shows: a figure that the firmware prints, or one that a trace holds. A run
// that fails or gives no figure is a problem, and never a size.
#pragma once

#include "checker/check/build.hpp"

namespace memcontract::runs {

void measure_heaps_by_running(const contract::Contract& contract, check::TargetInput& input);

}  // namespace memcontract::runs
