#include "checker/check/ledger.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/check/causes.hpp"

namespace memcontract::check {

Finding finding_at(Remark remark, std::string subject) {
  return {.subject = std::move(subject),
          .file = std::move(remark.file),
          .line = remark.line,
          .message = std::move(remark.message)};
}

Ledger::Ledger(const Contract& contract) : contract_(contract), waivers_(contract) {
  result_.contract_file = contract.file.string();
}

void Ledger::end_target() {
  std::ranges::stable_sort(to_link_, {}, [](const Report& report) { return report.cover.own.rule; });
  for (Report& report : to_link_) {
    link(report);
    record(std::move(report.finding), report.cover);
  }
  to_link_.clear();
  recorded_.clear();
  target_.clear();
}

const Waiver* Ledger::waiver_for(const Excess& excess, const std::string& release) const {
  return waivers_.covering(excess, {target_, release});
}

Cover Ledger::cover_through(Excess own, std::vector<Excess> decisions, const std::string& release) const {
  WaiverList waivers;
  for (const Excess& decision : decisions) waivers.push_back(waiver_for(decision, release));
  if (std::ranges::count(waivers, nullptr) > 0) waivers.clear();
  return {.own = std::move(own), .inherited = std::move(waivers), .decisions = std::move(decisions)};
}

Severity Ledger::severity_of(const Rule& rule) const {
  const auto chosen = contract_.rules.find(std::string(rule.name));
  return chosen != contract_.rules.end() ? chosen->second : rule.severity;
}

void Ledger::propose(Finding& finding, const Cover& cover) {
  const WaiverScope scope = {target_, finding.release};
  std::set<const Waiver*> told;
  const auto tell_shortfalls = [&](const Excess& excess) {
    if (waivers_.covering(excess, scope) != nullptr) return;
    for (const Waiver* waiver : waivers_.about(excess, scope)) {
      if (!told.insert(waiver).second) continue;
      waivers_.use(*waiver);
      finding.details.push_back({waiver->file, waiver->position.line, shortfall_text(*waiver, excess)});
    }
  };
  tell_shortfalls(cover.own);
  for (const Excess& decision : cover.decisions.value_or(std::vector{cover.own})) {
    tell_shortfalls(decision);
    const WaiverScope own_scope = decision.release.empty() ? scope : WaiverScope{target_, decision.release};
    if (const Waiver* written = waivers_.covering(decision, own_scope)) {
      waivers_.use(*written);  // it is waiting for the finding's steps
    } else {
      finding.proposals.push_back(proposal_for(decision, own_scope));
    }
  }
}

void Ledger::add(Finding finding, const Excess* own) {
  finding.target = target_;
  if (!finding.cause) {
    finding.cause = own_cause(finding, own);
    finding.states_cause = true;
  }
  result_.findings.push_back(std::move(finding));
}

void Ledger::report(Finding finding, const Cover& cover) {
  if (cover.waived_with.empty() && !cover.caused_by) return record(std::move(finding), cover);
  to_link_.push_back({std::move(finding), cover});
}

void Ledger::record(Finding finding, const Cover& cover) {
  const Rule& rule = rule_of(cover.own.rule);
  finding.rule = rule.id;
  finding.severity = severity_of(rule);
  if (finding.severity == Severity::off) return;
  if (finding.is_estimate) finding.severity = std::min(finding.severity, Severity::warning);

  const Waiver* own = waiver_for(cover.own, finding.release);
  const WaiverList covering = own != nullptr ? WaiverList{own} : cover.inherited;
  if (!covering.empty()) {
    for (const Waiver* waiver : covering) waivers_.use(*waiver);
    finding.severity = Severity::note;
    finding.waiver = *covering.front();
    finding.help.clear();
    finding.steps.clear();
  } else if (rule.waiving != contract::Waiving::never) {
    propose(finding, cover);
  }
  add(std::move(finding), &cover.own);
  const Finding& added = result_.findings.back();
  recorded_.insert({{rule.id, added.subject}, {added.release, added.cause, covering}});
}

void Ledger::allow(RuleId rule, Finding finding) {
  if (severity_of(rule_of(rule)) == Severity::off) return;
  finding.rule = rule;
  finding.severity = Severity::note;
  add(std::move(finding), nullptr);
}

/// None unless all such findings are waived.
WaiverList Ledger::waivers_of(const OtherFinding& other, const std::string& release) const {
  WaiverList all;
  for (auto [entry, end] = recorded_.equal_range({other.rule, other.subject}); entry != end; ++entry) {
    const Recorded& found = entry->second;
    if (found.release != release) continue;
    if (found.waivers.empty()) return {};
    all.insert(all.end(), found.waivers.begin(), found.waivers.end());
  }
  return all;
}

void Ledger::link(Report& report) const {
  auto& [finding, cover] = report;
  if (cover.caused_by) {
    const auto [first, end] = recorded_.equal_range({cover.caused_by->rule, cover.caused_by->subject});
    if (first != end) finding.cause = std::prev(end)->second.cause;
    if (first != end && !cover.waived_with.empty() && finding.cause->decision)
      cover.decisions = std::vector{*finding.cause->decision};
  }
  for (const OtherFinding& other : cover.waived_with) {
    const WaiverList waivers = waivers_of(other, finding.release);
    if (waivers.empty()) return cover.inherited.clear();
    cover.inherited.insert(cover.inherited.end(), waivers.begin(), waivers.end());
  }
}

Remark Ledger::at(Position position, std::string message) const {
  return {result_.contract_file, position.line, std::move(message)};
}

CheckResult Ledger::finish() {
  std::ranges::stable_sort(result_.findings, std::greater{}, [](const Finding& finding) {
    return std::tuple(finding.severity, finding.growth().value_or(finding.now.value_or(0)),
                      -static_cast<int>(finding.rule));
  });
  merge_proposals(result_.findings, contract_.reserve);
  result_.causes = group_by_cause(result_.findings);
  result_.targets = std::move(reach_.targets);
  const bool has_failed = !result_.findings.empty() && result_.findings.front().severity == Severity::error;
  result_.verdict = has_failed ? Verdict::fail : has_problems() ? Verdict::inconclusive : Verdict::pass;
  return std::move(result_);
}

}  // namespace memcontract::check
