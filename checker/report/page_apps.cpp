// The HTML report's data about runs of apps.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "checker/heap/shares.hpp"
#include "checker/report/page_data.hpp"
#include "checker/report/replay.hpp"

namespace memcontract {
namespace {

Json share_rows(const std::vector<Share>& shares, const char* unnamed = "") {
  Json rows = Json::array();
  for (const Share& share : shares)
    rows.push_back(Json::array({share.name.empty() ? unnamed : share.name, share.blocks, share.bytes}));
  return rows;
}

Json trace_list(const char* title, const std::vector<std::string>& columns, Json rows = Json::array()) {
  return {{"title", title}, {"columns", columns}, {"rows", std::move(rows)}};
}

Json trace_lists(const HeapReport& report) {
  Json failures = trace_list("Failed requests", {"Call site", "Type", "Bytes", "Live then", "At event"});
  for (const auto& [at, request, live] : report.failures)
    failures["rows"].push_back(Json::array({site_text(request), request.type, request.size, live, at.event}));
  Json scenarios = trace_list("Scenarios", {"Name", "Runs", "Live peak", "High water", "Retained"});
  for (const ScenarioFigures& s : report.scenarios)
    scenarios["rows"].push_back(Json::array({s.name, s.runs, s.live_peak, s.high_water, s.retained}));
  Json heaps = trace_list("Heaps", {"Name", "Allocator", "Live peak", "High water", "Fragmentation"});
  for (const HeapFigures& h : report.heaps)
    heaps["rows"].push_back(Json::array({h.name, h.allocator, h.live_peak, h.high_water, h.fragmentation}));
  return Json::array({failures, scenarios, heaps,
                      trace_list("Left at the end", {"Call site", "Blocks", "Bytes"},
                                 share_rows(shares_by_site(report.at_end), "(unknown)"))});
}

Json run_data(const HeapSummary& run) {
  Json timeline = Json::array();
  for (const TimelinePoint& point : run.timeline)
    timeline.push_back({point.event, point.peak, point.high_water});
  return {{"problems", run.problems},
          {"live_peak", run.live_peak},
          {"high_water", run.high_water},
          {"failed_requests", run.failed_requests},
          {"timeline", std::move(timeline)},
          {"by_type", share_rows(shares_by_type(run.at_peak))},
          {"by_site", share_rows(shares_by_site(run.at_peak))},
          {"by_size", share_rows(shares_by_size(run.at_peak))}};
}

}  // namespace

Json app_data(const AppSummary& app, const std::string& target) {
  Json data = {{"name", app.name}, {"target", target}, {"now", run_data(app.heap)}, {"past", Json::array()}};
  if (app.budget) data["budget"] = *app.budget;
  for (const auto& [release, grant, heap] : app.releases)
    data["past"].push_back({{"release", release}, {"grant", grant}, {"run", run_data(heap)}});
  return data;
}

Json replay_data(const HeapReplay& heap) {
  Json used = Json::array();
  for (const Span span : heap.used_at_peak) used.push_back({span.start, span.size});
  return {{"name", heap.name},
          {"model", heap.model},
          {"high_water", heap.high_water},
          {"facts", replay_facts(heap)},
          {"used", std::move(used)}};
}

Json trace_data(const HeapReport& report) {
  Json app = {{"now", run_data(report.summary)}, {"past", Json::array()}, {"lists", trace_lists(report)}};
  for (const ScenarioMark& mark : report.marks) {
    if (mark.begins) app["marks"].push_back({{"event", mark.at.event}, {"name", mark.name}});
  }
  for (const FailedRequest& failure : report.failures)
    app["failures"].push_back({{"event", failure.at.event}, {"live", failure.live}});
  return app;
}

}  // namespace memcontract
