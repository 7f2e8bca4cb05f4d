// waiver-unexplained. The reason is all that a reviewer has to go by, so a pasted placeholder is pointed out.
#include "checker/check/rules/catalogue.hpp"
#include "contract/waivers_file.hpp"

namespace memcontract::check::rules {
namespace {

void check_reasons(Ledger& ledger) {
  for (const Waiver& waiver : ledger.contract().waivers) {
    if (!contract::is_placeholder(waiver.reason)) continue;
    Finding finding =
        finding_at({waiver.file, waiver.position.line,
                    fmt::format("the {} waiver for '{}' does not say why", waiver.rule, waiver.subject)},
                   waiver.subject);
    finding.help = {"replace its `reason` with why apps can bear this"};
    ledger.report(std::move(finding), {.own = {RuleId::waiver_unexplained, {waiver.subject}},
                                       .decisions = std::vector<Measure>()});
  }
}

}  // namespace

const Rule waiver_unexplained = {
    .id = RuleId::waiver_unexplained,
    .name = "waiver-unexplained",
    .severity = Severity::warning,
    .summary = "A waiver still has the placeholder for its reason.",
    .advice = "Say why apps can bear the growth, so that a reviewer can judge it.",
    .check_contract = check_reasons};

}  // namespace memcontract::check::rules
