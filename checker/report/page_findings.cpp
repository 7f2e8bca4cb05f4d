#include "checker/report/page_findings.hpp"

#include <map>
#include <nlohmann/json.hpp>

#include "checker/check/causes.hpp"
#include "checker/check/rule.hpp"
#include "checker/report/page_data.hpp"
#include "contract/waivers_file.hpp"

namespace memcontract::report {
namespace {

/// What a finding costs before and after: in heap where that is known. Null if it has no two figures.
formats::Json cost_data(const check::Finding& finding) {
  const bool is_priced = finding.cost_was && finding.cost_now;
  const std::optional<Bytes> was = is_priced ? finding.cost_was : finding.was;
  const std::optional<Bytes> now = is_priced ? finding.cost_now : finding.now;
  if (!was || !now) return {};
  return {{"subject", finding.subject},
          {"about", check::item_kind_name(finding.about)},
          {"rule", check::rule_of(finding.rule).name},
          {"level", level_name(check::level_of(finding))},
          {"target", finding.target},
          {"release", finding.release},
          {"priced", is_priced},
          {"was", *was},
          {"now", *now}};
}

formats::Json effect_data(const Effect& effect) {
  const check::Finding& finding = *effect.finding;
  formats::Json data = remark_data({finding.file, finding.line, effect.text});
  if (finding.about == check::ItemKind::type) data["type"] = finding.subject;
  return data;
}

/// Two waivers can share a line, but not a place.
auto place_of(const contract::Waiver& waiver) {
  return std::tuple(waiver.file, waiver.position.line, waiver.position.column);
}

}  // namespace

formats::Json message_data(const Message& message) {
  formats::Json data = remark_data(message.headline);
  data.update({{"level", level_name(message.level)},
               {"rule", message.rule},
               {"subject", message.subject},
               {"subject_line", message.subject_line},
               {"about_type", message.is_about_type},
               {"target", message.target},
               {"releases", message.releases},
               {"growth", message.growth.value_or(0)},
               {"is_loss", message.is_loss},
               {"help", message.help},
               {"steps", message.steps},
               {"proposals", message.proposals},
               {"accept_command", message.accept_command},
               {"effects_heading", effects_heading(message)},
               {"details", formats::Json::array()},
               {"effects", formats::Json::array()}});
  if (const check::Rule* rule = check::find_rule(message.rule);
      rule != nullptr && message.level <= Level::warning)
    data["rule_advice"] = rule->advice;
  if (message.waiver != nullptr) data["waiver"] = waiver_data(*message.waiver);
  if (const check::Finding* finding = message.script_finding)
    data["witness"] = {{"script", finding->witness->script}, {"release", finding->release}};
  for (const check::Remark& detail : message.details) data["details"].push_back(remark_data(detail));
  for (const Effect& effect : message.effects) data["effects"].push_back(effect_data(effect));
  return data;
}

formats::Json costs_data(const check::CheckResult& result) {
  formats::Json costs = formats::Json::array();
  for (const check::Repeated& repeated : check::merge_releases(result.findings)) {
    if (formats::Json cost = cost_data(result.findings[repeated.first]); !cost.is_null())
      costs.push_back(std::move(cost));
  }
  return costs;
}

formats::Json waiver_data(const contract::Waiver& waiver) {
  return {{"scope", contract::waiver_sentence(waiver)},
          {"reason", waiver.reason},
          {"file", waiver.file},
          {"line", waiver.position.line}};
}

formats::Json waivers_data(const check::CheckResult& result) {
  std::map<decltype(place_of({})), formats::Json::array_t> covered;
  for (const check::Finding& finding : result.findings) {
    if (finding.waiver)
      covered[place_of(*finding.waiver)].push_back(
          {{"target", finding.target}, {"message", finding.message}});
  }
  formats::Json waivers = formats::Json::array();
  for (const check::WaiverUse& use : result.waiver_uses) {
    waivers.emplace_back(waiver_data(use.waiver))
        .update({{"covers", covered[place_of(use.waiver)]},
                 {"is_needless", use.is_needless},
                 {"falls_short", use.falls_short}});
  }
  return waivers;
}

}  // namespace memcontract::report
