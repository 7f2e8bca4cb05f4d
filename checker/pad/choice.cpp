#include "checker/pad/choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "checker/diff/comparison.hpp"
#include "checker/support/error.hpp"
#include "contract/names.hpp"
#include "contract/source.hpp"

namespace memcontract::pad {
namespace {

struct GivenBudget {
  Bytes bytes = 0;
  std::string key;
  std::string why;
  bool is_in_contract = false;
  bool is_as_released = true;
};

bool is_called_any(const Type& type, const std::vector<std::string>& names) {
  return std::ranges::any_of(
      names, [&](const std::string& name) { return check::promise_names({.type = name}, type); });
}

void require_types(const model::Snapshot& build, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (std::ranges::any_of(build.types, [&](const Type& type) { return is_called_any(type, {name}); }))
      continue;
    std::vector<std::string> known;
    for (const Type& type : build.types) {
      known.push_back(type.name);
      known.insert(known.end(), type.aliases.begin(), type.aliases.end());
    }
    const std::optional<std::string> meant = contract::closest_name(name, known);
    throw InputError(fmt::format("the build has no type {}{}", contract::in_quotes(name),
                                 meant ? fmt::format("; did you mean '{}'?", *meant) : ""));
  }
}

/// Apps have paid for what the newest release padded. Other budgets stay unless they are to be planned again.
std::map<const Type*, GivenBudget> given_budgets(const check::Build& build, const contract::Target& padded,
                                                 const model::Baseline* newest, const PlanRequest& request) {
  std::map<const Type*, GivenBudget> given;
  if (newest != nullptr) {
    const diff::Comparison types(newest->snapshot, build.snapshot(),
                                 [&](const Type& type) { return build.former_names(type); });
    for (const auto& [was, now] : types.pairs()) {
      if (was->padding && !now->padding)
        given[now] = {was->padding->budget, was->padding->key,
                      fmt::format("release {} paid for it", newest->release)};
    }
  }
  for (const contract::TypePromise& entry : padded.types) {
    if (entry.pad != contract::Pad::in_struct) continue;
    for (const Type* type : build.types_called(entry.type)) {
      if (type->padding || !check::promise_names(entry, *type)) continue;
      const bool is_asked_for =
          request.names.empty() ? request.allow || request.headroom : is_called_any(*type, request.names);
      const bool is_released = given.contains(type);
      if (is_asked_for && !is_released && build.promised(*type).padded == nullptr) continue;
      const bool is_as_released = is_released && given[type].bytes == *entry.budget;
      given[type] = {*entry.budget, entry.key, is_as_released ? given[type].why : "the contract has it", true,
                     is_as_released};
    }
  }
  return given;
}

/// Keys name files, so no two may differ only in letter case.
std::string new_key(const check::Build& build, const Type& type, std::set<std::string>& taken) {
  for (const contract::TypePromise* entry : build.entries(type)) {
    if (!entry->is_pattern() && contract::is_identifier(entry->key)) return entry->key;
  }
  std::string key = contract::with_placeholder_filled(type.name, "::", "_");
  std::ranges::replace_if(key, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  while (!taken.insert(contract::lower_case(key)).second) key += '_';
  return key;
}

}  // namespace

void Choice::reject(const Type& type, std::string reason) {
  candidates.erase(&type);
  kept.leave_out(type);
  std::erase(open, &type);
  rejected.insert(&type);
  left_alone[&type] = std::move(reason);
}

Choice choose_types(const Sizes& sizes, const Candidates& candidates, const contract::Target& padded,
                    const model::Baseline* newest, const PlanRequest& request) {
  const check::Build& build = sizes.build;
  require_types(build.snapshot(), request.names);
  std::map<const Type*, GivenBudget> given = given_budgets(build, padded, newest, request);
  Choice choice;
  const auto has_own_budget = [&](const Type& type) {
    const check::Promised promised = build.promised(type);
    return promised.budget() > type.size && !promised.budgeted->is_pattern() &&
           candidates.obstacle(type).empty();
  };
  choice.is_only_upkeep = !request.allow && !request.headroom && request.names.empty() &&
                          (!given.empty() || std::ranges::any_of(build.snapshot().types, has_own_budget));
  std::set<std::string> taken;
  for (const contract::TypePromise& entry : build.promises()) taken.insert(contract::lower_case(entry.key));
  std::vector<const Type*> types;
  for (const Type& type : build.snapshot().types) {
    const bool is_wanted = choice.is_only_upkeep
                               ? has_own_budget(type)
                               : request.names.empty() || is_called_any(type, request.names);
    if (is_wanted || given.contains(&type)) types.push_back(&type);
  }
  for (const Type* type : sizes.inner_first(std::move(types))) {
    if (std::string obstacle = candidates.obstacle(*type); !obstacle.empty()) {
      choice.left_alone[type] = std::move(obstacle);
      continue;
    }
    const extract::Declaration* declaration = candidates.declaration_of(*type);
    const auto budget = given.find(type);
    const bool is_given = budget != given.end();
    const Bytes used = sizes.used(*type, choice.kept);
    if (is_given && budget->second.is_in_contract &&
        (used > budget->second.bytes || budget->second.bytes % type->align != 0)) {
      throw InputError(
          fmt::format("{}:{}: '{}' takes {} and is aligned to {}, so it cannot be padded to its budget of "
                      "{}; change the budget "
                      "in the contract, or run `memcontract pad --remove --write {}`",
                      type->file, type->line, type->name, support::bytes_text(used), type->align,
                      budget->second.bytes, budget->second.key));
    }
    const bool is_outgrown = is_given && used > budget->second.bytes;
    if (is_outgrown &&
        (choice.is_only_upkeep || !(request.names.empty() || is_called_any(*type, request.names)))) {
      choice.left_alone[type] =
          fmt::format("at {} it has outgrown its budget of {}, though {}", support::bytes_text(used),
                      budget->second.bytes, budget->second.why);
      continue;
    }
    choice.candidates[type] = {type, declaration,
                               !declaration->key.empty() ? declaration->key
                               : is_given                ? budget->second.key
                                                         : new_key(build, *type, taken)};
    if (is_given && !is_outgrown) {
      choice.kept.budgets[type] = budget->second.bytes;
      choice.why_kept[type] = budget->second.why;
      if (budget->second.is_as_released) choice.released.insert(type);
    } else {
      choice.open.push_back(type);
    }
  }
  return choice;
}

}  // namespace memcontract::pad
