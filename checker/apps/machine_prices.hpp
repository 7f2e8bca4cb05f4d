// Prices JavaScript operations on the machine. It can look at the heap between two scripts, so a probe needs
// no marks: each item is made by a script of its own, in one engine.
#pragma once

#include "checker/apps/engine.hpp"
#include "checker/apps/price_list.hpp"

namespace memcontract::apps {

/// Throws EngineError if the engine is not sound.
MeasuredPrices measure_prices(const Engine& engine, const contract::Prices& prices);

}  // namespace memcontract::apps
