#include "checker/model/limits.hpp"

#include <algorithm>
#include <array>

namespace memcontract::model {
namespace {

constexpr std::array<std::string_view, 4> limit_kind_names = {"api", "stack", "static-ram", "workload"};

}  // namespace

std::string_view limit_kind_name(LimitKind kind) {
  return limit_kind_names.at(static_cast<std::size_t>(kind));
}

std::optional<LimitKind> limit_kind_named(std::string_view name) {
  const auto* const found = std::ranges::find(limit_kind_names, name);
  if (found == limit_kind_names.end()) return std::nullopt;
  return static_cast<LimitKind>(found - limit_kind_names.begin());
}

std::vector<Limit> limits_of(const contract::Contract& contract, const contract::Target& target,
                             const Snapshot& snapshot) {
  std::vector<Limit> limits;
  const auto add = [&](LimitKind kind, const std::string& subject, const auto* promise) {
    if (promise != nullptr && promise->budget)
      limits.push_back({kind, subject, *promise->budget, promise->position});
  };
  for (const Api& api : snapshot.apis)
    add(LimitKind::api, api.name, contract::promise_for(contract.apis, api.name));
  for (const Stack& stack : snapshot.stacks)
    add(LimitKind::stack, stack.name, contract::promise_for(target.stack, stack.name));
  if (target.static_ram) add(LimitKind::static_ram, static_ram_subject, &*target.static_ram);
  for (const contract::Workload& workload : contract.workloads) {
    if (workload.is_of(target.name)) add(LimitKind::workload, workload.name, &workload);
  }
  return limits;
}

const Limit* find_limit(const std::vector<Limit>& limits, LimitKind kind, std::string_view subject) {
  const auto found = std::ranges::find_if(
      limits, [&](const Limit& limit) { return limit.kind == kind && limit.subject == subject; });
  return found == limits.end() ? nullptr : &*found;
}

}  // namespace memcontract::model
