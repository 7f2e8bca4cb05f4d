// static-ram-grew. It only warns, since ordinary development adds variables all the time.
#include "checker/check/ram_details.hpp"
#include "checker/check/rules/catalogue.hpp"

namespace memcontract::check::rules {
namespace {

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
  ledger.settle(&*now, {now->bytes > was->bytes ? Outcome::grew : Outcome::held});
  if (now->bytes <= was->bytes) return;
  Finding finding =
      finding_at(ledger.at(promise->position, fmt::format("static RAM grew from {} to {} since release {}",
                                                          was->bytes, bytes_text(now->bytes), release.name)),
                 model::static_ram_subject);
  finding.about = ItemKind::static_ram;
  finding.release = release.name;
  finding.was = was->bytes;
  finding.now = now->bytes;
  finding.details = ram_details(*was, *now);
  ledger.report(std::move(finding), {{RuleId::static_ram_grew, {model::static_ram_subject}, now->bytes}});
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
