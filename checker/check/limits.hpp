// Budgets on things other than types. A baseline records them, so that raising one is a finding.
#pragma once

#include "checker/model/snapshot.hpp"
#include "contract/contract.hpp"

namespace memcontract::check {

inline constexpr const char* static_ram_subject = "static_ram";

struct Limit {
  std::string kind;  ///< what the subject is: "api", "stack", "static-ram" or "workload"
  std::string subject;
  Bytes budget = 0;
  contract::Position position;  ///< not recorded
};

/// The contract's limits, with patterns resolved against a build.
std::vector<Limit> limits_of(const contract::Contract& contract, const contract::Target& target,
                             const model::Snapshot& snapshot);

/// May be null.
const Limit* find_limit(const std::vector<Limit>& limits, std::string_view kind, std::string_view subject);

}  // namespace memcontract::check
