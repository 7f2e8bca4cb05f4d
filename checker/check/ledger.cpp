#include "checker/check/ledger.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "checker/check/baseline.hpp"

namespace memcontract::check {
namespace {

Bytes finding_weight(const Finding& finding) {
  if (finding.cost_was && finding.cost_now) return *finding.cost_now - *finding.cost_was;
  return finding.now.value_or(0) - finding.was.value_or(0);
}

}  // namespace

Ledger::Ledger(const contract::Contract& contract) : contract_(contract) {
  result_.contract_file = contract.file.string();
  for (const contract::Waiver& waiver : contract.waivers) waivers_.emplace(waiver.subject, &waiver);
}

std::vector<const contract::Waiver*> Ledger::waivers_about(std::string_view rule, const Claim& claim,
                                                           const std::string& release) const {
  std::vector<const contract::Waiver*> found;
  for (const std::string& subject : claim.subjects) {
    for (auto [entry, end] = waivers_.equal_range(subject); entry != end; ++entry) {
      const contract::Waiver& waiver = *entry->second;
      const bool in_release =
          release.empty() || waiver.releases.empty() || std::ranges::count(waiver.releases, release) != 0;
      const bool in_target = waiver.target.empty() || target_.empty() || waiver.target == target_;
      if (waiver.rule == rule && in_release && in_target && std::ranges::count(found, &waiver) == 0) {
        found.push_back(&waiver);
      }
    }
  }
  return found;
}

const contract::Waiver* Ledger::waiver_for(std::string_view rule, const Claim& claim,
                                           const std::string& release) const {
  const contract::Rule& about = *contract::find_rule(rule);
  if (!about.waivable) return nullptr;
  for (const contract::Waiver* waiver : waivers_about(rule, claim, release)) {
    if (!about.sized || waiver->up_to >= claim.size) return waiver;
  }
  return nullptr;
}

void Ledger::excuse_waivers_of(const std::string& subject) {
  for (auto [entry, end] = waivers_.equal_range(subject); entry != end; ++entry) used_.insert(entry->second);
}

void Ledger::report(Finding finding, const Claim& claim,
                    const std::vector<const contract::Waiver*>& inherited,
                    const std::optional<Decision>& decision) {
  const contract::Rule& rule = *contract::find_rule(finding.rule);
  const auto chosen = contract_.rules.find(finding.rule);
  finding.severity = rule.waivable && chosen != contract_.rules.end() ? chosen->second : rule.severity;
  if (finding.severity == contract::Severity::off) return;
  finding.target = target_;

  const contract::Waiver* own = waiver_for(rule.id, claim, finding.release);
  if (const auto covering = own != nullptr ? std::vector{own} : inherited; !covering.empty()) {
    used_.insert(covering.begin(), covering.end());
    finding.severity = contract::Severity::note;
    finding.waiver = *covering.front();
    finding.help.clear();
  } else if (rule.waivable) {
    const Decision own_decision = {rule.id, claim};
    const Decision& asked = decision ? *decision : own_decision;
    std::set<const contract::Waiver*> told;
    for (const Decision* tried : {&own_decision, &asked}) {
      for (const contract::Waiver* waiver : waivers_about(tried->rule, tried->claim, finding.release)) {
        if (!told.insert(waiver).second) continue;
        used_.insert(waiver);
        finding.details.push_back(
            at(waiver->position, fmt::format("the waiver for '{}' reaches only {} bytes, and this needs {}",
                                             waiver->subject, waiver->up_to.value_or(0), tried->claim.size)));
      }
    }
    finding.proposal = {
        .rule = std::string(asked.rule), .subject = asked.claim.subjects.front(), .target = target_};
    if (rule.sized) finding.proposal->up_to = asked.claim.size;
    if (!finding.release.empty()) finding.proposal->releases = {finding.release};
  }
  result_.findings.push_back(std::move(finding));
}

void Ledger::allow(Finding finding) {
  const auto chosen = contract_.rules.find(finding.rule);
  if (chosen != contract_.rules.end() && chosen->second == contract::Severity::off) return;
  finding.severity = contract::Severity::note;
  finding.target = target_;
  result_.findings.push_back(std::move(finding));
}

Remark Ledger::at(contract::Position position, std::string message) const {
  return {result_.contract_file, position.line, std::move(message)};
}

// One decision needs one waiver, however many releases and layouts it touches.
void Ledger::merge_proposals() {
  const auto key = [](const contract::Waiver& waiver) {
    return std::tuple(waiver.rule, waiver.subject, waiver.target);
  };
  std::map<decltype(key({})), contract::Waiver> merged;
  for (const Finding& finding : result_.findings) {
    if (!finding.proposal) continue;
    contract::Waiver& all = merged.emplace(key(*finding.proposal), *finding.proposal).first->second;
    all.up_to = std::max(all.up_to, finding.proposal->up_to);
    if (!finding.release.empty() && std::ranges::count(all.releases, finding.release) == 0) {
      all.releases.insert(std::ranges::upper_bound(all.releases, finding.release, release_before),
                          finding.release);
    }
  }
  for (Finding& finding : result_.findings) {
    if (finding.proposal) finding.proposal = merged.at(key(*finding.proposal));
  }
}

CheckResult Ledger::finish() {
  merge_proposals();
  std::ranges::stable_sort(result_.findings, std::greater{}, [](const Finding& finding) {
    return std::pair(finding.severity, finding_weight(finding));
  });
  const bool failed =
      !result_.findings.empty() && result_.findings.front().severity == contract::Severity::error;
  result_.verdict = failed ? Verdict::fail : has_problems() ? Verdict::inconclusive : Verdict::pass;
  return std::move(result_);
}

}  // namespace memcontract::check
