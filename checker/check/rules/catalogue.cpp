// The list of all rules. It is in the order of RuleId, which a unit test confirms.
#include <algorithm>
#include <array>
#include <vector>

#include "checker/check/rule.hpp"
#include "checker/check/rules/catalogue.hpp"

namespace memcontract::check {

std::span<const Rule* const> all_rules() {
  using namespace rules;
  static constexpr std::array list = {
      &contract_loosened, &type_grew,        &allocation_grew,     &api_grew,           &function_grew,
      &new_allocation,    &new_heap_type,    &unproved_change,     &group_grew,         &heap_shrank,
      &heap_changed,      &static_ram_grew,  &stack_grew,          &price_grew,         &app_outgrew,
      &workload_grew,     &predicted_growth, &layout_changed,      &budget_raised,      &over_budget,
      &cell_outgrown,     &padding_missing,  &padding_moved_field, &raw_allocation,     &type_missing,
      &assert_missing,    &reserve_exceeded, &baseline_outdated,   &waiver_unexplained, &waiver_unused};
  return list;
}

const Rule& rule_of(RuleId id) {
  return *all_rules()[static_cast<std::size_t>(id)];
}

const Rule* find_rule(std::string_view name) {
  const auto found = std::ranges::find(all_rules(), name, &Rule::name);
  return found == all_rules().end() ? nullptr : *found;
}

contract::KnownRules known_rules() {
  static const std::vector<contract::KnownRule> known = [] {
    std::vector<contract::KnownRule> list;
    list.reserve(all_rules().size());
    for (const Rule* rule : all_rules()) list.push_back({rule->name, rule->severity, rule->is_waivable});
    return list;
  }();
  return known;
}

}  // namespace memcontract::check
