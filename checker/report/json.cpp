#include "checker/report/json.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "checker/formats/snapshot_json.hpp"
#include "checker/model/footprints.hpp"
#include "checker/report/messages.hpp"
#include "checker/report/payments.hpp"
#include "checker/report/runs_json.hpp"
#include "checker/report/words.hpp"
#include "contract/waivers_file.hpp"
#include "contract/waivers_v1.hpp"

namespace memcontract::report {
namespace {

formats::Json or_null(const std::optional<Bytes>& value) {
  return value ? formats::Json(*value) : formats::Json();
}

formats::Json or_null(const std::string& text) {
  return text.empty() ? formats::Json() : formats::Json(text);
}

template <class List, class Convert>
formats::Json list_of(const List& items, Convert convert) {
  formats::Json list = formats::Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

formats::Json remark_json(const check::Remark& remark) {
  return {{"file", or_null(remark.file)}, {"line", remark.line}, {"message", remark.message}};
}

formats::Json target_remark_json(const check::TargetRemark& entry) {
  formats::Json json = {{"target", entry.target}};
  json.update(remark_json(entry.remark));
  return json;
}

/// A footprint that is reached twice has its parts only the first time.
formats::Json tree_json(const model::Snapshot& snapshot, int index, std::set<int>& shown) {
  if (index < 0 || !shown.insert(index).second) return formats::Json::array();
  const model::Footprint& footprint = snapshot.footprints[index];
  return list_of(footprint.parts, [&](const model::FootprintPart& part) {
    formats::Json json = {{"file", footprint.file},
                          {"line", part.line},
                          {"bytes", part.bytes},
                          {"times", part.repeats ? formats::Json() : formats::Json(part.times)},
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

formats::Json api_json(const explain::ApiExplanation& explanation) {
  const model::Api& api = *explanation.api;
  std::set<int> shown;
  const auto release_json = [](const auto& release) {
    return formats::Json{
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
          {"unbounded", list_of(model::unbounded_places(*explanation.snapshot, api),
                                [](const model::Problem& place) {
                                  return remark_json({place.file, place.line, place.message});
                                })},
          {"releases", list_of(explanation.releases, release_json)},
          {"parts", tree_json(*explanation.snapshot, api.footprint, shown)}};
}

formats::Json waiver_json(const contract::Waiver& waiver) {
  const contract::Ceilings ceilings = contract::ceilings_of(waiver);
  const auto figure_json = [](const contract::Figure& figure) {
    return formats::Json{{"label", figure.label}, {"was", or_null(figure.was)}, {"amount", figure.amount}};
  };
  return {{"rule", waiver.rule},
          {"subject", waiver.subject},
          {"accepted", list_of(waiver.accepted, figure_json)},
          {"since", or_null(waiver.since)},
          {"grants", waiver.grants},
          {"sentence", contract::waiver_sentence(waiver)},
          {"target", or_null(waiver.target)},
          {"reason", waiver.reason},
          {"file", waiver.file},
          {"line", waiver.position.line},
          {"up_to", or_null(ceilings.up_to)},
          {"releases", ceilings.releases},
          {"per_item", ceilings.per_item},
          {"by", or_null(ceilings.by)},
          {"sites", or_null(ceilings.sites)},
          {"total", or_null(ceilings.total)},
          {"down_to", or_null(ceilings.down_to)},
          {"apps", ceilings.apps},
          {"grant", ceilings.grant}};
}

formats::Json payment_json(const Payment& payment) {
  return {{"target", payment.target},        {"kind", check::item_kind_name(payment.kind)},
          {"payer", payment.payer},          {"generation", or_null(payment.generation)},
          {"bytes", payment.bytes},          {"release", or_null(payment.release)},
          {"accepted", payment.is_accepted}, {"message", payment.text}};
}

formats::Json values_json(const std::vector<model::NamedValue>& values) {
  formats::Json json = formats::Json::object();
  for (const model::NamedValue& value : values)
    json[value.name] = value.text.empty() ? formats::Json(value.value) : formats::Json(value.text);
  return json;
}

formats::Json witness_json(const model::Witness& witness) {
  const auto call_json = [](const model::WitnessCall& call) {
    return formats::Json{{"function", call.function}, {"arguments", values_json(call.arguments)}};
  };
  formats::Json json = {{"calls", list_of(witness.calls, call_json)},
                        {"inputs", values_json(witness.inputs)}};
  if (!witness.script.empty()) json["script"] = witness.script;
  return json;
}

formats::Json cause_json(const check::Cause& cause, const std::string& target) {
  formats::Json json = {{"id", fmt::format("{:016x}", support::Hasher().add(target).add(cause.key).digest())},
                        {"subject", cause.subject}};
  json.update(remark_json(cause.remark));
  json["details"] = list_of(cause.details, remark_json);
  return json;
}

formats::Json finding_json(const check::Finding& finding) {
  formats::Json json = {{"rule", check::rule_of(finding.rule).name},
                        {"severity", contract::severity_name(finding.severity)},
                        {"subject", finding.subject},
                        {"target", or_null(finding.target)},
                        {"release", or_null(finding.release)},
                        {"was", or_null(finding.was)},
                        {"now", or_null(finding.now)},
                        {"cost_was", or_null(finding.cost_was)},
                        {"cost_now", or_null(finding.cost_now)}};
  json.update(remark_json(finding.remark()));
  json["details"] = list_of(finding.details, remark_json);
  json["help"] = finding.help;
  for (const std::string& step : finding.steps) json["help"].push_back("to accept it, " + step);
  if (finding.origin != check::Origin::unknown)
    json["inherited"] = finding.origin == check::Origin::inherited;
  if (finding.witness) json["witness"] = witness_json(*finding.witness);
  json["cause"] = cause_json(*finding.cause, finding.target);
  if (const auto& waiver = finding.waiver) {
    json["waiver"] = {{"subject", waiver->subject},
                      {"reason", waiver->reason},
                      {"file", waiver->file},
                      {"line", waiver->position.line}};
  }
  if (!finding.proposals.empty()) json["proposed_waiver"] = contract::waiver_yaml(finding.proposals.front());
  return json;
}

formats::Json cause_group_json(const check::CauseGroup& group) {
  formats::Json json = cause_json(*group.cause, group.target);
  json.update({{"target", or_null(group.target)},
               {"level", level_name(group.level)},
               {"help", group.help},
               {"steps", group.steps},
               {"proposed_waivers", list_of(group.proposals, contract::waiver_yaml)}});
  return json;
}

formats::Json ledger_json(const std::vector<check::Account>& ledger) {
  const auto key_of = [](model::Outcome outcome) {
    return outcome == model::Outcome::not_covered ? "not_covered" : std::string(model::outcome_name(outcome));
  };
  formats::Json lists;
  for (const model::Outcome outcome : model::all_outcomes) lists[key_of(outcome)] = formats::Json::array();
  for (const check::Account& account : ledger) {
    const auto& [outcome, basis, reason, remedy] = account.judgement;
    formats::Json json = {{"kind", check::item_kind_name(account.kind)},
                          {"subject", account.subject},
                          {"file", or_null(account.file)},
                          {"line", account.line}};
    if (basis) json["basis"] = model::basis_name(*basis);
    if (!account.releases.empty()) json["releases"] = account.releases;
    if (!reason.empty()) json["reason"] = reason;
    if (!remedy.empty()) json["remedy"] = remedy;
    lists[key_of(outcome)].push_back(std::move(json));
  }
  return lists;
}

formats::Json room_json(const check::Room& room) {
  const auto step_json = [](const check::Room::Step& step) {
    return formats::Json{{"release", or_null(step.release)},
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

formats::Json ram_use_json(const check::RamUse& use) {
  return {{"kind", model::limit_kind_name(use.kind)},
          {"subject", use.subject},
          {"bytes", use.bytes},
          {"bounded", use.bounded},
          {"budget", or_null(use.budget)}};
}

formats::Json heap_size_json(const model::Heap& heap) {
  const bool is_known = heap.formula.empty();
  return {{"bytes", is_known ? formats::Json(heap.bytes) : formats::Json()},
          {"items", is_known && heap.is_pool() ? formats::Json(heap.items()) : formats::Json()}};
}

formats::Json heap_use_json(const check::HeapUse& use) {
  formats::Json json = {{"name", use.now.name}, {"source", use.now.source}};
  json.update(heap_size_json(use.now));
  json["releases"] = formats::Json::array();
  for (const auto& [release, was] : use.releases)
    json["releases"].emplace_back(formats::Json{{"release", release}}).update(heap_size_json(was));
  return json;
}

formats::Json app_json(const check::AppSummary& app) {
  const auto release_json = [](const check::AppSummary::Shipped& shipped) {
    return formats::Json{{"release", shipped.release},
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

formats::Json summary_json(const check::TargetSummary& target) {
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
          {"heaps", list_of(target.heaps, heap_use_json)},
          {"ram", list_of(target.ram, ram_use_json)},
          {"workloads", list_of(target.apps, app_json)},
          {"fits", list_of(target.fits, fit_json)},
          {"grants", target.grants},
          {"scripts", list_of(target.scripts, script_tally_json)},
          {"ledger", ledger_json(target.ledger)}};
}

formats::Json field_json(const model::Field& field) {
  return {{"name", field.name},
          {"type", field.type},
          {"offset_bits", field.offset_bits},
          {"size_bits", field.size_bits}};
}

formats::Json field_change_json(const diff::FieldPair& field) {
  return {{"name", (field.now != nullptr ? field.now : field.was)->name},
          {"change", diff::change_name(field.change)},
          {"was", field.was != nullptr ? field_json(*field.was) : formats::Json()},
          {"now", field.now != nullptr ? field_json(*field.now) : formats::Json()}};
}

formats::Json change_json(const diff::TypeChange& change) {
  formats::Json json = {{"name", change.type().name},
                        {"change", diff::change_name(change.change)},
                        {"was", change.was != nullptr ? formats::Json(change.was->size) : formats::Json()},
                        {"now", change.now != nullptr ? formats::Json(change.now->size) : formats::Json()},
                        {"file", change.type().file},
                        {"line", change.type().line}};
  if (change.was != nullptr && change.was->name != change.type().name) json["was_name"] = change.was->name;
  if (change.cause != nullptr) json["cause"] = change.cause->name;
  json["fields"] = list_of(change.fields, field_change_json);
  return json;
}

formats::Json hole_json(const model::Hole& hole) {
  return {{"after", hole.after->name}, {"offset_bits", hole.offset_bits}, {"size_bits", hole.size_bits}};
}

formats::Json container_json(const explain::Explanation::Container& container) {
  return {{"type", container.type->name}, {"field", container.field->name}};
}

formats::Json site_json(const explain::Explanation::Site& entry) {
  const model::Allocation& site = *entry.allocation;
  return {{"function", site.function},   {"file", site.file},   {"line", site.line},
          {"allocator", site.allocator}, {"fixed", site.fixed}, {"per_item", site.per_item},
          {"known", site.known},         {"heap", entry.heap},  {"internal", entry.internal},
          {"cost", or_null(entry.cost)}};
}

formats::Json shipped_json(const explain::Explanation::Shipped& shipped) {
  return {
      {"release", shipped.release}, {"size", shipped.size}, {"padding_left", or_null(shipped.padding_left)}};
}

formats::Json layout_json(const explain::Explanation& explanation) {
  const model::Type& type = *explanation.type;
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
          {"padding_left",
           type.padding ? formats::Json(type.padding->budget - type.padding->used) : formats::Json()},
          {"room", explanation.budget ? room_json(explanation.room) : formats::Json()},
          {"rounding_room", explanation.rounding_room},
          {"fields", list_of(type.fields, field_json)},
          {"holes", list_of(explanation.holes, hole_json)},
          {"smaller_order",
           order ? formats::Json{{"size", order->size}, {"fields", order->names}} : formats::Json()},
          {"embedded_in", list_of(explanation.containers, container_json)},
          {"allocations", list_of(explanation.sites, site_json)},
          {"releases", list_of(explanation.releases, shipped_json)}};
}

}  // namespace

std::string check_json(const check::CheckResult& result) {
  const auto use_json = [](const check::WaiverUse& use) { return waiver_json(use.waiver); };
  return formats::json_text({{"verdict", verdict_name(result.verdict)},
                             {"brought", list_of(payments_of(result), payment_json)},
                             {"findings", list_of(result.findings, finding_json)},
                             {"causes", list_of(result.causes, cause_group_json)},
                             {"problems", list_of(result.problems, target_remark_json)},
                             {"notes", list_of(result.notes, target_remark_json)},
                             {"skipped", list_of(result.skipped, target_remark_json)},
                             {"targets", list_of(result.targets, summary_json)},
                             {"waivers", list_of(result.waiver_uses, use_json)},
                             {"against", or_null(result.against)},
                             {"new_waivers", list_of(result.new_waivers, waiver_json)}});
}

std::string coverage_json(const check::CheckResult& result) {
  const auto target_json = [](const check::TargetSummary& target) {
    return formats::Json{
        {"name", target.name}, {"releases", target.releases}, {"ledger", ledger_json(target.ledger)}};
  };
  return formats::json_text({{"targets", list_of(result.targets, target_json)},
                             {"problems", list_of(result.problems, target_remark_json)}});
}

std::string diff_json(const std::vector<diff::TypeChange>& changes) {
  return formats::json_text({{"types", list_of(changes, change_json)}});
}

std::string snapshot_json(const model::Snapshot& snapshot) {
  return formats::json_text(formats::snapshot_to_json(snapshot));
}

std::string explanation_json(const std::vector<explain::Explanation>& explanations,
                             const std::vector<explain::ApiExplanation>& apis,
                             const std::vector<explain::RamExplanation>& ram) {
  const auto ram_json = [](const explain::RamExplanation& entry) {
    const formats::Json all =
        formats::snapshot_to_json({.static_ram = entry.static_ram, .stacks = entry.stacks});
    return formats::Json{{"target", or_null(entry.target)},
                         {"static_ram", all.value("static_ram", formats::Json())},
                         {"stacks", all.value("stacks", formats::Json::array())}};
  };
  return formats::json_text({{"types", list_of(explanations, layout_json)},
                             {"apis", list_of(apis, api_json)},
                             {"ram", list_of(ram, ram_json)}});
}

std::string rule_json(const check::Rule& rule) {
  return formats::json_text(
      {{"rule", rule.name},
       {"severity", contract::severity_name(rule.severity)},
       {"needs_ceiling", contract::limit_in_format_1(rule.name) == contract::Limited::by_ceiling},
       {"needs_floor", contract::limit_in_format_1(rule.name) == contract::Limited::by_floor},
       {"waivable", rule.is_waivable},
       {"summary", rule.summary},
       {"advice", rule.advice}});
}

}  // namespace memcontract::report
