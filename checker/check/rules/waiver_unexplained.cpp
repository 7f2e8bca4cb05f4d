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
    .why = "The reason is what a reviewer approves.",
    .example = {.change = R"(
@@ main.c
 struct timer {
   int due;
+  int period;
 };
 void* timer_new(void) { return malloc(sizeof(struct timer)); }
@@ memcontract.yaml
+waivers:
+  - {rule: type-grew, subject: timer, accepted: 4 to 8, since: "1.0", reason: Say why here.}
)",
                .message = "the type-grew waiver for 'timer' does not say why"},
    .advice = "Say why apps can bear the growth, so that a reviewer can judge it.",
    .check_contract = check_reasons};

}  // namespace memcontract::check::rules
