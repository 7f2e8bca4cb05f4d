// `heap sweep`, `heap replay` and `heap predict` as JSON. What comes from a model of an allocator is marked
// as an estimate.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "checker/formats/json_file.hpp"
#include "checker/report/replay.hpp"

namespace memcontract::report {
namespace {

formats::Json size_or_null(std::optional<Bytes> size) {
  return size.value_or(0) != 0 ? formats::Json(*size) : formats::Json();
}

formats::Json passing_json(const replay::PassingSizes& sizes) {
  return {{"smallest_passing", size_or_null(sizes.smallest)},
          {"safe_from", size_or_null(sizes.safe)},
          {"failing", sizes.failing},
          {"from", sizes.from},
          {"to", sizes.to},
          {"step", sizes.step}};
}

formats::Json addresses_json(const std::optional<replay::AddressCheck>& check) {
  if (!check) return {};
  return {{"match", !check->first_difference},
          {"compared", check->compared},
          {"first_difference", size_or_null(check->first_difference)}};
}

formats::Json replayed_heap_json(const replay::HeapReplay& heap) {
  formats::Json used = formats::Json::array();
  for (const replay::Span span : heap.used_at_peak) used.push_back({span.start, span.size});
  return {{"name", heap.name},
          {"model", heap.model},
          {"size", size_or_null(heap.size)},
          {"fits", heap.fits},
          {"events", heap.events},
          {"failed_requests", heap.refused},
          {"live_peak", heap.live_peak},
          {"high_water", heap.high_water},
          {"sizes", passing_json(heap.sizes)},
          {"addresses", addresses_json(heap.addresses)},
          {"notes", heap.notes},
          {"used_at_peak", used}};
}

formats::Json predicted_app_json(const replay::Prediction& app) {
  formats::Json json = {{"trace", app.trace}, {"heap", app.heap}, {"problems", app.problems}};
  if (!app.problems.empty()) return json;
  const auto figures = [](const replay::HeapReplay& heap, Bytes need) {
    return formats::Json{{"live_peak", heap.live_peak}, {"high_water", heap.high_water}, {"need", need}};
  };
  json.update({{"model", app.now.model},
               {"size", size_or_null(app.now.size)},
               {"fits", app.now.size != 0 ? formats::Json(app.now.fits) : formats::Json()},
               {"shortfall", app.shortfall},
               {"was", figures(app.was, app.need_was)},
               {"now", figures(app.now, app.need_now)},
               {"unattributed", app.unattributed},
               {"addresses", addresses_json(app.was.addresses)},
               {"notes", app.now.notes},
               {"causes", formats::Json::array()}});
  for (const auto& [subject, cause, blocks, bytes] : app.causes)
    json["causes"].push_back({{"subject", subject}, {"cause", cause}, {"blocks", blocks}, {"bytes", bytes}});
  return json;
}

}  // namespace

std::string sweep_json(const std::string& workload, const replay::PassingSizes& sizes) {
  formats::Json json = {{"workload", workload}};
  json.update(passing_json(sizes));
  return formats::json_text(json);
}

std::string replay_json(const std::vector<replay::HeapReplay>& heaps,
                        const std::vector<std::string>& problems) {
  Bytes live_peak = 0;
  Bytes high_water = 0;
  formats::Json list = formats::Json::array();
  for (const replay::HeapReplay& heap : heaps) {
    live_peak += heap.live_peak;
    high_water += heap.high_water;
    list.push_back(replayed_heap_json(heap));
  }
  return formats::json_text({{"estimate", true},
                             {"complete", problems.empty()},
                             {"problems", problems},
                             {"live_peak", problems.empty() ? formats::Json(live_peak) : formats::Json()},
                             {"high_water", problems.empty() ? formats::Json(high_water) : formats::Json()},
                             {"heaps", list}});
}

std::string prediction_json(const std::vector<replay::Prediction>& apps) {
  formats::Json list = formats::Json::array();
  for (const replay::Prediction& app : apps) list.push_back(predicted_app_json(app));
  return formats::json_text(
      {{"estimate", true}, {"grant", apps.empty() ? 0 : apps.front().shortfall}, {"apps", list}});
}

}  // namespace memcontract::report
