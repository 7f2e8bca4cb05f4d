#include "checker/check/causes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "checker/check/vocabulary.hpp"

namespace memcontract::check {
namespace {

template <class Value>
void add_distinct(std::vector<Value>& list, const Value& value) {
  if (std::ranges::count(list, value) == 0) list.push_back(value);
}

void add_ways_out(CauseGroup& group, const Finding& finding, std::set<DecisionKey>& proposed) {
  for (const std::string& step : finding.steps) add_distinct(group.steps, step);
  if (finding.endangers_app) add_distinct(group.endangered_apps, finding.subject);
  for (const Waiver& proposal : finding.proposals) {
    if (proposed.insert(decision_key(proposal)).second) group.proposals.push_back(proposal);
  }
}

/// Where a cause fails the check, the ways out are those of its errors alone.
void gather_ways_out(CauseGroup& group, const std::vector<Finding>& findings) {
  if (group.level > Level::warning) return;
  group.help = group.cause->help;
  std::vector<Repeated> members = group.effects;
  if (group.head) members.insert(members.begin(), *group.head);
  std::set<DecisionKey> proposed;
  const Finding* neediest_app = nullptr;
  for (const Repeated& member : members) {
    const Finding& finding = findings[member.first];
    if (level_of(finding) != group.level) continue;
    if (finding.states_cause || finding.rule == RuleId::layout_changed ||
        finding.rule == RuleId::budget_raised) {
      for (const std::string& help : finding.help) add_distinct(group.help, help);
    }
    add_ways_out(group, finding, proposed);
    for (const std::size_t repeat : member.repeats) add_ways_out(group, findings[repeat], proposed);
    const bool is_app = finding.rule == RuleId::workload_grew || finding.rule == RuleId::app_outgrew;
    if (is_app && neediest_app == nullptr) neediest_app = &finding;
  }
  const bool grants =
      std::ranges::any_of(group.proposals, [](const Waiver& waiver) { return !waiver.grants.empty(); });
  if (neediest_app == nullptr) return;
  for (const std::string& help : neediest_app->help) {
    std::erase(group.help, help);
    if (!grants) group.help.push_back(help);
  }
}

}  // namespace

std::shared_ptr<const Cause> own_cause(const Finding& finding, const Measure* own) {
  const std::string key =
      fmt::format("{}\n{}\n{}:{}\n{}", rule_of(finding.rule).name, finding.subject, finding.file,
                  finding.line, finding.release.empty() ? finding.message : "");
  return std::make_shared<Cause>(Cause{.key = key,
                                       .subject = finding.subject,
                                       .remark = finding.remark(),
                                       .details = finding.details,
                                       .help = finding.help,
                                       .decision = own != nullptr ? std::optional(*own) : std::nullopt});
}

std::shared_ptr<const Cause> line_cause(Cause cause) {
  cause.kind = CauseKind::code;
  cause.key = fmt::format("line\n{}:{}", cause.remark.file, cause.remark.line);
  return std::make_shared<const Cause>(std::move(cause));
}

void ask_for_reserve(std::vector<Finding>& findings, const Contract& contract) {
  std::map<std::string, Bytes> granted;
  std::set<DecisionKey> counted;
  for (const Finding& finding : findings) {
    for (const Waiver& proposal : finding.proposals) {
      if (!counted.insert(decision_key(proposal)).second) continue;
      for (const auto& [release, bytes] : proposal.grants)
        granted.try_emplace(release, contract.reserve.grant(release)).first->second += bytes;
    }
  }
  Bytes needed = 0;
  for (const auto& [release, bytes] : granted) needed = std::max(needed, bytes);
  if (needed <= contract.reserve.total) return;
  const std::string step =
      contract.reserve.is_set()
          ? fmt::format("make room in the reserve, in {}:{}: `total: {}`", contract.file.string(),
                        contract.reserve.position.line, needed)
          : fmt::format(
                "add a reserve to {}, and MEMCONTRACT_GRANT() to each app's heap: `reserve: {{total: {}}}`",
                contract.file.string(), needed);
  for (Finding& finding : findings) {
    const auto has_grant = [](const Waiver& proposal) { return !proposal.grants.empty(); };
    if (finding.about != ItemKind::app || std::ranges::none_of(finding.proposals, has_grant)) continue;
    finding.endangers_app = true;
    finding.steps.push_back(step);
  }
}

std::vector<Repeated> merge_releases(const std::vector<Finding>& findings) {
  const auto key = [](const Finding& f) {
    return std::tuple(f.target, f.rule, f.subject, f.file, f.line, f.severity, f.now, f.cause->key,
                      f.waiver ? f.waiver->position.line : 0, f.release.empty() ? f.message : "");
  };
  std::vector<Repeated> merged;
  std::map<decltype(key({})), std::size_t> places;
  for (std::size_t index = 0; index < findings.size(); ++index) {
    const auto [place, is_first] = places.emplace(key(findings[index]), merged.size());
    if (is_first) {
      merged.push_back({index});
    } else if (findings[index].release != findings[merged[place->second].first].release) {
      merged[place->second].repeats.push_back(index);
    }
  }
  return merged;
}

std::vector<CauseGroup> group_by_cause(const std::vector<Finding>& findings) {
  std::vector<Repeated> members = merge_releases(findings);
  std::ranges::stable_sort(members, {},
                           [&](const Repeated& member) { return level_of(findings[member.first]); });
  std::vector<CauseGroup> groups;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> places;
  for (const Repeated& member : members) {
    const Finding& finding = findings[member.first];
    const auto [place, is_first] = places.try_emplace({finding.target, finding.cause->key}, groups.size());
    if (is_first)
      groups.push_back({.cause = finding.cause,
                        .target = finding.target,
                        .level = level_of(finding),
                        .leader = member.first});
    CauseGroup& group = groups[place->second];
    const bool can_lead = finding.states_cause && level_of(finding) == group.level;
    if (can_lead && !group.head) {
      group.head = member;
      group.cause = finding.cause;
      group.leader = member.first;
    } else {
      group.effects.push_back(member);
    }
  }
  for (CauseGroup& group : groups) gather_ways_out(group, findings);
  return groups;
}

}  // namespace memcontract::check
