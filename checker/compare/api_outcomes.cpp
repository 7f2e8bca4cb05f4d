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
FunctionNames functions_that_ask_for_more(const Builds& builds, const CodeChanges& changes) {
  FunctionNames names;
  for (const auto& [site, judgement] : changes.site_outcomes) {
    if (judgement.outcome != model::Outcome::held) names.emplace(site.file, site.function);
  }
  std::set<model::TypeRef> grown;
  for (std::size_t entry = 0; entry < builds.sizes.size(); ++entry) {
    if (builds.sizes[entry].charged > builds.sizes[entry].released)
      grown.insert(builds.program(Side::now).sizes[entry].type);
  }
  const auto has_grown = [&](const model::TypeUse& use) { return grown.contains(use.type); };
  for (const code::Site& site : builds.code.now->sites.all) {
    for (const model::Allocation& form : site.listed) {
      if (std::ranges::any_of(form.uses, has_grown)) names.emplace(form.file, form.function);
    }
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
  const std::vector<const code::Symbol*> larger =
      reaching(builds, functions_that_ask_for_more(builds, changes));
  for (const ApiOutcome& outcome : outcomes) {
    const support::Index function = outcome.entry.function.now;
    if (function == support::no_index) continue;
    model::Judgement judgement = {outcome.kind == ApiOutcome::Kind::unchanged ? model::Basis::unchanged
                                  : outcome.kind == ApiOutcome::Kind::shown   ? model::Basis::proved
                                                                              : model::Basis::tried};
    if (outcome.growth) {
      judgement = {model::Outcome::grew};
    } else if (doubts[function] != nullptr) {
      judgement = {model::Outcome::unproved,
                   fmt::format("it reaches the change in {}()", doubts[function]->name)};
    } else if (outcome.kind == ApiOutcome::Kind::open && larger[function] != nullptr) {
      judgement = {model::Outcome::unproved,
                   fmt::format("it could not be run through, and reaches {}(), which may ask for more",
                               larger[function]->name)};
    } else if (outcome.kind != ApiOutcome::Kind::shown && out_of_reach[function] != nullptr) {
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
