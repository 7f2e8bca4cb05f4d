#include "checker/check/ledger.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "checker/check/causes.hpp"

namespace memcontract::check {
namespace {

/// What has shipped is settled, unless it fails the check or is about that release's own apps.
bool is_only_for_newest(const Rule& rule, Severity severity) {
  const bool is_doubt = rule.id == RuleId::unproved_change || rule.id == RuleId::new_allocation ||
                        rule.id == RuleId::new_heap_type;
  return is_doubt || (severity < Severity::error && rule.id != RuleId::predicted_growth);
}

}  // namespace

Finding finding_at(Remark remark, std::string subject) {
  return {.subject = std::move(subject),
          .file = std::move(remark.file),
          .line = remark.line,
          .message = std::move(remark.message)};
}

Ledger::Ledger(const Contract& contract) : contract_(contract), waivers_(contract), states_(contract) {
  result_.contract_file = contract.file.string();
}

void Ledger::end_target() {
  std::ranges::stable_sort(to_link_, {}, [](const Report& report) { return report.cover.own.rule; });
  for (Report& report : std::exchange(to_link_, {})) {
    link(report);
    record(std::move(report.finding), report.cover);
  }
  for (auto& [report, teller] : std::exchange(told_, {})) record_told(std::move(report), teller);
  recorded_.clear();
  waivers_.begin_target("");
}

Cover Ledger::cover_through(Measure own, std::vector<Measure> decisions, const std::string& release) const {
  WaiverList waivers;
  for (const Measure& decision : decisions) waivers.push_back(waiver_for(decision, release));
  if (std::ranges::count(waivers, nullptr) > 0) waivers.clear();
  return {.own = std::move(own), .inherited = std::move(waivers), .decisions = std::move(decisions)};
}

Severity Ledger::severity_of(const Rule& rule) const {
  const auto chosen = contract_.rules.find(std::string(rule.name));
  return chosen != contract_.rules.end() ? chosen->second : rule.severity;
}

Waiver Ledger::measured(const Measure& measure, const std::string& release) {
  Waiver cause = states_.add(measure, waivers_.target(), release);
  for (const Waiver* waiver : waivers_.about(measure, release)) {
    causes_of_[waiver].emplace(decision_key(cause), cause);
    if (waivers_.shortfall(*waiver, measure, release)) too_low_.insert(waiver);
  }
  return cause;
}

/// Where the waiver accepts the rest, the finding leads with what it does not.
void Ledger::tell_shortfalls(Finding& finding, const Measure& measure, const std::string& release) {
  for (const Waiver* waiver : waivers_.about(measure, release)) {
    const std::optional<Shortfall> shortfall = waivers_.shortfall(*waiver, measure, release);
    waivers_.use(*waiver);
    const auto is_its_remark = [&](const Remark& told) {
      return told.file == waiver->file && told.line == waiver->position.line;
    };
    if (!shortfall || std::ranges::any_of(finding.details, is_its_remark)) continue;
    const Measured* figure = shortfall->figure;
    if (figure != nullptr && !figure->change.empty() && finding.rule == RuleId::function_grew) {
      finding.file = figure->file;
      finding.line = figure->line;
      finding.message = fmt::format("{}, beyond what was accepted since release {}", figure->change,
                                    waiver->since.empty() ? release : waiver->since);
      finding.details.clear();
      finding.witness.reset();
      finding.was = finding.now = finding.cost_was = finding.cost_now = std::nullopt;
      finding.cause = nullptr;
    }
    finding.details.push_back({waiver->file, waiver->position.line,
                               fmt::format("the waiver for '{}' {}", waiver->subject, shortfall->text)});
  }
}

void Ledger::add(Finding finding, const Measure* own) {
  finding.target = waivers_.target();
  if (own != nullptr) finding.figures = own->figures;
  if (!finding.cause) {
    finding.cause = own_cause(finding, own);
    finding.states_cause = true;
  }
  result_.findings.push_back(std::move(finding));
}

void Ledger::report(Finding finding, const Cover& cover) {
  waivers_.note(cover.own, finding.release);
  for (const Measure& decision : cover.decisions.value_or(std::vector<Measure>()))
    waivers_.note(decision, finding.release);
  if (cover.waived_with.empty() && !cover.caused_by) return record(std::move(finding), cover);
  to_link_.push_back({std::move(finding), cover});
}

void Ledger::record(Finding finding, const Cover& cover) {
  const Rule& rule = rule_of(cover.own.rule);
  finding.rule = rule.id;
  finding.severity = severity_of(rule);
  if (finding.is_estimate) finding.severity = std::min(finding.severity, Severity::warning);
  if (finding.severity == Severity::off) return;
  if (waivers_.is_superseded(finding.release) && is_only_for_newest(rule, finding.severity)) {
    for (const Waiver* waiver : waivers_.about(cover.own, finding.release)) shipped_.insert(waiver);
    // What it tells of is noted too, since a hotfix is known by having the same.
    recorded_.insert({{rule.id, finding.subject},
                      {finding.release, finding.cause ? finding.cause : own_cause(finding, &cover.own), {}}});
    return;
  }
  const Waiver* own = waiver_for(cover.own, finding.release);
  const WaiverList covering = own != nullptr ? WaiverList{own} : cover.inherited;
  const std::vector<Measure> decisions = own == nullptr && cover.decisions    ? *cover.decisions
                                         : own != nullptr || covering.empty() ? std::vector{cover.own}
                                                                              : std::vector<Measure>();
  if (covering.empty()) tell_shortfalls(finding, cover.own, finding.release);
  for (const Measure& decision : rule.is_waivable ? decisions : std::vector<Measure>()) {
    const std::string& release = decision.release.empty() ? finding.release : decision.release;
    const Waiver cause = measured(decision, release);
    if (!covering.empty()) continue;
    tell_shortfalls(finding, decision, release);
    // One that covers it is waiting for the finding's steps.
    if (waiver_for(decision, release) == nullptr) finding.proposals.push_back(cause);
  }
  if (!covering.empty()) {
    for (const Waiver* waiver : covering) waivers_.use(*waiver);
    if (own == nullptr && rule.id == RuleId::budget_raised && !cover.decisions)
      with_budgets_.insert(covering.begin(), covering.end());
    finding.severity = Severity::note;
    finding.waiver = *covering.front();
    finding.help.clear();
    finding.steps.clear();
  }
  const std::shared_ptr<const Cause> cause = finding.cause;
  add(std::move(finding), &cover.own);
  const Finding& added = result_.findings.back();
  recorded_.insert({{rule.id, added.subject}, {added.release, cause ? cause : added.cause, covering}});
}

/// The figures go into the teller's waiver, under the name of their function. One function can be the cause
/// of several findings, and any of their waivers will do.
void Ledger::record_told(Report report, const std::string& teller) {
  auto& [finding, cover] = report;
  std::optional<Measure> home;
  bool is_silent = false;
  for (const auto& [key, found] : recorded_) {
    const Cause& cause = *found.cause;
    if (found.release != finding.release || cause.subject != teller || cause.kind == CauseKind::type ||
        !cause.decision)
      continue;
    Measure shared = {cause.decision->rule, cause.decision->subjects, cover.own.figures};
    if (std::ranges::find_first_of(shared.subjects, cover.own.subjects) == shared.subjects.end()) {
      for (Measured& figure : shared.figures) figure.label += " in " + cover.own.subjects.back();
    }
    waivers_.note(shared, found.release);
    const auto accepts_it = [&, &release = finding.release](const Waiver* waiver) {
      return !waivers_.shortfall(*waiver, shared, release);
    };
    const bool takes_it = found.waivers.empty() || std::ranges::any_of(found.waivers, accepts_it) ||
                          waiver_for(shared, found.release) != nullptr;
    if (!home || (takes_it && !is_silent)) home = std::move(shared);
    is_silent = is_silent || takes_it;
  }
  if (!home || waivers_.is_superseded(finding.release)) return;
  if (is_silent) {
    measured(*home, finding.release);
  } else {
    cover.decisions = {*home};
    record(std::move(finding), cover);
  }
}

void Ledger::allow(RuleId rule, Finding finding) {
  if (severity_of(rule_of(rule)) == Severity::off) return;
  finding.rule = rule;
  finding.severity = Severity::note;
  add(std::move(finding), nullptr);
}

void Ledger::problem(Remark remark, const Measure& measure, const std::string& release) {
  for (const Waiver* waiver : waivers_.about(measure, release)) waivers_.use(*waiver);
  problem(std::move(remark));
  result_.settlements.push_back(measured(measure, release));
}

void Ledger::skip(std::string what, std::string_view because) {
  note({.message = fmt::format("not covered, because {}: {}", because, what)});
  result_.skipped.push_back({waivers_.target(), {.message = std::move(what)}});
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

void Ledger::complete_waivers() {
  for (Finding& finding : result_.findings) {
    for (Waiver& proposal : finding.proposals) proposal = states_.with_grants(proposal);
  }
  for (Waiver& settlement : result_.settlements) settlement = states_.completed(settlement);
  for (const Waiver& waiver : contract_.waivers) {
    WaiverUse& use =
        result_.waiver_uses.emplace_back(WaiverUse{.waiver = waiver,
                                                   .is_needless = needless_.contains(&waiver),
                                                   .falls_short = too_low_.contains(&waiver),
                                                   .raises_budget = with_budgets_.contains(&waiver)});
    for (const auto& [key, cause] : causes_of_[&waiver]) use.states.push_back(states_.completed(cause));
  }
}

CheckResult Ledger::finish() {
  std::ranges::stable_sort(result_.findings, std::greater{}, [](const Finding& finding) {
    return std::tuple(finding.severity, finding.growth().value_or(finding.now.value_or(0)),
                      -static_cast<int>(finding.rule));
  });
  complete_waivers();
  ask_for_reserve(result_.findings, contract_);
  result_.causes = group_by_cause(result_.findings);
  result_.targets = std::move(reach_.targets);
  const bool has_failed = !result_.findings.empty() && result_.findings.front().severity == Severity::error;
  result_.verdict = has_failed ? Verdict::fail : has_problems() ? Verdict::inconclusive : Verdict::pass;
  return std::move(result_);
}

}  // namespace memcontract::check
