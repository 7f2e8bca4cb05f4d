// The HTML report's data about runs of apps.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "checker/heap/shares.hpp"
#include "checker/report/page_data.hpp"
#include "checker/report/replay.hpp"

namespace memcontract::report {
namespace {

formats::Json share_rows(const std::vector<heap::Share>& shares, const char* unnamed = "") {
  formats::Json rows = formats::Json::array();
  for (const heap::Share& share : shares)
    rows.push_back(
        formats::Json::array({share.name.empty() ? unnamed : share.name, share.blocks, share.bytes}));
  return rows;
}

formats::Json trace_list(const char* title, const std::vector<std::string>& columns,
                         formats::Json rows = formats::Json::array()) {
  return {{"title", title}, {"columns", columns}, {"rows", std::move(rows)}};
}

formats::Json trace_lists(const heap::HeapReport& report) {
  formats::Json failures =
      trace_list("Failed requests", {"Call site", "Type", "Bytes", "Live then", "At event"});
  for (const auto& [at, request, live] : report.failures)
    failures["rows"].push_back(
        formats::Json::array({heap::site_text(request), request.type, request.size, live, at.event}));
  formats::Json scenarios = trace_list("Scenarios", {"Name", "Runs", "Live peak", "High water", "Retained"});
  for (const heap::ScenarioFigures& s : report.scenarios)
    scenarios["rows"].push_back(
        formats::Json::array({s.name, s.runs, s.live_peak, s.high_water, s.retained}));
  formats::Json heaps =
      trace_list("Heaps", {"Name", "Allocator", "Live peak", "High water", "Fragmentation"});
  for (const heap::HeapFigures& h : report.heaps)
    heaps["rows"].push_back(
        formats::Json::array({h.name, h.allocator, h.live_peak, h.high_water, h.fragmentation}));
  return formats::Json::array(
      {failures, scenarios, heaps,
       trace_list("Left at the end", {"Call site", "Blocks", "Bytes"},
                  share_rows(heap::shares_by_site(report.at_end), "(no call site)"))});
}

formats::Json run_data(const model::HeapSummary& run) {
  formats::Json timeline = formats::Json::array();
  for (const model::TimelinePoint& point : run.timeline)
    timeline.push_back({point.event, point.peak, point.high_water});
  return {{"problems", run.problems},
          {"model", run.model},
          {"live_peak", run.live_peak},
          {"high_water", run.high_water},
          {"failed_requests", run.failed_requests},
          {"timeline", std::move(timeline)},
          {"by_type", share_rows(heap::shares_by_type(run.at_peak))},
          {"by_site", share_rows(heap::shares_by_site(run.at_peak))},
          {"by_size", share_rows(heap::shares_by_size(run.at_peak))}};
}

std::string_view app_outcome(const check::TargetSummary& target, const std::string& name) {
  const auto account = std::ranges::find_if(target.ledger, [&](const check::Account& each) {
    return each.kind == check::ItemKind::app && each.subject == name;
  });
  return model::outcome_name(account != target.ledger.end() ? account->judgement.outcome
                                                            : model::Outcome::not_covered);
}

}  // namespace

formats::Json fits_data(const check::CheckResult& result, const check::TargetSummary& target,
                        const explain::BuildHistory& history) {
  formats::Json fits = formats::Json::array();
  for (const explain::PastBuild& then : history.past) {
    for (const model::Fit& fit : then.build.snapshot().fits) {
      formats::Json data = {{"name", fit.name},
                            {"target", target.name},
                            {"release", then.release},
                            {"outcome", app_outcome(target, fit.name)},
                            {"safe_heap", fit.safe_heap}};
      const auto failure = std::ranges::find_if(result.findings, [&](const check::Finding& finding) {
        return finding.rule == check::RuleId::app_outgrew && finding.target == target.name &&
               finding.release == then.release && finding.subject == fit.name;
      });
      if (failure != result.findings.end() && failure->now) data["failed_at"] = *failure->now;
      fits.push_back(std::move(data));
    }
  }
  return fits;
}

formats::Json app_data(const check::AppSummary& app, const check::TargetSummary& target) {
  formats::Json data = {{"name", app.name},
                        {"target", target.name},
                        {"outcome", app_outcome(target, app.name)},
                        {"now", run_data(app.heap)},
                        {"past", formats::Json::array()}};
  if (app.budget) data["budget"] = *app.budget;
  for (const auto& [release, grant, heap] : app.releases)
    data["past"].push_back({{"release", release}, {"grant", grant}, {"run", run_data(heap)}});
  return data;
}

formats::Json replay_data(const replay::HeapReplay& heap) {
  formats::Json used = formats::Json::array();
  for (const replay::Span span : heap.used_at_peak) used.push_back({span.start, span.size});
  return {{"name", heap.name},
          {"model", heap.model},
          {"size", heap.size},
          {"fits", heap.fits},
          {"need", heap.sizes.smallest.value_or(0)},
          {"live_peak", heap.live_peak},
          {"high_water", heap.high_water},
          {"facts", replay_facts(heap)},
          {"used", std::move(used)}};
}

formats::Json trace_data(const heap::HeapReport& report) {
  formats::Json app = {
      {"now", run_data(report.summary)}, {"past", formats::Json::array()}, {"lists", trace_lists(report)}};
  app["peak_event"] = report.peak_at.event;
  for (const heap::ScenarioMark& mark : report.marks) {
    if (mark.begins) app["marks"].push_back({{"event", mark.at.event}, {"name", mark.name}});
  }
  for (const heap::FailedRequest& failure : report.failures)
    app["failures"].push_back({{"event", failure.at.event}, {"live", failure.live}});
  return app;
}

}  // namespace memcontract::report
