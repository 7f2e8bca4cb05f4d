#include "checker/report/runs_json.hpp"

#include <nlohmann/json.hpp>

namespace memcontract::report {
namespace {

formats::Json script_costs_json(const std::vector<check::ScriptCost>& costs) {
  formats::Json list = formats::Json::array();
  for (const check::ScriptCost& cost : costs) {
    list.push_back({{"script", cost.script},
                    {"name", cost.name.empty() ? formats::Json() : formats::Json(cost.name)},
                    {"figure", check::figure_name(cost.figure)},
                    {"was", cost.was},
                    {"now", cost.now},
                    {"runs_out", cost.runs_out}});
  }
  return list;
}

formats::Json reached_json(const std::vector<model::ReachedChange>& changes) {
  formats::Json list = formats::Json::array();
  for (const auto& [place, scripts, dearer] : changes) {
    list.push_back({{place.is_variable ? "variable" : "function", place.name},
                    {"file", place.file},
                    {"line", place.line},
                    {"scripts", scripts},
                    {"dearer", dearer}});
  }
  return list;
}

}  // namespace

formats::Json script_tally_json(const check::ScriptTally& tally) {
  formats::Json not_reached = formats::Json::array();
  for (const model::EnginePlace& function : tally.untried)
    not_reached.push_back({{"function", function.name}, {"file", function.file}, {"line", function.line}});
  return {{"release", tally.release},
          {"run", tally.scripts},
          {"dearer", tally.dearer},
          {"cheaper", tally.cheaper},
          {"other_result", tally.other_result},
          {"unfinished", tally.unfinished},
          {"dearest", script_costs_json(tally.dearest)},
          {"cheapest", script_costs_json(tally.cheapest)},
          {"reached", reached_json(tally.reached)},
          {"not_reached", std::move(not_reached)},
          {"met", tally.met}};
}

formats::Json fit_json(const check::FitSummary& fit) {
  return {{"name", fit.name},
          {"release", fit.release},
          {"safe_heap", fit.safe_heap},
          {"grant", fit.grant},
          {"sizes", fit.sizes},
          {"failed_at", fit.failed_at ? formats::Json(*fit.failed_at) : formats::Json()},
          {"unmeasured", fit.unmeasured.empty() ? formats::Json() : formats::Json(fit.unmeasured)}};
}

}  // namespace memcontract::report
