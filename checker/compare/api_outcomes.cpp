#include "checker/compare/api_outcomes.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace memcontract::compare {
namespace {

using model::Outcome;
using FunctionNames = std::set<std::pair<std::string, std::string>>;  ///< files and names

/// By function, one of the named functions that it can reach, or null.
std::vector<const code::Symbol*> reaching(const Builds& builds, const FunctionNames& names) {
  const std::vector<code::Symbol>& symbols = builds.program(Side::now).symbols;
  std::vector<const code::Symbol*> reached(symbols.size());
  std::vector<support::Index> pending;
  for (support::Index index = 0; !names.empty() && index < symbols.size(); ++index) {
    if (!symbols[index].is_function() || !names.contains({symbols[index].file, symbols[index].name}))
      continue;
    reached[index] = &symbols[index];
    pending.push_back(index);
  }
  for (std::size_t next = 0; next < pending.size(); ++next) {
    for (const code::CodeRef caller : builds.graph(Side::now).callers(pending[next])) {
      if (reached[caller.symbol] != nullptr) continue;
      reached[caller.symbol] = reached[pending[next]];
      pending.push_back(caller.symbol);
    }
  }
  return reached;
}

/// The functions with a site that is new, or that asks for more, by itself or through a type.
FunctionNames functions_that_ask_for_more(const CodeChanges& changes) {
  FunctionNames names;
  for (const auto& [site, judgement] : changes.site_outcomes) {
    if (judgement.outcome != model::Outcome::held) names.emplace(site.file, site.function);
  }
  for (const auto& [key, price] : changes.prices) {
    const bool may_be_larger =
        std::holds_alternative<Unknown>(price.verdict) || price.request.now > price.request.then;
    if (!is_proved(price.verdict) && may_be_larger) names.emplace(key.first.file, key.first.function);
  }
  return names;
}

}  // namespace

void settle_apis(const Builds& builds, const std::vector<ApiOutcome>& outcomes, CodeChanges& changes) {
  FunctionNames doubted;
  for (const auto* list : {&changes.unproved, &changes.unread}) {
    for (const Unknown& change : *list) doubted.emplace(change.place.file, change.place.function);
  }
  FunctionNames not_covered;
  for (const auto& [place, judgement] : changes.functions) {
    if (judgement.outcome != Outcome::held)
      (judgement.outcome == Outcome::not_covered ? not_covered : doubted).emplace(place.file, place.function);
  }
  const std::vector<const code::Symbol*> doubts = reaching(builds, doubted);
  const std::vector<const code::Symbol*> out_of_reach = reaching(builds, not_covered);
  const std::vector<const code::Symbol*> larger = reaching(builds, functions_that_ask_for_more(changes));
  for (const ApiOutcome& outcome : outcomes) {
    const support::Index function = outcome.entry.function.now;
    if (function == support::no_index) continue;
    const bool is_shown = std::holds_alternative<NoMore>(outcome.verdict);
    const bool is_open = std::holds_alternative<Unknown>(outcome.verdict);
    model::Judgement judgement = {is_open    ? model::Basis::tried
                                  : is_shown ? model::Basis::proved
                                             : model::Basis::unchanged};
    if (is_more(outcome.verdict)) {
      judgement = {model::Outcome::grew};
    } else if (doubts[function] != nullptr) {
      judgement = {model::Outcome::unproved,
                   fmt::format("it reaches the change in {}()", doubts[function]->name)};
    } else if (is_open && larger[function] != nullptr) {
      judgement = {model::Outcome::unproved,
                   fmt::format("it could not be run through, and reaches {}(), which may ask for more",
                               larger[function]->name)};
    } else if (!is_shown && out_of_reach[function] != nullptr) {
      judgement = {Outcome::not_covered,
                   fmt::format("it reaches the change in {}()", out_of_reach[function]->name)};
    }
    // Overloads, and static functions of one name, are one API.
    model::Judgement& known =
        changes.api_outcomes.try_emplace(builds.symbol(Side::now, function).name, judgement).first->second;
    if (judgement.is_graver_than(known)) known = std::move(judgement);
  }
}

}  // namespace memcontract::compare
