// Reads the two ways in which a contract bends a rule: `rules` and `waivers`. A waiver of a size rule always
// ends up with a ceiling.
#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "contract/sections.hpp"
#include "contract/values.hpp"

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

/// A size, or a size that grows with a length: `24`, `4 * n` or `24 + 4 * n`.
void read_up_to(const yaml::Value& node, Waiver& waiver) {
  constexpr std::size_t longest_formula = 100;
  static const std::regex formula(R"(\s*(?:([^+*]+)\+)?\s*(?:([^+*]+)\*\s*n|n\s*\*([^+*]+)|n)\s*)",
                                  std::regex::icase);
  std::smatch parts;
  if (node.scalar.size() > longest_formula || !std::regex_match(node.scalar, parts, formula)) {
    if (node.scalar.find_first_of("+*") != std::string::npos)
      node.expected("a size, or a formula such as 24 + 4 * n");
    waiver.up_to = read_size(node);
    return;
  }
  const auto size_in = [&](const std::ssub_match& part, Bytes otherwise) {
    yaml::Value number = node;
    number.scalar = part.str();
    return part.matched ? read_size(number) : otherwise;
  };
  waiver.up_to = size_in(parts[1], 0);
  waiver.per_item = size_in(parts[2].matched ? parts[2] : parts[3], 1);
}

void read_ceilings(const yaml::Value& node, const KnownRule& rule, Waiver& waiver) {
  for (const char* key : {"up_to", "by", "apps", "grant"}) {
    const yaml::Value* ceiling = node.find(key);
    if (ceiling == nullptr || rule.waiving == Waiving::with_ceiling) continue;
    if (rule.waiving == Waiving::with_floor)
      ceiling->fail(
          fmt::format("'{}' is about what is left, so it takes 'down_to' and no '{}'", rule.name, key));
    ceiling->fail(fmt::format("'{}' is not about a size, so '{}' would limit nothing", rule.name, key));
  }
  if (rule.waiving != Waiving::with_ceiling) return;
  if (const auto* apps = node.find("apps")) waiver.apps = read_size(*apps);
  if (const auto* grant = node.find("grant")) {
    waiver.grant = read_size(*grant);
    if (waiver.releases.empty())
      grant->fail("a 'grant' goes to the apps of a release; add `releases: [NAME]`");
  }
  const yaml::Value* by = node.find("by");
  if (by != nullptr && node.find("up_to") != nullptr)
    by->fail("'up_to' limits a size and 'by' limits its growth; give one of them");
  const bool only_grants = waiver.subject == all_apps && waiver.grant > 0 && by == nullptr;
  if (by != nullptr) {
    waiver.by = read_size(*by);
  } else if (!only_grants) {
    read_up_to(required(node, node, "up_to", "BYTES"), waiver);
  }
}

void read_floor(const yaml::Value& node, const KnownRule& rule, Waiver& waiver) {
  if (rule.waiving == Waiving::with_floor) {
    waiver.down_to = read_size(required(node, node, "down_to", "BYTES"));
  } else if (const auto* floor = node.find("down_to")) {
    floor->fail(fmt::format("'{}' is not about a heap's size, so 'down_to' would limit nothing", rule.name));
  }
}

void read_request_limits(const yaml::Value& node, const KnownRule& rule, Waiver& waiver) {
  const bool is_about_sizes = rule.name == "allocation-grew";
  if (const auto* sites = node.find("sites")) {
    if (!is_about_sizes && rule.name != "heap-changed")
      sites->fail(
          fmt::format("'{}' is not about a function's requests, so 'sites' would limit nothing", rule.name));
    waiver.sites = read_number(*sites, "a count of requests", 1, 1'000'000);
  }
  if (const auto* total = node.find("total")) {
    if (!is_about_sizes && rule.name != "price-grew")
      total->fail(
          fmt::format("'{}' is not about the sizes of requests, so 'total' would limit nothing", rule.name));
    waiver.total = read_size(*total);
  }
}

Waiver read_waiver(const yaml::Value& node, const std::vector<Target>& targets, KnownRules rules) {
  check_keys(node, "waiver",
             {"rule", "subject", "up_to", "by", "down_to", "sites", "total", "apps", "grant", "releases",
              "target", "reason"});
  const yaml::Value& name = required(node, node, "rule", "type-grew");
  const KnownRule& rule = read_rule(name, rules);
  if (rule.waiving == Waiving::never) name.fail(fmt::format("'{}' cannot be waived", rule.name));
  Waiver waiver{.rule = std::string(rule.name), .position = node.position, .file = node.source->file};
  waiver.subject = required(node, node, "subject", "NAME").text("one name");
  waiver.reason = required(node, node, "reason", "WHY").text("a reason");
  if (const auto* releases = node.find("releases")) {
    waiver.releases = read_texts(*releases, "a release's name");
    if (waiver.releases.empty()) releases->fail("'releases' is empty; leave it out to cover every release");
  }
  read_ceilings(node, rule, waiver);
  read_floor(node, rule, waiver);
  read_request_limits(node, rule, waiver);
  if (const auto* target = node.find("target")) waiver.target = read_target_name(*target, targets);
  return waiver;
}

}  // namespace

std::map<std::string, Severity> read_rules(const yaml::Value& node, KnownRules rules) {
  std::map<std::string, Severity> chosen;
  for (const auto& [key, value] : node.entries("a map of rules, such as {new-heap-type: error}")) {
    const KnownRule& rule = read_rule(*key, rules);
    const Severity severity = read_severity(*value);
    if (rule.waiving == Waiving::never && severity < rule.severity)
      value->fail(fmt::format("'{}' cannot be lowered", rule.name));
    if (!chosen.emplace(rule.name, severity).second) key->fail(fmt::format("duplicate key '{}'", rule.name));
  }
  return chosen;
}

void read_waivers(const yaml::Value& node, KnownRules rules, Contract& contract) {
  for (const yaml::Value* item : node.items()) {
    const Waiver& waiver = contract.waivers.emplace_back(read_waiver(*item, contract.targets, rules));
    if (waiver.grant == 0) continue;
    if (!contract.reserve.is_set())
      item->find("grant")->fail(
          "a 'grant' is paid from the reserve; add `reserve: {total: BYTES}` to the contract");
    for (const std::string& release : waiver.releases) {
      const Reserve::Grant nothing_yet = {.position = contract.reserve.position};
      contract.reserve.grants.try_emplace(release, nothing_yet).first->second.bytes += waiver.grant;
    }
  }
}

}  // namespace memcontract::contract
