#include "checker/compare/other_reader.hpp"

#include <algorithm>
#include <utility>

namespace memcontract::compare {

bool is_known_to_be_edited(const Builds& builds, support::Index function) {
  const support::Index twin = builds.matching.counterpart(Side::now, function);
  if (!builds.has_two_readers || twin == support::no_index) return true;
  const std::uint16_t was = builds.symbol(Side::then, twin).source_digest;
  return was != 0 && was != builds.symbol(Side::now, function).source_digest;
}

void set_aside_reader_differences(const Builds& builds, CodeChanges& changes) {
  if (!builds.has_two_readers) return;
  std::set<std::pair<std::string_view, std::string_view>> edited;
  for (support::Index index = 0; index < builds.program(Side::now).symbols.size(); ++index) {
    const code::Symbol& symbol = builds.symbol(Side::now, index);
    if (symbol.is_function() && is_known_to_be_edited(builds, index))
      edited.emplace(symbol.file, symbol.name);
  }
  const auto set_aside_unless_edited = [&](const CodePlace& place) {
    const bool is_edited = edited.contains({place.file, place.function});
    if (!is_edited) changes.set_aside.insert(place);
    return !is_edited;
  };
  std::erase_if(changes.apis, [&](const ApiGrowth& growth) {
    const bool follows_a_finding = !growth.types.empty() || !growth.sites.empty();
    if (follows_a_finding || !set_aside_unless_edited(growth.responsible)) return false;
    changes.api_outcomes.insert_or_assign(growth.api.function, of_two_readers());
    return true;
  });
  std::erase_if(changes.paths, [&](const More& path) { return set_aside_unless_edited(path.place); });
  std::erase_if(changes.told, [](const Told& told) { return !is_more(told.verdict); });
  for (ChangedFunction& function : changes.functions) {
    if (function.judgement.outcome == model::Outcome::unproved) function.judgement = of_two_readers();
  }
  std::erase_if(changes.moves, [&](const HeapMove& move) {
    if (!set_aside_unless_edited(move.place)) return false;
    for (const CodePlace& site : move.sites) changes.site_outcomes.insert_or_assign(site, of_two_readers());
    return true;
  });
  for (auto* doubts : {&changes.unproved, &changes.unread}) {
    for (const Unknown& doubt : std::exchange(*doubts, {})) changes.set_aside.insert(doubt.place);
  }
  for (const model::Allocation& site : std::exchange(changes.new_sites, {}))
    changes.set_aside.insert({site.function, site.file, site.line});
  const auto drop_guesses = [](auto& outcomes) {
    for (auto& [item, judgement] : outcomes) {
      if (judgement.outcome == model::Outcome::unproved || judgement.outcome == model::Outcome::added)
        judgement = of_two_readers();
    }
  };
  drop_guesses(changes.site_outcomes);
  drop_guesses(changes.api_outcomes);
}

}  // namespace memcontract::compare
