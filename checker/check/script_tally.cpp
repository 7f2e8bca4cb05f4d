#include "checker/check/script_tally.hpp"

#include <algorithm>
#include <functional>

#include "checker/check/script_words.hpp"

namespace memcontract::check {
namespace {

ScriptCost told_cost(const model::DearerScript& script) {
  if (script.leak > 0) return {script.text, script.name, ScriptCost::Figure::leak, 0, script.leak};
  const model::ScriptFigure& told = told_figure(script);
  const auto figure = &told == &script.kept ? ScriptCost::Figure::kept : ScriptCost::Figure::peak;
  return {script.text, script.name, figure, told.was, told.now, script.runs_out};
}

ScriptCost told_saving(const model::CheaperScript& script) {
  const bool keeps_less = script.kept.rise() <= script.peak.rise();
  const model::ScriptFigure& told = keeps_less ? script.kept : script.peak;
  const auto figure = keeps_less ? ScriptCost::Figure::kept : ScriptCost::Figure::peak;
  return {script.text, script.name, figure, told.was, told.now};
}

std::vector<ScriptCost> dearest_costs(const std::vector<model::DearerScript>& dearer) {
  std::vector<ScriptCost> costs(dearer.size());
  std::ranges::transform(dearer, costs.begin(), told_cost);
  std::ranges::stable_sort(costs, std::greater{}, [](const ScriptCost& cost) { return cost.now - cost.was; });
  costs.resize(std::min(costs.size(), model::most_named_scripts));
  return costs;
}

}  // namespace

std::optional<ScriptTally> tally_of_scripts(const Release& release) {
  const model::ScriptComparison* runs = release.scripts();
  if (runs == nullptr || runs->scripts + release.untried.size() == 0) return std::nullopt;
  ScriptTally tally = {.release = release.name,
                       .scripts = runs->scripts,
                       .dearer = runs->dearer.size(),
                       .cheaper = runs->cheaper,
                       .other_result = runs->other_result,
                       .unfinished = runs->unfinished,
                       .untried = release.untried,
                       .met = runs->met,
                       .dearest = dearest_costs(runs->dearer),
                       .reached = runs->reached};
  std::ranges::transform(runs->cheapest, std::back_inserter(tally.cheapest), told_saving);
  return tally;
}

}  // namespace memcontract::check
