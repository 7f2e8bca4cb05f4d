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
    .details = R"(
It is raised once for each function, and only until the next release. The usual reasons are:

- A call that can allocate or free is new, gone or changed, and its cost depends on the state that it finds.
- A new or changed call goes to a function that has no source or model.
- Another number is stored in a field that sizes or guards a request.
- A C++ container that chooses its own capacity is given a larger length.
- The two builds compute a size from different things.
- A run took more, but from a state that no tried sequence of calls reaches.
- A function starts to need what the C library takes for itself, once: the state of `rand` or `strtok`, room
  to convert floating-point numbers, a buffer for output, or the list of `atexit`.
)",
    .why =
        "A guess is never an error, and silence is never a pass. So the doubt is shown once, to a reviewer.",
    .example = {.change = R"(
@@ main.c
 size_t page_size(void);
 size_t sector_size(void);
-void* buffer_new(void) { return malloc(page_size()); }
+void* buffer_new(void) { return malloc(sector_size()); }
)",
                .message = "buffer_new() asks for sector_size() bytes, and asked for page_size(); that may "
                           "cost more than in release 1.0"},
    .advice =
        "Read the line that it names. If it can cost an app more, undo it or run the app as a workload; if\n"
        "not, waive it. Giving the build a library's sources, or listing its allocator, can settle it for\n"
        "good.",
    .compare_release = report_doubts};

}  // namespace memcontract::check::rules
