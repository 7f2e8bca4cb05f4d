// Runs the contract's `prices` for one target. A probe that fails becomes a problem of the snapshot.
#pragma once

#include "checker/check/build.hpp"

namespace memcontract::cli {

/// Does nothing unless the contract has prices for the target.
void measure_prices(const contract::Contract& contract, check::TargetInput& input);

}  // namespace memcontract::cli
