#include "checker/check/limits.hpp"

#include <algorithm>
#include <array>

namespace memcontract::check {

RuleId growth_rule_of(LimitKind kind) {
  constexpr std::array by_kind = {RuleId::api_grew, RuleId::stack_grew, RuleId::static_ram_grew,
                                  RuleId::workload_grew};
  return by_kind.at(static_cast<std::size_t>(kind));
}

std::optional<Bytes> use_of(const Snapshot& snapshot, const Limit& limit) {
  const auto bytes_of = [](const auto* thing) {
    return thing != nullptr ? std::optional(thing->bytes) : std::nullopt;
  };
  switch (limit.kind) {
    case LimitKind::api:
      return bytes_of(snapshot.find_api(limit.subject));
    case LimitKind::stack:
      return bytes_of(snapshot.find_stack(limit.subject));
    case LimitKind::static_ram:
      return bytes_of(snapshot.static_ram ? &*snapshot.static_ram : nullptr);
    case LimitKind::workload:
      break;
  }
  const model::WorkloadRun* run = snapshot.find_workload(limit.subject);
  if (run == nullptr || !run->heap.complete) return std::nullopt;
  return std::max(run->heap.high_water, run->heap.live_peak);
}

}  // namespace memcontract::check
