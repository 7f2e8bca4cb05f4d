// What a baseline keeps of a build's code: private data only where its engine needs that to run.
#pragma once

#include "checker/runs/engines.hpp"

namespace memcontract::runs {

/// Replaces the snapshot's code with that. Runs of it then give what the release will give later.
void reduce_to_stored_code(const contract::Contract& contract, const contract::Target& target,
                           model::Snapshot& snapshot);

}  // namespace memcontract::runs
