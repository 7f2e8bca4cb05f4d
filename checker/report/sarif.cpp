// SARIF 2.1.0, within what GitHub code scanning takes. There is one run for each target, so that each has its
// own category there.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "checker/formats/json_file.hpp"
#include "checker/report/ci.hpp"
#include "checker/report/payments.hpp"
#include "checker/report/text.hpp"

namespace memcontract::report {
namespace {

constexpr std::size_t most_runs = 20;
constexpr std::size_t most_results = 25'000;

constexpr check::Rule inconclusive = {
    .name = inconclusive_rule,
    .severity = contract::Severity::error,
    .summary = "Something could not be measured, so the check cannot pass."};

std::string uri_of(const std::string& path) {
  std::string uri;
  for (const unsigned char c : path) {
    const bool plain = std::isalnum(c) != 0 ||
                       std::string_view("/-._~").find(static_cast<char>(c)) != std::string_view::npos;
    uri += plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return uri;
}

/// A message's brackets would make a link, and its braces a placeholder.
formats::Json sarif_message(std::string_view text) {
  while (text.ends_with('\n')) text.remove_suffix(1);
  const bool has_link = text.find("](") != std::string_view::npos;
  std::string escaped;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (has_link && (text[i] == '[' || text[i] == ']' || text[i] == '\\')) escaped += '\\';
    escaped += text[i];
    if (text[i] == '{' || text[i] == '}') escaped += text[i];
  }
  return {{"text", escaped}};
}

formats::Json sarif_location(const std::string& file, int line) {
  line = std::max(line, 1);
  return {{"physicalLocation",
           {{"artifactLocation", {{"uri", uri_of(file)}, {"uriBaseId", "%SRCROOT%"}}},
            {"region", {{"startLine", line}, {"startColumn", 1}, {"endLine", line}, {"endColumn", 2}}}}}};
}

formats::Json sarif_rule(const check::Rule& rule) {
  const formats::Json summary = sarif_message(rule.summary);
  return {{"id", rule.name},
          {"shortDescription", summary},
          {"fullDescription", summary},
          {"help", rule.name == inconclusive_rule
                       ? summary
                       : sarif_message(fmt::format("{}\n\n{}", rule.why, rule.advice))},
          {"defaultConfiguration", {{"level", contract::severity_name(rule.severity)}}}};
}

formats::Json sarif_result(Message message, const check::CheckResult& result, const Locator& locate) {
  const check::Remark place = anchor_of(message, result, locate);
  // YAML would not survive being escaped.
  message.proposals.clear();
  message.steps.clear();
  formats::Json json = {
      {"ruleId", message.rule},
      {"level", message.level <= Level::inconclusive ? "error"
                : message.level == Level::warning    ? "warning"
                                                     : "note"},
      {"message", sarif_message(title_of(message, result, locate) + ".\n" + message_body(message))},
      {"locations", formats::Json::array({sarif_location(place.file, place.line)})},
      {"partialFingerprints", {{"memcontract/v1", message.identity}}}};
  for (const check::Remark& detail : message.details) {
    const std::string file = locate(detail.file);
    if (file.empty()) continue;
    formats::Json related = sarif_location(file, detail.line);
    related["id"] = json["relatedLocations"].size() + 1;
    related["message"] = sarif_message(detail.message);
    json["relatedLocations"].push_back(std::move(related));
  }
  if (message.origin != check::Origin::unknown)
    json["baselineState"] = message.origin == check::Origin::brought ? "new" : "unchanged";
  if (message.waiver != nullptr) {
    json["suppressions"].push_back({{"kind", "external"}, {"justification", message.waiver->reason}});
  }
  return json;
}

formats::Json sarif_run(const std::string& category, const std::string& version) {
  formats::Json rules = formats::Json::array();
  for (const check::Rule* rule : check::all_rules()) rules.push_back(sarif_rule(*rule));
  rules.push_back(sarif_rule(inconclusive));
  return {
      {"tool", {{"driver", {{"name", "memcontract"}, {"version", version}, {"rules", std::move(rules)}}}}},
      {"automationDetails", {{"id", category}}},
      {"invocations", formats::Json::array({{{"executionSuccessful", true}}})},
      {"results", formats::Json::array()}};
}

}  // namespace

std::string check_sarif(const check::CheckResult& result, const Locator& locate, const std::string& version) {
  formats::Json runs = formats::Json::array();
  if (result.targets.size() > most_runs) {
    runs.push_back(sarif_run("memcontract/", version));
  } else {
    for (const check::TargetSummary& target : result.targets)
      runs.push_back(sarif_run("memcontract/" + target.name + "/", version));
  }
  for (const std::string& line : runs.empty() ? std::vector<std::string>() : lead_lines(result))
    runs[0]["invocations"][0]["toolExecutionNotifications"].push_back(
        {{"level", "note"}, {"message", sarif_message(line)}});
  for (const Message& message : messages_by_subject(result)) {
    const std::size_t index = std::ranges::find(result.targets, message.target, &check::TargetSummary::name) -
                              result.targets.begin();
    formats::Json& run = runs[index < runs.size() ? index : 0];
    if (message.level == Level::inconclusive) run["invocations"][0]["executionSuccessful"] = false;
    // Code scanning ignores `suppressions`, so a waived finding among the results would stay an open alert.
    formats::Json& list = message.waiver == nullptr ? run["results"] : run["properties"]["waived"];
    if (list.size() < most_results) list.push_back(sarif_result(message, result, locate));
  }
  return formats::json_text({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                             {"version", "2.1.0"},
                             {"runs", std::move(runs)}});
}

}  // namespace memcontract::report
