// unproved-change. A guess is never an error, so a change that could not be judged only warns. Code that
// could not be read at all, and can allocate, makes the check inconclusive.

#include "checker/check/rules/catalogue.hpp"

namespace memcontract::check::rules {
namespace {

Excess doubt_about(const compare::Unknown& change) {
  return {RuleId::unproved_change, {change.place.function}};
}

void report_doubt(const Release& release, const compare::Unknown& change, Ledger& ledger) {
  const compare::CodePlace& place = change.place;
  if (!release.both_read(place.file)) return;
  Finding finding = finding_at({place.file, place.line,
                                fmt::format("{}() {}; that may cost more than in release {}", place.function,
                                            change.change, release.name)},
                               place.function);
  finding.release = release.name;
  finding.details = {{.message = change.reason}};

  ledger.report(std::move(finding), {doubt_about(change)});
}

void report_doubts(const Release& release, Ledger& ledger) {
  // With a file that could not be read at all, the calls into it would only seem to have changed.
  if (!release.now.snapshot().problems.empty()) return;
  for (const compare::Unknown& change : release.changes.unproved) report_doubt(release, change, ledger);
  for (const compare::Unknown& change : release.changes.unread) {
    if (ledger.waiver_for(doubt_about(change), release.name) != nullptr) {
      report_doubt(release, change, ledger);
      continue;
    }
    ledger.problem(
        {change.place.file, change.place.line,
         fmt::format("{0}() can allocate and has changed since release {1}, but {2}; if it takes no more, "
                     "waive unproved-change for '{0}'",
                     change.place.function, release.name, change.reason)});
  }
}

}  // namespace

const Rule unproved_change = {
    .id = RuleId::unproved_change,
    .name = "unproved-change",
    .severity = Severity::warning,
    .waiving = Waiving::with_reason,
    .summary = "A change may cost more heap, and neither that nor the opposite could be shown.",
    .advice =
        "Read the line that it names. If it can cost an app more, undo it or run the app as a workload; if\n"
        "not, waive it. Giving the build a library's sources, or listing its allocator, can settle it for "
        "good.",
    .compare_release = report_doubts};

}  // namespace memcontract::check::rules
