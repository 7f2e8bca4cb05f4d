// static-ram-grew. It only warns, since ordinary development adds variables all the time.
#include "checker/check/ram_details.hpp"
#include "checker/check/rules/catalogue.hpp"

namespace memcontract::check::rules {
namespace {

/// If a heap lost all of these bytes, that is the finding, and its waiver is the decision.
void attach_to_shrunk_heap(Cover& cover, const Release& release, Bytes growth) {
  constexpr Bytes alignment_slack = 16;
  for (const contract::HeapPromise& promise : release.now.target.heaps) {
    const model::Heap* now = release.now.snapshot().find_heap(promise.name);
    const model::Heap* was = now != nullptr ? release.heap_then(*now) : nullptr;
    const Bytes loss = was != nullptr ? was->bytes - now->bytes : 0;
    if (loss <= 0 || loss <= promise.margin.of(was->bytes) || loss + alignment_slack < growth) continue;
    cover.caused_by = {RuleId::heap_shrank, promise.name};
    cover.waived_with = {*cover.caused_by};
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
  if (now->bytes <= was->bytes)
    return ledger.settle(&*now, {model::basis_of_figures(was->bytes, now->bytes)});
  ledger.settle(&*now, {Outcome::grew});
  Finding finding =
      finding_at(ledger.at(promise->position, fmt::format("static RAM grew from {} to {} since release {}",
                                                          was->bytes, bytes_text(now->bytes), release.name)),
                 model::static_ram_subject);
  finding.about = ItemKind::static_ram;
  finding.release = release.name;
  finding.was = was->bytes;
  finding.now = now->bytes;
  finding.details = ram_details(*was, *now);
  Cover cover = {
      {RuleId::static_ram_grew, {model::static_ram_subject}, {size_figure(was->bytes, now->bytes)}}};
  attach_to_shrunk_heap(cover, release, now->bytes - was->bytes);
  ledger.report(std::move(finding), cover);
}

}  // namespace

const Rule static_ram_grew = {
    .id = RuleId::static_ram_grew,
    .name = "static-ram-grew",
    .severity = Severity::warning,
    .summary = "Static RAM is larger than in a supported release.",
    .why = "Variables and heaps share the same RAM.",
    .example = {.change = R"(
@@ main.c
-char glyphs[1024];
+char glyphs[2048];
@@ memcontract.yaml
 static_ram: {}
)",
                .message = "static RAM grew from 1024 to 2048 bytes since release 1.0"},
    .advice =
        "`memcontract explain static_ram` lists it by symbol. Make constants `const`, so that they stay in\n"
        "flash, or save as much elsewhere.",
    .compare_release = compare_static_ram};

}  // namespace memcontract::check::rules
