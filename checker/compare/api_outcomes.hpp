// The outcome of each API that both builds list. One that could not be run through on every input is held
// only if nothing that it can reach grew or is in doubt.
#pragma once

#include "checker/compare/apis.hpp"

namespace memcontract::compare {

/// Fills in CodeChanges::api_outcomes, once all else in `changes` is known.
void settle_apis(const Builds& builds, const std::vector<ApiOutcome>& outcomes, CodeChanges& changes);

}  // namespace memcontract::compare
