// A contract as a flat list of what it holds a build to, so that two can be compared key by key. Patterns,
// defaults and a target's overrides are resolved first, so that another way to say the same is no change.
#pragma once

#include <map>

#include "checker/check/build.hpp"
#include "checker/check/measures.hpp"

namespace memcontract::accept {

/// safe_directions.cpp says how each may change.
enum class ClauseKind {
  severity,
  exclusion,
  allocator,
  trusted_allocator,
  platform,
  platform_order,
  trusted_platform,
  group,
  workload,
  workload_target,
  workload_fit,
  workload_margin,
  field_traces,
  reserve,
  grant,
  generation,
  target,
  heap_model,
  static_ram,
  build,
  elf,
  heap,
  heap_margin,
  exempting_heap,
  // These are about what a build has. What has left the code may leave the contract too.
  internal_type,
  listed_type,
  frozen_type,
  padded_type,
  former_name,
  type_budget,
  api,
  calls,
  callee,
  stack,
  library_stack,
  budget,
};

struct Clause {
  std::string subject;  ///< of a waiver that accepts its change
  std::string value;
  double number = 0;  ///< if it has a direction
  contract::Position position;
  std::string entry;                     ///< the key that makes it, if that is not the subject
  std::optional<check::Measure> growth;  ///< of a budget: whose waiver lets it rise
  Bytes use = 0;                         ///< what a waiver has to reach once the budget is gone
};

struct ClauseKey {
  std::string target;  ///< empty: it is for all
  ClauseKind kind{};
  std::string item;

  auto operator<=>(const ClauseKey&) const = default;
};

using Clauses = std::map<ClauseKey, Clause>;

/// The contract at a git ref, and today's. Some clauses are only for what both have, or only today's.
struct TwoContracts {
  const contract::Contract& then;
  const contract::Contract& now;
};

/// Those that need no build. `own` is one of the two.
Clauses clauses_of(const contract::Contract& own, TwoContracts both);
/// The others, for one target. `build` is today's, measured by the ref's contract.
Clauses clauses_of(const contract::Contract& own, TwoContracts both, const std::string& target,
                   const model::Snapshot& build);

/// The entry of a list that has a name, or null.
template <class List, class Key>
auto* entry_of(List& list, const std::string& name, Key key) {
  const auto found = std::ranges::find(list, name, key);
  return found == list.end() ? nullptr : &*found;
}

}  // namespace memcontract::accept
