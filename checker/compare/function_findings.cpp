// Gives each changed function its outcome, and reports what no site or API has.
#include <fmt/core.h>

#include <algorithm>

#include "checker/compare/evidence.hpp"
#include "checker/compare/findings.hpp"

namespace memcontract::compare {
namespace {

/// The function whose site has been judged for it, if it only asks for other sizes; otherwise empty.
std::string site_that_tells(const Findings& found, support::Index function, const FunctionVerdict& own) {
  if (!is_more(own.verdict) && found.stores_of_grown_sites.contains(function))
    return found.stores_of_grown_sites.at(function);
  const auto is_judged = [&](code::CodeRef take) { return found.with_judged_sizes.contains(take.symbol); };
  const auto judged = std::ranges::find_if(own.weighed, is_judged);
  if (!is_judged({function}) && judged == own.weighed.end()) return "";
  const std::string& teller = found.with_judged_sizes.at(is_judged({function}) ? function : judged->symbol);
  const auto* more = std::get_if<More>(&own.verdict);
  if (more == nullptr) return own.is_of_sizes ? teller : "";
  const auto is_more_than_a_size = [](const Effect& effect) {
    return effect.is_sure && !effect.resized && effect.label != Effect::saves;
  };
  if (!own.is_of_sizes && std::ranges::any_of(more->effects, is_more_than_a_size)) return "";
  // A path that shows growth says more than a site that is in doubt.
  const code::Symbol& symbol = found.builds.symbol(Side::now, function);
  const auto is_here = [&](const Both<code::CodeRef>& site) {
    return site.now.symbol == function || own.weighed.contains(site.now);
  };
  return !found.doubted.contains({symbol.file, symbol.name}) ||
                 std::ranges::any_of(found.grown_sites, is_here)
             ? teller
             : "";
}

std::string api_that_tells(const Findings& found, const CodePlace& function, const CodePlace& change) {
  const auto is_here = [&](const CodePlace& place) {
    return place.function == function.function || place.function == change.function;
  };
  const auto teller = std::ranges::find_if(found.changes.apis, [&](const ApiGrowth& growth) {
    return growth.types.empty() && growth.sites.empty() &&
           (is_here(growth.responsible) || is_here(growth.api));
  });
  return teller != found.changes.apis.end() ? teller->responsible.function : "";
}

/// A site holds the size of its request, however that gets there.
void leave_sizes_to_sites(const Findings& found, support::Index function, std::vector<Effect>& effects) {
  std::erase_if(effects, [&](const Effect& effect) {
    const auto is_its_site = [&](const Both<code::CodeRef>& site) { return site.now == effect.resized; };
    const bool has_grown_site = std::ranges::any_of(
        found.grown_sites, [&](const Both<code::CodeRef>& site) { return site.now.symbol == function; });
    return std::ranges::any_of(found.grown_sites, is_its_site) ||
           (effect.is_of_size && (has_grown_site || found.stores_of_grown_sites.contains(function)));
  });
}

/// A run knows only which function no longer frees, and a path knows the line and the block.
void locate_api_growth(Findings& found, const CodePlace& function, const More& path) {
  for (ApiGrowth& growth : found.changes.apis) {
    if (!path.is_of_lost_release || growth.responsible != function) continue;
    growth.responsible = path.place;
    growth.what = path.change;
  }
}

model::Judgement report(Findings& found, support::Index function, const FunctionVerdict& own) {
  const CodePlace place = place_of(found.builds, {function, support::no_index});
  const auto teller_of = [&](const CodePlace& change) {
    const std::string site = site_that_tells(found, function, own);
    return site.empty() ? api_that_tells(found, place, change) : site;
  };
  if (const auto* more = std::get_if<More>(&own.verdict)) {
    locate_api_growth(found, place, *more);
    More path = *more;
    leave_sizes_to_sites(found, function, path.effects);
    std::string teller = teller_of(path.place);
    if (teller.empty() && std::ranges::count(found.changes.paths, path.place, &More::place) > 0)
      teller = path.place.function;
    if (teller.empty()) {
      found.changes.paths.push_back(std::move(path));
    } else {
      found.changes.told.push_back({std::move(path), std::move(teller)});
    }
    return {model::Outcome::grew};
  }
  if (const auto* proved = std::get_if<NoMore>(&own.verdict)) return {model::Basis::proved, proved->proof};
  const auto* unknown = std::get_if<Unknown>(&own.verdict);
  if (unknown == nullptr) return {model::Basis::proved, "every path takes and releases alike"};
  // A run of one call does not show what the call leaves for others, or what unknown code takes.
  if (found.under_shown[function] && !own.is_of_state &&
      !found.builds.graph(Side::now).effects(function).calls_unknown)
    return {model::Basis::proved, "only APIs reach it, and they take no more"};
  if (unknown->concern == Unknown::Concern::out_of_reach)
    return {model::Outcome::not_covered, fmt::format("it {}: {}", unknown->change, unknown->reason)};
  const bool is_new_site = std::ranges::any_of(found.changes.new_sites, [&](const model::Allocation& site) {
    return site.function == unknown->place.function && site.line == unknown->place.line;
  });
  Unknown doubt = *unknown;
  std::string teller = is_new_site ? unknown->place.function : teller_of(unknown->place);
  if (teller.empty()) {
    found.add_doubt(std::move(doubt));
  } else {
    leave_sizes_to_sites(found, function, doubt.effects);
    found.changes.told.push_back({std::move(doubt), std::move(teller)});
  }
  return {model::Outcome::unproved, unknown->reason};
}

}  // namespace

void add_function_findings(Findings& found) {
  for (const auto& [function, own] : found.functions) {
    if (found.builds.symbol(Side::now, function).in_library || (!own.touches_heap && is_proved(own.verdict)))
      continue;
    model::Judgement judgement = report(found, function, own);
    found.changes.functions.push_back(
        {place_of(found.builds, {function, support::no_index}), std::move(judgement)});
  }
}

}  // namespace memcontract::compare
