// The two ways in which a contract bends a rule: `rules` and `waivers`.
#include <fmt/format.h>

#include <algorithm>

#include "contract/sections.hpp"
#include "contract/values.hpp"

namespace memcontract::contract {
namespace {

const Rule& read_rule(const yaml::Value& node) {
  std::vector<std::string> ids;
  for (const Rule& rule : all_rules()) ids.emplace_back(rule.id);
  return *find_rule(read_choice(node, "rule", ids));
}

Severity read_severity(const yaml::Value& node) {
  // A tool that rewrites YAML 1.1 turns `off` into `false`.
  if (lower_case(node.scalar) == "false") return Severity::off;
  const std::string word = read_choice(node, "severity", {"error", "warning", "off"});
  if (word == "error") return Severity::error;
  return word == "warning" ? Severity::warning : Severity::off;
}

Waiver read_waiver(const yaml::Value& node, const std::vector<Target>& targets) {
  check_keys(node, "waiver", {"rule", "subject", "up_to", "releases", "target", "reason"});
  const yaml::Value& id = required(node, node, "rule", "type-grew");
  const Rule& rule = read_rule(id);
  if (!rule.waivable) id.fail(fmt::format("'{}' cannot be waived", rule.id));
  Waiver waiver{.rule = std::string(rule.id), .position = node.position};
  waiver.subject = required(node, node, "subject", "NAME").text("one name");
  waiver.reason = required(node, node, "reason", "WHY").text("a reason");
  if (rule.sized) {
    waiver.up_to = read_size(required(node, node, "up_to", "BYTES"));
  } else if (const auto* up_to = node.find("up_to")) {
    up_to->fail(fmt::format("'{}' is not about a size, so 'up_to' would limit nothing", rule.id));
  }
  if (const auto* releases = node.find("releases")) {
    waiver.releases = read_texts(*releases, "a release's name");
    if (waiver.releases.empty()) releases->fail("'releases' is empty; leave it out to cover every release");
  }
  if (const auto* target = node.find("target")) waiver.target = read_target_name(*target, targets);
  return waiver;
}

}  // namespace

std::map<std::string, Severity> read_rules(const yaml::Value& node) {
  std::map<std::string, Severity> rules;
  for (const auto& [key, value] : node.entries("a map of rules, such as {new-heap-type: error}")) {
    const Rule& rule = read_rule(*key);
    const Severity severity = read_severity(*value);
    if (!rule.waivable && severity < rule.severity)
      value->fail(fmt::format("'{}' cannot be lowered", rule.id));
    if (!rules.emplace(rule.id, severity).second) key->fail(fmt::format("duplicate key '{}'", rule.id));
  }
  return rules;
}

std::vector<Waiver> read_waivers(const yaml::Value& node, const std::vector<Target>& targets) {
  std::vector<Waiver> waivers;
  for (const yaml::Value* item : node.items()) waivers.push_back(read_waiver(*item, targets));
  return waivers;
}

}  // namespace memcontract::contract
