// Runs the contract's `prices` for one target. A probe that fails becomes a problem of the snapshot.
#pragma once

#include "checker/apps/price_list.hpp"
#include "checker/check/build.hpp"
#include "checker/runs/engines.hpp"

namespace memcontract::runs {

/// Does nothing unless the contract has prices for the target.
void measure_prices(Engines& engines, check::TargetInput& input);

void add_prices(const contract::Contract& contract, apps::MeasuredPrices measured, model::Snapshot& snapshot);

}  // namespace memcontract::runs
