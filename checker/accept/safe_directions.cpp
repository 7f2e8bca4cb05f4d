#include "checker/accept/safe_directions.hpp"

#include <algorithm>
#include <array>

namespace memcontract::accept {
namespace {

using contract::Contract;
using contract::Target;

/// The contract or the target that has a member.
template <class Member, class Whole>
auto& owner(Member Contract::* /*member*/, Whole& contract, const std::string& /*target*/) {
  return contract;
}
template <class Member, class Whole>
auto& owner(Member Target::* /*member*/, Whole& contract, const std::string& target) {
  return *entry_of(contract.targets, target, &Target::name);
}

template <auto member>
void restore(const Undoing& undoing) {
  owner(member, undoing.enforced, undoing.target).*member =
      owner(member, undoing.ref, undoing.target).*member;
}

template <auto list, auto key>
void restore_entry(const Undoing& undoing) {
  auto& entries = owner(list, undoing.enforced, undoing.target).*list;
  const auto* was = entry_of(owner(list, undoing.ref, undoing.target).*list, undoing.name, key);
  auto* today = entry_of(entries, undoing.name, key);
  if (was != nullptr) (today != nullptr ? *today : entries.emplace_back()) = *was;
  if (was == nullptr && today != nullptr) entries.erase(entries.begin() + (today - entries.data()));
}

void restore_rule(const Undoing& undoing) {
  undoing.enforced.rules.erase(undoing.name);
  if (const auto was = undoing.ref.rules.find(undoing.name); was != undoing.ref.rules.end())
    undoing.enforced.rules.insert(*was);
}

/// The new pattern may have taken the place of a narrower one.
void restore_exclusions(const Undoing& undoing) {
  std::erase(undoing.enforced.exclude, undoing.name);
  std::ranges::copy(undoing.ref.exclude, std::back_inserter(undoing.enforced.exclude));
}

void restore_app_limits(const Undoing& undoing) {
  const auto* was = entry_of(undoing.ref.workloads, undoing.name, &contract::Workload::name);
  auto* today = entry_of(undoing.enforced.workloads, undoing.name, &contract::Workload::name);
  if (was != nullptr && today != nullptr)
    std::tie(today->live_peak, today->high_water, today->budget) =
        std::tie(was->live_peak, was->high_water, was->budget);
}

void restore_heap(const Undoing& undoing) {
  const auto* was = entry_of(owner(&Target::heaps, undoing.ref, undoing.target).heaps, undoing.name,
                             &contract::HeapPromise::name);
  auto* today = entry_of(owner(&Target::heaps, undoing.enforced, undoing.target).heaps, undoing.name,
                         &contract::HeapPromise::name);
  if (was != nullptr && today != nullptr) {
    today->margin = was->margin;
  } else if (was == nullptr || !was->needs_run()) {
    restore_entry<&Target::heaps, &contract::HeapPromise::name>(undoing);
  }
}

void restore_static_ram(const Undoing& undoing) {
  if (!owner(&Target::elf, undoing.enforced, undoing.target).elf.empty())
    restore<&Target::static_ram>(undoing);
}

void restore_api(const Undoing& undoing) {
  restore_entry<&Contract::apis, &contract::ApiPromise::key>(undoing);
  restore_entry<&Contract::api_headers, &contract::PathPattern::pattern>(undoing);
}

constexpr auto restore_stack = restore_entry<&Target::stack, &contract::ApiPromise::key>;

void restore_budget(const Undoing& undoing) {
  if (undoing.name == model::static_ram_subject) return restore_static_ram(undoing);
  for (const auto undo : {restore_api, restore_stack, restore_app_limits}) undo(undoing);
}

constexpr auto restore_allocator = restore_entry<&Contract::allocators, &contract::Allocator::name>;
constexpr auto restore_platform = restore_entry<&Contract::platforms, &contract::Platform::key>;
constexpr auto restore_type = restore_entry<&Target::types, &contract::TypePromise::key>;
constexpr auto restore_calls = restore_entry<&Contract::calls, &contract::CallTargets::caller>;

using enum ClauseKind;

constexpr auto table = std::to_array<SafeDirections>({
    {severity, "rule {}", rise, restore_rule},
    {exclusion, "'{}' under `exclude`", vanish, restore_exclusions},
    {allocator, "allocator {}()", appear, restore_allocator},
    {trusted_allocator, "allocator {}()", vanish, restore_allocator},
    {platform, "platform {}", appear, restore_platform},
    {platform_order, "the order of `{}`", appear | vanish, restore<&Contract::platforms>},
    {trusted_platform, "platform {}", vanish, restore_platform},
    {group, "group '{}', which decides how far its types may grow,", vanish,
     restore_entry<&Contract::groups, &contract::Rework::name>},
    {workload, "workload '{}'", appear},
    {workload_target, "the `target` of workload '{}'", vanish},
    {workload_fit, "the `fit` of workload '{}'", appear},
    {workload_margin, "a margin of workload '{}'", appear | vanish | fall, restore_app_limits},
    {field_traces, "`{}`", appear},
    {reserve, "the {}", fall,
     [](const Undoing& undoing) { undoing.enforced.reserve.total = undoing.ref.reserve.total; }},
    {grant, "{}", appear | rise},
    {generation, "one of the `{}`, which apps pass by number,", appear},
    {target, "target '{}'", appear},
    {heap_model, "the {} model", 0, restore<&Target::heap>},
    {static_ram, "`{}`", appear, restore_static_ram},
    {build, "the target's `{}`", appear},
    {elf, "an `{}` file", appear},
    {heap, "heap '{}'", appear, restore_heap},
    {heap_margin, "the margin of heap '{}'", appear | vanish | fall, restore_heap},
    {exempting_heap, "heap '{}'", vanish, restore_heap},
    {internal_type, "`tier: internal` on '{}'", vanish, restore_type},
    {listed_type, "'{}' under `types`", appear, restore_type},
    {frozen_type, "`frozen` on '{}'", appear, restore_type},
    {padded_type, "the padding of '{}'", appear},
    {former_name, "a `was` of '{}'", appear, restore_type},
    // The build was compiled with today's budgets, and by the ref's would only seem to have a stale header.
    {type_budget, "the budget of '{}'", appear | fall},
    {api, "'{}' among the APIs", appear, restore_api},
    {calls, "the `calls` of '{}', which limits where its pointers lead,", vanish, restore_calls},
    {callee, "a callee under the `calls` of '{}'", appear, restore_calls},
    {stack, "'{}' under `stack`", appear, restore_stack},
    {library_stack, "'{}' under `library_stack`", rise,
     restore_entry<&Contract::library_stack, &contract::ApiPromise::key>},
    {budget, "the budget of '{}'", appear | fall, restore_budget},
});
static_assert(table.size() == static_cast<std::size_t>(budget) + 1 &&
              std::ranges::is_sorted(table, {}, &SafeDirections::kind));

}  // namespace

const SafeDirections& safe_directions(ClauseKind kind) {
  return table.at(static_cast<std::size_t>(kind));
}

}  // namespace memcontract::accept
