#include <algorithm>
#include <nlohmann/json.hpp>

#include "checker/model/json_file.hpp"
#include "checker/report/replay.hpp"

namespace memcontract {
namespace {

Json size_or_null(std::optional<Bytes> size) {
  return size.value_or(0) != 0 ? Json(*size) : Json();
}

Json passing_json(const PassingSizes& sizes) {
  return {{"smallest_passing", size_or_null(sizes.smallest)},
          {"safe_from", size_or_null(sizes.safe)},
          {"failing", sizes.failing},
          {"from", sizes.from},
          {"to", sizes.to},
          {"step", sizes.step}};
}

Json addresses_json(const std::optional<AddressCheck>& check) {
  if (!check) return {};
  return {{"match", !check->first_difference},
          {"compared", check->compared},
          {"first_difference", size_or_null(check->first_difference)}};
}

Json replayed_heap_json(const HeapReplay& heap) {
  Json used = Json::array();
  for (const Span span : heap.used_at_peak) used.push_back({span.start, span.size});
  return {{"name", heap.name},
          {"model", heap.model},
          {"size", size_or_null(heap.size)},
          {"fits", heap.fits},
          {"events", heap.events},
          {"live_peak", heap.live_peak},
          {"high_water", heap.high_water},
          {"sizes", passing_json(heap.sizes)},
          {"addresses", addresses_json(heap.addresses)},
          {"notes", heap.notes},
          {"used_at_peak", used}};
}

Json predicted_app_json(const Prediction& app) {
  Json json = {{"trace", app.trace}, {"heap", app.heap}, {"problems", app.problems}};
  if (!app.problems.empty()) return json;
  const auto figures = [](const HeapReplay& heap, Bytes need) {
    return Json{{"live_peak", heap.live_peak}, {"high_water", heap.high_water}, {"need", need}};
  };
  json.update({{"model", app.now.model},
               {"size", size_or_null(app.now.size)},
               {"fits", app.now.size != 0 ? Json(app.now.fits) : Json()},
               {"shortfall", app.shortfall},
               {"was", figures(app.was, app.need_was)},
               {"now", figures(app.now, app.need_now)},
               {"unattributed", app.unattributed},
               {"addresses", addresses_json(app.was.addresses)},
               {"notes", app.now.notes},
               {"causes", Json::array()}});
  for (const auto& [subject, cause, blocks, bytes] : app.causes)
    json["causes"].push_back({{"subject", subject}, {"cause", cause}, {"blocks", blocks}, {"bytes", bytes}});
  return json;
}

}  // namespace

std::string sweep_json(const std::string& workload, const PassingSizes& sizes) {
  Json json = {{"workload", workload}};
  json.update(passing_json(sizes));
  return json_text(json);
}

std::string replay_json(const std::vector<HeapReplay>& heaps, const std::vector<std::string>& problems) {
  Bytes live_peak = 0;
  Bytes high_water = 0;
  Json list = Json::array();
  for (const HeapReplay& heap : heaps) {
    live_peak += heap.live_peak;
    high_water += heap.high_water;
    list.push_back(replayed_heap_json(heap));
  }
  return json_text({{"estimate", true},
                    {"complete", problems.empty()},
                    {"problems", problems},
                    {"live_peak", problems.empty() ? Json(live_peak) : Json()},
                    {"high_water", problems.empty() ? Json(high_water) : Json()},
                    {"heaps", list}});
}

std::string prediction_json(const std::vector<Prediction>& apps) {
  Json list = Json::array();
  for (const Prediction& app : apps) list.push_back(predicted_app_json(app));
  return json_text(
      {{"estimate", true}, {"grant", apps.empty() ? 0 : apps.front().shortfall}, {"apps", list}});
}

}  // namespace memcontract
