// What a target's check could and could not look at. Whatever is missing here is a problem, which keeps the
// check from passing, or at the least a note.
#pragma once

#include "checker/check/check.hpp"
#include "checker/check/release.hpp"

namespace memcontract::check {

/// Files that could not be read, layouts that the compiler did not confirm, and promises that this kind of
/// build cannot show.
void report_unmeasured(const CurrentBuild& build, Ledger& ledger);

void report_missing_baselines(const TargetInput& input, Purpose purpose, Ledger& ledger);

/// A check that holds nothing, of this build or of a release, would pass any change at all.
void report_nothing_covered(const CurrentBuild& build, const Releases& releases, Purpose purpose,
                            Ledger& ledger);

/// All but the ledger.
TargetSummary summarise(const CurrentBuild& build, const Releases& releases);

}  // namespace memcontract::check
