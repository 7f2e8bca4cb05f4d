// `heap report` and `heap diff` as JSON. A released key keeps its name and meaning.
#include <array>

#include "checker/formats/json_writer.hpp"
#include "checker/heap/shares.hpp"
#include "checker/report/heap.hpp"

namespace memcontract::report {
namespace {

template <class T>
formats::Json listed(T value) {
  return formats::JsonWriter::value(value);
}

formats::Json shares_json(const std::vector<model::BlockGroup>& groups) {
  return {{"by_type", listed(heap::shares_by_type(groups))},
          {"by_site", listed(heap::shares_by_site(groups))},
          {"by_size", listed(heap::shares_by_size(groups))},
          {"groups", listed(groups)}};
}

formats::Json heap_figures_json(const model::HeapSummary& summary) {
  formats::Json json = listed(summary);
  json.erase("at_peak");
  json.erase("timeline");
  return json;
}

}  // namespace

std::string heap_json(const heap::HeapReport& report) {
  formats::Json json = heap_figures_json(report.summary);
  json.update({{"largest_failed", report.summary.largest_failed},
               {"fragmentation", report.fragmentation},
               {"live_at_end", report.live_at_end},
               {"peak_event", report.peak_at.event},
               {"build_id", report.build_id},
               {"runs", report.runs},
               {"dropped_events", report.dropped_events},
               {"damaged_frames", report.damaged_frames},
               {"skipped_records", report.skipped_records},
               {"heaps", formats::Json::array()},
               {"scenarios", formats::Json::array()},
               {"failures", formats::Json::array()},
               {"at_peak", shares_json(report.summary.at_peak)},
               {"at_end", shares_json(report.at_end)},
               {"allocated", listed(report.allocated)},
               {"timeline", listed(report.summary.timeline)}});
  for (const heap::HeapFigures& heap : report.heaps) {
    json["heaps"].push_back({{"name", heap.name},
                             {"allocator", heap.allocator},
                             {"size", heap.size},
                             {"events", heap.events},
                             {"live_peak", heap.live_peak},
                             {"high_water", heap.high_water},
                             {"fragmentation", heap.fragmentation},
                             {"failed_requests", heap.failed_requests}});
  }
  for (const heap::ScenarioFigures& scenario : report.scenarios) {
    json["scenarios"].push_back({{"name", scenario.name},
                                 {"runs", scenario.runs},
                                 {"events", scenario.events},
                                 {"live_peak", scenario.live_peak},
                                 {"high_water", scenario.high_water},
                                 {"retained", scenario.retained},
                                 {"failed_requests", scenario.failed_requests}});
  }
  for (const heap::FailedRequest& failure : report.failures) {
    json["failures"].push_back({{"event", failure.at.event},
                                {"size", failure.request.size},
                                {"type", failure.request.type},
                                {"site", heap::site_text(failure.request)},
                                {"live", failure.live}});
  }
  return formats::json_text(json);
}

std::string heap_diff_json(const model::HeapSummary& was, const model::HeapSummary& now,
                           const std::vector<heap::PeakPart>& parts) {
  constexpr std::array<const char*, 3> kinds = {"resized", "counted", "mixed"};
  formats::Json json = {{"complete", was.complete && now.complete},
                        {"was", heap_figures_json(was)},
                        {"now", heap_figures_json(now)},
                        {"live_peak_change", now.live_peak - was.live_peak},
                        {"high_water_change", now.high_water - was.high_water},
                        {"parts", formats::Json::array()}};
  for (const heap::PeakPart& part : parts) {
    json["parts"].push_back({{"subject", part.subject},
                             {"kind", kinds.at(static_cast<std::size_t>(part.kind))},
                             {"blocks", part.blocks},
                             {"step", part.step},
                             {"size", part.size},
                             {"bytes", part.bytes},
                             {"text", heap::part_text(part)}});
  }
  return formats::json_text(json);
}

}  // namespace memcontract::report
