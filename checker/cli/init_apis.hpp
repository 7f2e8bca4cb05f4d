// The `apis` that `init` proposes. However large the build, the list stays short enough to review.
#pragma once

#include <string>

#include "checker/model/snapshot.hpp"

namespace memcontract::cli {

/// The `apis` of a first contract, from a snapshot that measured every function.
std::string proposed_apis(const model::Snapshot& snapshot);

}  // namespace memcontract::cli
