// Runs the workloads that have `fit` at many heap sizes. A grant is only ever called enough after every one
// of these apps has run through its window with that very grant.
#pragma once

#include "checker/check/build.hpp"
#include "checker/runs/engines.hpp"
#include "checker/runs/workloads.hpp"

namespace memcontract::runs {

/// For a release: adds each app's smallest safe heap to the snapshot.
void find_safe_heaps(Engines& engines, const Workloads& workloads, check::TargetInput& input);

/// For a check: scans each app from its safe heap in each release, plus that release's grant.
void scan_released_heaps(Engines& engines, const Workloads& workloads, check::TargetInput& input);

}  // namespace memcontract::runs
