// heap-changed. It reports the moves that are sure; the others are unproved changes.
#include "checker/check/rules/catalogue.hpp"

namespace memcontract::check::rules {
namespace {

void report_moves(const Release& release, Ledger& ledger) {
  for (const compare::HeapMove& move : release.changes.moves) {
    const compare::CodePlace& place = move.place;
    if (!release.both_read(place.file)) continue;
    Finding finding =
        finding_at({place.file, place.line,
                    fmt::format("{}() {} in release {}", place.function, move.change, release.name)},
                   place.function);
    finding.about = ItemKind::site;
    finding.release = release.name;
    finding.details = {{.message = "apps that just fitted that memory now have less of it"}};
    Measure measure = {RuleId::heap_changed, {place.function}};
    for (const compare::HeapMove& each : release.changes.moves) {
      if (each.place.function == place.function)
        measure.figures.emplace_back(mark_figure("move", each.change)).is_of_sibling = &each != &move;
    }
    ledger.report(std::move(finding), {measure});
  }
}

}  // namespace

const Rule heap_changed = {
    .id = RuleId::heap_changed,
    .name = "heap-changed",
    .severity = Severity::error,
    .summary = "A request moved to another heap, or asks for scarcer memory.",
    .advice =
        "The request is no larger, but the memory that it now takes was not paying for it. Move it back, or\n"
        "accept it if that memory has room that no app counts on.",
    .compare_release = report_moves};

}  // namespace memcontract::check::rules
