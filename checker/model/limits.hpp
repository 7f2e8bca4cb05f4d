// Budgets on things other than types. A baseline records them, so that raising one is a finding.
#pragma once

#include <optional>

#include "checker/model/snapshot.hpp"
#include "contract/contract.hpp"

namespace memcontract::model {

inline constexpr const char* static_ram_subject = "static_ram";

enum class LimitKind { api, stack, static_ram, workload };

/// As baselines and JSON results spell it.
std::string_view limit_kind_name(LimitKind kind);
std::optional<LimitKind> limit_kind_named(std::string_view name);

struct Limit {
  LimitKind kind = LimitKind::api;
  std::string subject;
  Bytes budget = 0;
  contract::Position position;  ///< not recorded
};

/// The contract's limits, with patterns resolved against a build.
std::vector<Limit> limits_of(const contract::Contract& contract, const contract::Target& target,
                             const Snapshot& snapshot);

/// May be null.
const Limit* find_limit(const std::vector<Limit>& limits, LimitKind kind, std::string_view subject);

}  // namespace memcontract::model
