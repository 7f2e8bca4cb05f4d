// A build beside earlier ones, with their types already compared, for a report to draw. It points into the
// snapshots and the contract.
#pragma once

#include "checker/check/build.hpp"
#include "checker/check/result.hpp"
#include "checker/code/footprints.hpp"
#include "checker/diff/diff.hpp"

namespace memcontract::explain {

/// An earlier build, and how today's differs from it.
struct PastBuild {
  std::string release;  ///< empty in a diff
  check::Build build;
  std::vector<diff::TypeChange> changes;
  /// A baseline has no trees under its APIs, so they are worked out from its code when they are wanted.
  std::function<code::Footprints()> footprints;
};

struct BuildHistory {
  check::Build now;
  std::vector<model::Limit> limits;
  std::vector<PastBuild> past;  ///< oldest first
};

/// Of a target that was checked, with the releases that it was compared with.
BuildHistory history_of(const contract::Contract& contract, const check::TargetInput& input,
                        const check::TargetSummary& summary);
/// Of one build, with no past.
BuildHistory history_of(const contract::Contract& contract, const contract::Target& target,
                        const model::Snapshot& snapshot);
/// Of two builds that have no contract.
BuildHistory history_of(const model::Snapshot& was, const model::Snapshot& now,
                        std::vector<diff::TypeChange> changes);

}  // namespace memcontract::explain
