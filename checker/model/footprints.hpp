// Questions about the tree of requests and calls under an API.
#pragma once

#include "checker/model/snapshot.hpp"

namespace memcontract::model {

/// The places that make an API unbounded, each with its reason.
std::vector<Problem> unbounded_places(const Snapshot& snapshot, const Api& api);

}  // namespace memcontract::model
