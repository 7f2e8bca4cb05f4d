// The rules that a check applies. Each is defined whole in its own file under rules/: its name, its severity,
// its page of the manual and its code. A rule only says what is wrong and what each thing's outcome is; the
// ledger applies severities and waivers, so that all rules are treated alike.
#pragma once

#include <deque>
#include <span>
#include <string_view>

#include "contract/rules.hpp"

namespace memcontract::check {

class CurrentBuild;
class Ledger;
struct Release;

using Releases = std::deque<Release>;  ///< oldest first

/// Causes come before their effects. Findings of equal weight are listed in this order.
enum class RuleId {
  contract_loosened,
  type_grew,
  allocation_grew,
  api_grew,
  function_grew,
  new_allocation,
  new_heap_type,
  unproved_change,
  group_grew,
  heap_shrank,
  heap_changed,
  static_ram_grew,
  stack_grew,
  price_grew,
  app_outgrew,
  workload_grew,
  predicted_growth,
  layout_changed,
  budget_raised,
  over_budget,
  cell_outgrown,
  padding_missing,
  padding_moved_field,
  raw_allocation,
  type_missing,
  assert_missing,
  reserve_exceeded,
  baseline_outdated,
  waiver_unexplained,
  waiver_unused,
};

/// A change after release 1.0, which the tests make.
struct Example {
  std::string_view given;    ///< what the change does not show; or empty
  std::string_view change;   ///< as a diff, in which `@@ NAME` begins a file
  std::string_view message;  ///< of its finding
};

/// Its texts are Markdown, for `explain RULE` and the reference.
struct Rule {
  RuleId id;
  std::string_view name;
  contract::Severity severity;  ///< unless the contract's `rules` says otherwise
  bool is_waivable = true;
  std::string_view summary;
  std::string_view details;  ///< may be empty
  std::string_view why;
  Example example;
  std::string_view advice;  ///< pages show it too, and render only its backticks

  // Each of these may be null. For one target, all releases are compared before its promises are checked.
  void (*compare_release)(const Release&, Ledger&) = nullptr;
  void (*check_target)(const CurrentBuild&, const Releases&, Ledger&) = nullptr;
  void (*check_contract)(Ledger&) = nullptr;  ///< once, after all targets
  void (*review_waivers)(Ledger&) = nullptr;  ///< once all other findings have met the waivers
};

/// In the order of RuleId.
std::span<const Rule* const> all_rules();
const Rule& rule_of(RuleId id);
/// Null if there is no rule of that name.
const Rule* find_rule(std::string_view name);

/// What the contract's parser has to know of the rules.
contract::KnownRules known_rules();

}  // namespace memcontract::check
