// static-ram-grew. It only warns, since ordinary development adds variables all the time.
#include "checker/check/ram_details.hpp"
#include "checker/check/rules/catalogue.hpp"

namespace memcontract::check::rules {
namespace {

/// A baseline without regions did not count what is loaded straight into RAM.
model::StaticRam counted_alike(model::StaticRam now, const model::StaticRam& was) {
  if (!was.regions.empty()) return now;
  for (const model::RamSection& section : now.sections) now.bytes -= section.in_place ? section.size : 0;
  std::erase_if(now.sections, [](const model::RamSection& section) { return section.in_place; });
  return now;
}

/// If a heap lost all of these bytes, that is the finding, and its waiver is the decision.
void attach_to_shrunk_heap(Finding& finding, Cover& cover, const Release& release, const Ledger& ledger) {
  for (const model::Heap& heap : release.now.snapshot().heaps) {
    const model::Heap* was = release.heap_then(heap);
    const std::shared_ptr<const Cause> cause = ledger.cause_behind(RuleId::heap_shrank, heap.name);
    constexpr Bytes alignment_slack = 16;
    if (!cause || was == nullptr || was->bytes - heap.bytes + alignment_slack < finding.growth()) continue;
    finding.cause = cause;
    cover.inherited = ledger.waivers_behind(RuleId::heap_shrank, heap.name, release.name);
    if (finding.cause->decision) cover.decisions = std::vector{*finding.cause->decision};
    return;
  }
}

void compare_static_ram(const Release& release, Ledger& ledger) {
  const std::optional<model::StaticRam>& was = release.then.snapshot().static_ram;
  const std::optional<model::StaticRam>& now = release.now.snapshot().static_ram;
  const std::optional<contract::RamPromise>& promise = release.now.target.static_ram;
  if (!now || !promise) return;
  if (!was) {
    ledger.note({.message = fmt::format("not covered, because release {} did not measure it: static RAM",
                                        release.name)});
    return ledger.settle(&*now, Release::never_measured());
  }
  const model::StaticRam counted = counted_alike(*now, *was);
  if (counted.bytes <= was->bytes)
    return ledger.settle(&*now, {model::basis_of_figures(was->bytes, counted.bytes)});
  ledger.settle(&*now, {Outcome::grew});
  Finding finding = finding_at(
      ledger.at(promise->position, fmt::format("static RAM grew from {} to {} since release {}", was->bytes,
                                               bytes_text(counted.bytes), release.name)),
      model::static_ram_subject);
  finding.about = ItemKind::static_ram;
  finding.release = release.name;
  finding.was = was->bytes;
  finding.now = counted.bytes;
  finding.details = ram_details(*was, counted);
  Cover cover = {{RuleId::static_ram_grew, {model::static_ram_subject}, counted.bytes}};
  attach_to_shrunk_heap(finding, cover, release, ledger);
  ledger.report(std::move(finding), cover);
}

}  // namespace

const Rule static_ram_grew = {
    .id = RuleId::static_ram_grew,
    .name = "static-ram-grew",
    .severity = Severity::warning,
    .waiving = Waiving::with_ceiling,
    .summary = "Static RAM is larger than in a supported release.",
    .advice = "Static RAM leaves less for the heap. `memcontract explain static_ram` lists it by symbol.",
    .compare_release = compare_static_ram};

}  // namespace memcontract::check::rules
