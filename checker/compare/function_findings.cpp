// Gives each changed function its outcome, and reports what no site or API has.
#include <fmt/core.h>

#include <algorithm>

#include "checker/compare/evidence.hpp"
#include "checker/compare/findings.hpp"

namespace memcontract::compare {
namespace {

/// Whether it only asks for other sizes, and its sites have been judged for that.
bool is_told_by_sites(const Findings& found, support::Index function, const FunctionVerdict& own) {
  if (!is_more(own.verdict) && found.stores_of_grown_sites.contains(function)) return true;
  const auto is_judged = [&](code::CodeRef take) { return found.with_judged_sizes.contains(take.symbol); };
  if (!own.is_of_sizes || (!is_judged({function}) && std::ranges::none_of(own.weighed, is_judged)))
    return false;
  // A path that shows growth says more than a site that is in doubt.
  const code::Symbol& symbol = found.builds.symbol(Side::now, function);
  const auto is_here = [&](const Both<code::CodeRef>& site) {
    return site.now.symbol == function || own.weighed.contains(site.now);
  };
  return !is_more(own.verdict) || !found.doubted.contains({symbol.file, symbol.name}) ||
         std::ranges::any_of(found.grown_sites, is_here);
}

bool is_told_by_apis(const Findings& found, const CodePlace& function, const CodePlace& change) {
  const auto is_here = [&](const CodePlace& place) {
    return place.function == function.function || place.function == change.function;
  };
  return std::ranges::any_of(found.changes.apis, [&](const ApiGrowth& growth) {
    return growth.types.empty() && growth.sites.empty() &&
           (is_here(growth.responsible) || is_here(growth.api));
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
  const auto is_told = [&](const CodePlace& change) {
    return is_told_by_sites(found, function, own) || is_told_by_apis(found, place, change);
  };
  if (const auto* more = std::get_if<More>(&own.verdict)) {
    locate_api_growth(found, place, *more);
    if (!is_told(more->place) && std::ranges::count(found.changes.paths, more->place, &More::place) == 0)
      found.changes.paths.push_back(*more);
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
  if (!is_told(unknown->place) && !is_new_site && !found.under_grown[function]) found.add_doubt(*unknown);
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
