// waiver-unused. An unused waiver would cover a later change that nobody decided on.
#include "checker/check/rules/catalogue.hpp"

namespace memcontract::check::rules {
namespace {

/// Whether this check looked at all that the waiver could be for.
bool is_in_view(const Waiver& waiver, const Contract& contract, const Reach& reach) {
  if (waiver.rule == contract_loosened.name && !reach.is_against_ref) return false;
  return waiver.target.empty() ? reach.targets.size() == contract.targets.size()
                               : std::ranges::count(reach.targets, waiver.target, &TargetSummary::name) != 0;
}

void report_if_unused(const Waiver& waiver, Ledger& ledger) {
  const Reach& reach = ledger.reach();
  if (ledger.waivers().is_used(waiver) || !is_in_view(waiver, ledger.contract(), reach)) return;
  Finding finding =
      finding_at({waiver.file, waiver.position.line,
                  fmt::format("the {} waiver for '{}' covers nothing", waiver.rule, waiver.subject)},
                 waiver.subject);
  finding.help = {"remove it, so that it cannot hide a later change"};
  for (const std::string& release : waiver.releases) {
    const auto has_it = [&](const TargetSummary& target) {
      return std::ranges::count(target.releases, release) != 0;
    };
    if (std::ranges::none_of(reach.targets, has_it))
      finding.details.push_back({.message = release + " is no supported release"});
  }
  ledger.report(std::move(finding), {{RuleId::waiver_unused, {waiver.subject}}});
}

void check_waivers_used(Ledger& ledger) {
  // What could not be measured may be what a waiver is for.
  if (ledger.has_problems()) return;
  // A waiver of this very rule is used only by the findings about the others.
  for (const Waiver& waiver : ledger.contract().waivers) {
    if (waiver.rule != waiver_unused.name) report_if_unused(waiver, ledger);
  }
  for (const Waiver& waiver : ledger.contract().waivers) {
    if (waiver.rule == waiver_unused.name) report_if_unused(waiver, ledger);
  }
}

}  // namespace

const Rule waiver_unused = {.id = RuleId::waiver_unused,
                            .name = "waiver-unused",
                            .severity = Severity::warning,
                            .waiving = Waiving::with_reason,
                            .summary = "A waiver covers no finding.",
                            .advice = "Remove it, so that it cannot hide a later change.",
                            .review_waivers = check_waivers_used};

}  // namespace memcontract::check::rules
