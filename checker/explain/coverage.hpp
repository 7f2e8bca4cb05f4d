// What a check does not hold, gathered by reason, with the contract lines that would hold it.
#pragma once

#include "checker/check/result.hpp"

namespace memcontract::explain {

/// Things of one kind that have one outcome for one reason. It points into the target's ledger.
struct CoverageGap {
  model::Outcome outcome = model::Outcome::not_covered;
  check::ItemKind kind = check::ItemKind::other;
  std::string reason;
  std::vector<const check::Account*> accounts;
  std::vector<std::string> remedies;  ///< each once
};

/// All that is not held, the gravest first.
std::vector<CoverageGap> coverage_gaps(const check::TargetSummary& target);

}  // namespace memcontract::explain
