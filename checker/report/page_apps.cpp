// The HTML report's data about runs of apps.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "checker/heap/shares.hpp"
#include "checker/report/page_data.hpp"
#include "checker/report/replay.hpp"
#include "checker/report/runs_json.hpp"
#include "checker/report/words.hpp"

namespace memcontract::report {
namespace {

formats::Json share_rows(const std::vector<heap::Share>& shares, const char* unnamed = "") {
  formats::Json rows = formats::Json::array();
  for (const heap::Share& share : shares)
    rows.push_back(
        formats::Json::array({share.name.empty() ? unnamed : share.name, share.blocks, share.bytes}));
  return rows;
}

formats::Json trace_list(const std::string& title, const std::vector<std::string>& columns,
                         formats::Json rows = formats::Json::array()) {
  return {{"title", title}, {"columns", columns}, {"rows", std::move(rows)}};
}

formats::Json trace_lists(const heap::HeapReport& report) {
  const bool lists_all = std::ssize(report.failures) == report.summary.failed_requests;
  formats::Json failures =
      trace_list(lists_all ? "Failed requests"
                           : fmt::format("The first {} of {}", report.failures.size(),
                                         grouped_count(report.summary.failed_requests, "failed request")),
                 {"Call site", "Type", "Bytes", "Live then", "At event"});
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
  const auto is_bare = [](const model::BlockGroup& group) {
    return group.function.empty() && !group.address.empty();
  };
  return {{"model", run.model},
          {"has_bare_addresses", std::ranges::any_of(run.at_peak, is_bare)},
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

formats::Json fit_data(const check::FitSummary& fit, const check::TargetSummary& target) {
  formats::Json data = fit_json(fit);
  data.update({{"target", target.name}, {"outcome", app_outcome(target, fit.name)}});
  return data;
}

formats::Json app_data(const check::AppSummary& app, const check::TargetSummary& target) {
  formats::Json data = {{"name", app.name},
                        {"target", target.name},
                        {"outcome", app_outcome(target, app.name)},
                        {"problems", app.heap.problems},
                        {"past", formats::Json::array()}};
  if (app.heap.complete) data["now"] = run_data(app.heap);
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
          {"failed_requests", heap.refused},
          {"need", heap.sizes.smallest.value_or(0)},
          {"live_peak", heap.live_peak},
          {"high_water", heap.high_water},
          {"facts", replay_facts(heap)},
          {"used", std::move(used)}};
}

formats::Json trace_data(const heap::HeapReport& report) {
  formats::Json app = {{"problems", report.summary.problems},
                       {"now", run_data(report.summary)},
                       {"past", formats::Json::array()},
                       {"lists", trace_lists(report)}};
  app["peak_event"] = report.peak_at.event;
  for (const heap::ScenarioMark& mark : report.marks) {
    if (mark.begins) app["marks"].push_back({{"event", mark.at.event}, {"name", mark.name}});
  }
  for (const heap::FailedRequest& failure : report.failures)
    app["failures"].push_back({{"event", failure.at.event}, {"live", failure.live}});
  return app;
}

formats::Json script_run_data(const RunPage& run) {
  formats::Json app = trace_data(run.app.heap);
  app["output"] = run.app.run.output;
  app["is_on_roomy_heap"] = run.heap != 0 && run.app.run.outcome == apps::RunOutcome::out_of_memory;
  if (run.heap != 0) app["heap"] = run.heap;
  return app;
}

}  // namespace memcontract::report
