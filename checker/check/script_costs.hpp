// price-grew, for the scripts that the machine ran. However many are dearer, they are one finding for each
// grown type or request that explains them, and one for all the rest.
#pragma once

#include "checker/check/ledger.hpp"
#include "checker/check/release.hpp"

namespace memcontract::check {

void judge_scripts(const Release& release, Ledger& ledger);

/// The change that made scripts dearer, where no grown type or request did. Apps and prices that rose share
/// it. May be null.
std::shared_ptr<const Cause> cause_of_dearer_scripts(const Release& release, const Ledger& ledger);

/// Says why scripts were not run, once for all releases.
void report_unrun_scripts(const CurrentBuild& build, const Releases& releases, Ledger& ledger);

}  // namespace memcontract::check
