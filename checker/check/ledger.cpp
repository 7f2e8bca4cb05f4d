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

void Ledger::begin_target(const std::string& name) {
  target_ = name;
  earlier_.clear();
}

const Waiver* Ledger::waiver_for(const Excess& excess, const std::string& release) const {
  return waivers_.covering(excess, {target_, release});
}

Cover Ledger::cover_through(Excess own, const Excess& decision, const std::string& release) const {
  const Waiver* waiver = waiver_for(decision, release);
  return {.own = std::move(own),
          .inherited = waiver != nullptr ? WaiverList{waiver} : WaiverList(),
          .decisions = std::vector{decision}};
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
  earlier_.insert({{rule.id, added.subject}, {added.release, added.cause, covering}});
}

void Ledger::allow(RuleId rule, Finding finding) {
  if (severity_of(rule_of(rule)) == Severity::off) return;
  finding.rule = rule;
  finding.severity = Severity::note;
  add(std::move(finding), nullptr);
}

std::shared_ptr<const Cause> Ledger::cause_behind(RuleId rule, const std::string& subject) const {
  const auto [first, end] = earlier_.equal_range({rule, subject});
  return first == end ? nullptr : std::prev(end)->second.cause;
}

WaiverList Ledger::waivers_behind(RuleId rule, const std::string& subject, const std::string& release) const {
  WaiverList all;
  for (auto [entry, end] = earlier_.equal_range({rule, subject}); entry != end; ++entry) {
    const Earlier& earlier = entry->second;
    if (earlier.release != release) continue;
    if (earlier.waivers.empty()) return {};
    all.insert(all.end(), earlier.waivers.begin(), earlier.waivers.end());
  }
  return all;
}

Remark Ledger::at(Position position, std::string message) const {
  return {result_.contract_file, position.line, std::move(message)};
}

CheckResult Ledger::finish() {
  std::ranges::stable_sort(result_.findings, std::greater{}, [](const Finding& finding) {
    return std::pair(finding.severity, finding.growth().value_or(finding.now.value_or(0)));
  });
  merge_proposals(result_.findings, contract_.reserve);
  result_.causes = group_by_cause(result_.findings);
  result_.targets = std::move(reach_.targets);
  const bool has_failed = !result_.findings.empty() && result_.findings.front().severity == Severity::error;
  result_.verdict = has_failed ? Verdict::fail : has_problems() ? Verdict::inconclusive : Verdict::pass;
  return std::move(result_);
}

}  // namespace memcontract::check
