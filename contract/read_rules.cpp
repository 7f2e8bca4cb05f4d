// Reads the two ways in which a contract bends a rule: `rules` and `waivers`.
#include <fmt/format.h>

#include <algorithm>

#include "contract/sections.hpp"
#include "contract/values.hpp"
#include "contract/waivers_v1.hpp"

namespace memcontract::contract {
namespace {

const KnownRule& read_rule(const yaml::Value& node, KnownRules rules) {
  std::vector<std::string> names;
  names.reserve(rules.size());
  for (const KnownRule& rule : rules) names.emplace_back(rule.name);
  return *std::ranges::find(rules, read_choice(node, "rule", names), &KnownRule::name);
}

Severity read_severity(const yaml::Value& node) {
  // A tool that rewrites YAML 1.1 turns `off` into `false`.
  if (lower_case(node.scalar) == "false") return Severity::off;
  const std::string word = read_choice(node, "severity", {"error", "warning", "off"});
  if (word == "error") return Severity::error;
  return word == "warning" ? Severity::warning : Severity::off;
}

Figure read_figure(std::string_view label, const yaml::Value& node) {
  constexpr std::size_t longest_amount = 2000;
  const std::string& text = node.text("an amount, such as 12 to 16");
  if (text.size() > longest_amount)
    node.fail(fmt::format("an amount is limited to {} letters", longest_amount));
  constexpr std::string_view joint = " to ";
  const std::size_t at = lower_case(text).find(joint);
  const std::optional<Bytes> was = at == std::string::npos ? std::nullopt : as_size(text.substr(0, at));
  const std::string amount = was ? text.substr(at + joint.size()) : text;
  const std::optional<Bytes> size = as_size(amount);
  if (!size && (was || label == label::bytes)) node.expected("a size, or two such as 12 to 16");
  return {std::string(label), size ? std::to_string(*size) : amount, was};
}

std::vector<Figure> read_figures(const yaml::Value& node) {
  constexpr std::size_t most_figures = 500;
  if (node.kind == yaml::Value::Kind::scalar) return {read_figure(label::bytes, node)};
  std::vector<Figure> figures;
  for (const auto& [key, value] : node.entries("a size, or figures such as {keeps: 64}")) {
    for (const yaml::Value* item : value->items()) figures.push_back(read_figure(key->scalar, *item));
  }
  if (figures.size() > most_figures)
    node.fail(fmt::format("a waiver is limited to {} figures", most_figures));
  return figures;
}

Waiver read_waiver(const yaml::Value& node, const std::vector<Target>& targets, KnownRules rules) {
  const auto is_given = [&](const std::string& key) { return node.find(key) != nullptr; };
  const std::vector<std::string> state_keys = {"accepted", "since", "grants"};
  const bool has_state = std::ranges::any_of(state_keys, is_given);
  std::vector<std::string> keys = {"rule", "subject", "target", "reason"};
  std::ranges::copy(state_keys, std::back_inserter(keys));
  if (!has_state) std::ranges::copy(keys_of_format_1(), std::back_inserter(keys));
  check_keys(node, "waiver", keys);
  const yaml::Value& name = required(node, node, "rule", "type-grew");
  const KnownRule& rule = read_rule(name, rules);
  if (!rule.is_waivable) name.fail(fmt::format("'{}' cannot be waived", rule.name));
  Waiver waiver{.rule = std::string(rule.name), .position = node.position, .file = node.source->file};
  waiver.subject = required(node, node, "subject", "NAME").text("one name");
  waiver.reason = required(node, node, "reason", "WHY").text("a reason");
  if (const auto* target = node.find("target")) waiver.target = read_target_name(*target, targets);
  if (!has_state) read_ceilings(node, waiver);
  if (const auto* accepted = node.find("accepted")) waiver.accepted = read_figures(*accepted);
  if (const auto* since = node.find("since")) waiver.since = since->text("a release's name");
  if (const auto* grants = node.find("grants")) {
    for (const auto& [release, bytes] : grants->entries("a map of releases, such as {\"1.0\": 512}"))
      waiver.grants[release->scalar] = read_size(*bytes);
  }
  return waiver;
}

}  // namespace

std::map<std::string, Severity> read_rules(const yaml::Value& node, KnownRules rules) {
  std::map<std::string, Severity> chosen;
  for (const auto& [key, value] : node.entries("a map of rules, such as {new-heap-type: error}")) {
    const KnownRule& rule = read_rule(*key, rules);
    const Severity severity = read_severity(*value);
    if (!rule.is_waivable && severity < rule.severity)
      value->fail(fmt::format("'{}' cannot be lowered", rule.name));
    if (!chosen.emplace(rule.name, severity).second) key->fail(fmt::format("duplicate key '{}'", rule.name));
  }
  return chosen;
}

void read_waivers(const yaml::Value& node, KnownRules rules, Contract& contract) {
  for (const yaml::Value* item : node.items()) {
    const Waiver& waiver = contract.waivers.emplace_back(read_waiver(*item, contract.targets, rules));
    for (const auto& [release, bytes] : waiver.grants) {
      if (bytes > 0 && !contract.reserve.is_set())
        item->fail("a grant is paid from the reserve; add `reserve: {total: BYTES}` to the contract");
      const Reserve::Grant nothing_yet = {.position = contract.reserve.position};
      contract.reserve.grants.try_emplace(release, nothing_yet).first->second.bytes += bytes;
    }
  }
}

}  // namespace memcontract::contract
