// unproved-change. A guess is never an error, so a change that could not be judged only warns. Code that
// could not be read at all, and can allocate, makes the check inconclusive.

#include "checker/check/rules/catalogue.hpp"
#include "checker/check/told_findings.hpp"

namespace memcontract::check::rules {
namespace {

/// A review is of one version of the function, and of what it was seen to do there.
Measure doubt_about(const compare::Unknown& change) {
  support::Hasher reviewed = support::Hasher().add(change.code);
  for (const compare::Effect& effect : change.effects) reviewed.add(effect.label).add(effect.amount);
  return {RuleId::unproved_change, {change.place.function}, {digest_figure("code", reviewed.digest())}};
}

void report_doubt(const Release& release, const compare::Unknown& change, Ledger& ledger) {
  if (release.both_read(change.place.file))
    ledger.report(doubt_finding(release, change), {doubt_about(change)});
}

void report_doubts(const Release& release, Ledger& ledger) {
  // With a file that could not be read at all, the calls into it would only seem to have changed.
  if (!release.now.snapshot().problems.empty()) return;
  for (const compare::Unknown& change : release.changes.unproved) report_doubt(release, change, ledger);
  for (const compare::Unknown& change : release.changes.unread) {
    if (ledger.waivers().is_superseded(release.name) ||
        ledger.waiver_for(doubt_about(change), release.name) != nullptr) {
      report_doubt(release, change, ledger);
      continue;
    }
    ledger.problem(
        {change.place.file, change.place.line,
         fmt::format("{}() can allocate and has changed since release {}, but {}; if it takes no more, "
                     "waive unproved-change with `memcontract accept`",
                     change.place.function, release.name, change.reason)},
        doubt_about(change), release.name);
  }
}

}  // namespace

const Rule unproved_change = {
    .id = RuleId::unproved_change,
    .name = "unproved-change",
    .severity = Severity::warning,
    .summary = "A change may cost more heap, and neither that nor the opposite could be shown.",
    .advice =
        "Read the line that it names. If it can cost an app more, undo it or run the app as a workload; if\n"
        "not, waive it. Giving the build a library's sources, or listing its allocator, can settle it for "
        "good.",
    .compare_release = report_doubts};

}  // namespace memcontract::check::rules
