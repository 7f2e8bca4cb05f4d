// Budgets on things other than types. A baseline records them, so that raising one is a finding.
#pragma once

#include "checker/model/snapshot.hpp"
#include "contract/contract.hpp"

namespace memcontract {

struct Limit {
  std::string kind;  ///< what the subject is: "api"
  std::string subject;
  Bytes budget = 0;
  Position position;  ///< not recorded
};

/// The contract's limits, with patterns resolved against a build.
std::vector<Limit> limits_of(const Contract& contract, const Snapshot& snapshot);

}  // namespace memcontract
