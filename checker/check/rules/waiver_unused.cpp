// waiver-unused. An unused waiver could cover a later change that nobody decided on. One whose release has
// been superseded cannot, so those are only counted.
#include "checker/check/rules/catalogue.hpp"
#include "contract/waivers_v1.hpp"

namespace memcontract::check::rules {
namespace {

/// Whether this check looked at all that the waiver could be for.
bool is_in_view(const Waiver& waiver, const Contract& contract, const Reach& reach) {
  if (waiver.rule == contract_loosened.name && !reach.is_against_ref) return false;
  return waiver.target.empty() ? reach.targets.size() == contract.targets.size()
                               : std::ranges::count(reach.targets, waiver.target, &TargetSummary::name) != 0;
}

bool is_supported(const std::string& release, const Reach& reach) {
  return std::ranges::any_of(reach.targets, [&](const TargetSummary& target) {
    return std::ranges::count(target.releases, release) != 0;
  });
}

bool is_outlived(const Waiver& waiver, const Ledger& ledger, const Reach& reach) {
  return ledger.has_shipped(waiver) || std::ranges::any_of(reach.targets, [&](const TargetSummary& target) {
           return !waiver.since.empty() && !target.releases.empty() &&
                  model::release_before(waiver.since, target.releases.back());
         });
}

void report_unused(const Waiver& waiver, Ledger& ledger) {
  Finding finding =
      finding_at({waiver.file, waiver.position.line,
                  fmt::format("the {} waiver for '{}' covers nothing", waiver.rule, waiver.subject)},
                 waiver.subject);
  finding.help = {waiver.file == ledger.contract().file
                      ? "remove it, so that it cannot hide a later change"
                      : "remove it with `memcontract accept --prune`, so that it cannot hide a later change"};
  for (const std::string& release : contract::ceilings_of(waiver).releases) {
    if (!is_supported(release, ledger.reach()))
      finding.details.push_back({.message = release + " is no supported release"});
  }
  ledger.report(std::move(finding), {{RuleId::waiver_unused, {waiver.subject}}});
}

void check_waivers_used(Ledger& ledger) {
  // What could not be measured may be what a waiver is for.
  if (ledger.has_problems()) return;
  const Reach& reach = ledger.reach();
  WaiverList outlived;
  // A waiver of this very rule is used only by the findings about the others.
  for (const bool is_of_this_rule : {false, true}) {
    for (const Waiver& waiver : ledger.contract().waivers) {
      const bool has_grant = std::ranges::any_of(waiver.grants, [&](const auto& grant) {
        return grant.second > 0 && is_supported(grant.first, reach);
      });
      if ((waiver.rule == waiver_unused.name) != is_of_this_rule || ledger.waivers().is_used(waiver) ||
          has_grant || !is_in_view(waiver, ledger.contract(), reach))
        continue;
      ledger.call_needless(waiver);
      if (is_outlived(waiver, ledger, reach)) {
        outlived.push_back(&waiver);
      } else {
        report_unused(waiver, ledger);
      }
    }
  }
  if (outlived.empty()) return;
  ledger.note(
      {outlived.front()->file, outlived.front()->position.line,
       fmt::format("no supported release needs {} any more; `memcontract accept --prune` removes {}",
                   support::count_text(outlived.size(), "waiver"), outlived.size() == 1 ? "it" : "them")});
}

}  // namespace

const Rule waiver_unused = {
    .id = RuleId::waiver_unused,
    .name = "waiver-unused",
    .severity = Severity::warning,
    .summary = "A waiver covers no finding.",
    .why = "It would let the same growth return with no review.",
    .example = {.change = R"(
@@ main.c
 struct timer { int due; };
 void* timer_new(void) { return malloc(sizeof(struct timer)); }
@@ memcontract.yaml
+waivers:
+  - {rule: type-grew, subject: timer, accepted: 4 to 8, since: "1.0", reason: Timers repeat.}
)",
                .message = "the type-grew waiver for 'timer' covers nothing"},
    .advice = "Remove it with `memcontract accept --prune`, so that it cannot hide a later change.",
    .review_waivers = check_waivers_used};

}  // namespace memcontract::check::rules
