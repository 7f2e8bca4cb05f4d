#include "checker/report/json.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "checker/check/api_requests.hpp"

#include "checker/model/snapshot_json.hpp"
#include "checker/report/text.hpp"
#include "checker/report/words.hpp"

namespace memcontract {
namespace {

Json or_null(const std::optional<Bytes>& value) {
  return value ? Json(*value) : Json();
}

Json or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

template <class List, class Convert>
Json list_of(const List& items, Convert convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

Json remark_json(const Remark& remark) {
  return {{"file", or_null(remark.file)}, {"line", remark.line}, {"message", remark.message}};
}

Json target_remark_json(const TargetRemark& entry) {
  Json json = {{"target", entry.target}};
  json.update(remark_json(entry.remark));
  return json;
}

/// A footprint that is reached twice has its parts only the first time.
Json tree_json(const Snapshot& snapshot, int index, std::set<int>& shown) {
  if (index < 0 || !shown.insert(index).second) return Json::array();
  const Footprint& footprint = snapshot.footprints[index];
  return list_of(footprint.parts, [&](const FootprintPart& part) {
    Json json = {{"file", footprint.file},
                 {"line", part.line},
                 {"bytes", part.bytes},
                 {"times", part.repeats ? Json() : Json(part.times)},
                 {"counted", part.counted}};
    if (!part.unbounded.empty()) json["unbounded"] = part.unbounded;
    if (const auto& request = part.request) {
      json.update({{"allocator", request->allocator},
                   {"type", request->type},
                   {"fixed", request->fixed},
                   {"per_item", request->per_item},
                   {"known", request->known}});
    }
    if (part.callee >= 0) {
      json["function"] = snapshot.footprints[part.callee].function;
      json["parts"] = tree_json(snapshot, part.callee, shown);
    }
    return json;
  });
}

Json api_json(const ApiExplanation& explanation) {
  const Api& api = *explanation.api;
  std::set<int> shown;
  const auto release_json = [](const auto& release) {
    return Json{
        {"release", release.first}, {"bytes", release.second->bytes}, {"bounded", release.second->bounded}};
  };
  return {{"name", api.name},
          {"target", or_null(explanation.target)},
          {"file", api.file},
          {"line", api.line},
          {"bytes", api.bytes},
          {"bounded", api.bounded},
          {"unknown", api.unknown},
          {"budget", or_null(explanation.budget)},
          {"unbounded", list_of(unbounded_places(*explanation.snapshot, api), remark_json)},
          {"releases", list_of(explanation.releases, release_json)},
          {"parts", tree_json(*explanation.snapshot, api.footprint, shown)}};
}

Json waiver_json(const Waiver& waiver) {
  return {{"rule", waiver.rule},         {"subject", waiver.subject},        {"up_to", or_null(waiver.up_to)},
          {"releases", waiver.releases}, {"target", or_null(waiver.target)}, {"reason", waiver.reason},
          {"line", waiver.position.line}};
}

Json values_json(const std::vector<NamedValue>& values) {
  Json json = Json::object();
  for (const NamedValue& value : values)
    json[value.name] = value.text.empty() ? Json(value.value) : Json(value.text);
  return json;
}

Json witness_json(const Witness& witness) {
  const auto call_json = [](const WitnessCall& call) {
    return Json{{"function", call.function}, {"arguments", values_json(call.arguments)}};
  };
  return {{"calls", list_of(witness.calls, call_json)}, {"inputs", values_json(witness.inputs)}};
}

Json finding_json(const Finding& finding) {
  Json json = {{"rule", finding.rule},
               {"severity", severity_name(finding.severity)},
               {"subject", finding.subject},
               {"target", or_null(finding.target)},
               {"release", or_null(finding.release)},
               {"was", or_null(finding.was)},
               {"now", or_null(finding.now)},
               {"cost_was", or_null(finding.cost_was)},
               {"cost_now", or_null(finding.cost_now)}};
  json.update(remark_json({finding.file, finding.line, finding.message}));
  json["details"] = list_of(finding.details, remark_json);
  json["help"] = finding.help;
  if (finding.witness) json["witness"] = witness_json(*finding.witness);
  if (const auto& cause = finding.cause) {
    json["cause"] = {{"subject", cause->subject}};
    json["cause"].update(remark_json(cause->remark));
    json["cause"]["details"] = list_of(cause->details, remark_json);
  }
  if (const auto& waiver = finding.waiver) {
    json["waiver"] = {
        {"subject", waiver->subject}, {"reason", waiver->reason}, {"line", waiver->position.line}};
  }
  if (finding.proposal) json["proposed_waiver"] = waiver_yaml(*finding.proposal);
  return json;
}

Json room_json(const Room& room) {
  const auto step_json = [](const Room::Step& step) {
    return Json{{"release", or_null(step.release)},
                {"used", step.used},
                {"left", or_null(step.left)},
                {"spent_on", step.fields}};
  };
  return {{"subject", room.subject},
          {"budget", room.budget},
          {"left", or_null(room.steps.back().left)},
          {"padded", room.padded},
          {"history", list_of(room.steps, step_json)}};
}

Json ram_use_json(const RamUse& use) {
  return {{"kind", use.kind},
          {"subject", use.subject},
          {"bytes", use.bytes},
          {"bounded", use.bounded},
          {"budget", or_null(use.budget)}};
}

Json app_json(const AppSummary& app) {
  const auto release_json = [](const AppSummary::Shipped& shipped) {
    return Json{{"release", shipped.release},
                {"grant", shipped.grant},
                {"live_peak", shipped.heap.live_peak},
                {"high_water", shipped.heap.high_water}};
  };
  return {{"name", app.name},
          {"budget", or_null(app.budget)},
          {"complete", app.heap.complete},
          {"live_peak", app.heap.live_peak},
          {"high_water", app.heap.high_water},
          {"failed_requests", app.heap.failed_requests},
          {"releases", list_of(app.releases, release_json)}};
}

Json summary_json(const TargetSummary& target) {
  return {{"name", target.name},
          {"heap", target.heap},
          {"releases", target.releases},
          {"types", target.types},
          {"covered_types", target.covered_types},
          {"sources", target.sources},
          {"known_sites", target.known_sites},
          {"unknown_sites", target.unknown_sites},
          {"apis", target.apis},
          {"bounded_apis", target.bounded_apis},
          {"room", list_of(target.room, room_json)},
          {"ram", list_of(target.ram, ram_use_json)},
          {"workloads", list_of(target.apps, app_json)}};
}

Json field_json(const Field& field) {
  return {{"name", field.name},
          {"type", field.type},
          {"offset_bits", field.offset_bits},
          {"size_bits", field.size_bits}};
}

Json field_change_json(const FieldPair& field) {
  return {{"name", (field.now != nullptr ? field.now : field.was)->name},
          {"change", change_name(field.change)},
          {"was", field.was != nullptr ? field_json(*field.was) : Json()},
          {"now", field.now != nullptr ? field_json(*field.now) : Json()}};
}

Json change_json(const TypeChange& change) {
  Json json = {{"name", change.type().name},
               {"change", change_name(change.change)},
               {"was", change.was != nullptr ? Json(change.was->size) : Json()},
               {"now", change.now != nullptr ? Json(change.now->size) : Json()},
               {"file", change.type().file},
               {"line", change.type().line}};
  if (change.was != nullptr && change.was->name != change.type().name) json["was_name"] = change.was->name;
  if (change.cause != nullptr) json["cause"] = change.cause->name;
  json["fields"] = list_of(change.fields, field_change_json);
  return json;
}

Json hole_json(const Hole& hole) {
  return {{"after", hole.after->name}, {"offset_bits", hole.offset_bits}, {"size_bits", hole.size_bits}};
}

Json holder_json(const Explanation::Holder& holder) {
  return {{"type", holder.type->name}, {"field", holder.field->name}};
}

Json site_json(const Explanation::Site& entry) {
  const Allocation& site = *entry.allocation;
  return {{"function", site.function},   {"file", site.file},   {"line", site.line},
          {"allocator", site.allocator}, {"fixed", site.fixed}, {"per_item", site.per_item},
          {"known", site.known},         {"heap", entry.heap},  {"internal", entry.internal},
          {"cost", or_null(entry.cost)}};
}

Json shipped_json(const Explanation::Shipped& shipped) {
  return {
      {"release", shipped.release}, {"size", shipped.size}, {"padding_left", or_null(shipped.padding_left)}};
}

Json layout_json(const Explanation& explanation) {
  const Type& type = *explanation.type;
  const auto& order = explanation.order;
  return {{"name", type.name},
          {"target", or_null(explanation.target)},
          {"file", type.file},
          {"line", type.line},
          {"size", type.size},
          {"align", type.align},
          {"certified", type.certified},
          {"covered", explanation.covered},
          {"frozen", explanation.frozen},
          {"budget", or_null(explanation.budget)},
          {"padding_left", type.padding ? Json(type.padding->budget - type.padding->used) : Json()},
          {"room", explanation.budget ? room_json(explanation.room) : Json()},
          {"rounding_room", explanation.rounding_room},
          {"fields", list_of(type.fields, field_json)},
          {"holes", list_of(explanation.holes, hole_json)},
          {"smaller_order", order ? Json{{"size", order->size}, {"fields", order->names}} : Json()},
          {"embedded_in", list_of(explanation.holders, holder_json)},
          {"allocations", list_of(explanation.sites, site_json)},
          {"releases", list_of(explanation.releases, shipped_json)}};
}

}  // namespace

std::string check_json(const CheckResult& result) {
  return json_text({{"verdict", verdict_name(result.verdict)},
                    {"findings", list_of(result.findings, finding_json)},
                    {"problems", list_of(result.problems, target_remark_json)},
                    {"notes", list_of(result.notes, target_remark_json)},
                    {"targets", list_of(result.targets, summary_json)},
                    {"against", or_null(result.against)},
                    {"new_waivers", list_of(result.new_waivers, waiver_json)}});
}

std::string diff_json(const std::vector<TypeChange>& changes) {
  return json_text({{"types", list_of(changes, change_json)}});
}

std::string snapshot_json(const Snapshot& snapshot) {
  return json_text(snapshot_to_json(snapshot));
}

std::string explanation_json(const std::vector<Explanation>& explanations,
                             const std::vector<ApiExplanation>& apis,
                             const std::vector<RamExplanation>& ram) {
  const auto ram_json = [](const RamExplanation& entry) {
    const Json all = snapshot_to_json({.static_ram = entry.static_ram, .stacks = entry.stacks});
    return Json{{"target", or_null(entry.target)},
                {"static_ram", all.value("static_ram", Json())},
                {"stacks", all.value("stacks", Json::array())}};
  };
  return json_text({{"types", list_of(explanations, layout_json)},
                    {"apis", list_of(apis, api_json)},
                    {"ram", list_of(ram, ram_json)}});
}

std::string rule_json(const Rule& rule) {
  return json_text({{"rule", rule.id},
                    {"severity", severity_name(rule.severity)},
                    {"needs_ceiling", rule.sized},
                    {"waivable", rule.waivable},
                    {"summary", rule.summary},
                    {"advice", rule_advice(rule)}});
}

}  // namespace memcontract
