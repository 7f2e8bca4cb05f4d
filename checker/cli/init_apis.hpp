#pragma once

#include <string>

#include "checker/model/snapshot.hpp"

namespace memcontract {

/// The `apis` of a first contract, from a snapshot that measured every function.
std::string proposed_apis(const Snapshot& snapshot);

}  // namespace memcontract
