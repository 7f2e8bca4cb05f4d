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
    .details = R"(
A site may go to another allocator, name another heap object, gain a capability such as `MALLOC_CAP_DMA`, or
lose a plentiful one such as `MALLOC_CAP_SPIRAM`. Two allocators share a heap if they have the same `from`,
or one calls the other. If that is unknown, or the flags are not constant, the change is unproved.
)",
    .why = "The other heap was sized without this request.",
    .example = {.change = R"(
@@ main.c
 enum { MALLOC_CAP_8BIT = 4, MALLOC_CAP_DMA = 8 };
 void* heap_caps_malloc(size_t size, uint32_t caps);
-void* buffer_new(void) { return heap_caps_malloc(512, MALLOC_CAP_8BIT); }
+void* buffer_new(void) { return heap_caps_malloc(512, MALLOC_CAP_DMA); }
)",
                .message = "buffer_new() asks heap_caps_malloc() for scarcer memory: its flags are 0x8, and "
                           "were 0x4 in release 1.0"},
    .advice =
        "The request is no larger, but the memory that it now takes was not paying for it. Move it back, or\n"
        "accept it if that memory has room that no app counts on.",
    .compare_release = report_moves};

}  // namespace memcontract::check::rules
