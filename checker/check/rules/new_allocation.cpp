// new-allocation. It only warns, since new features must be able to allocate.
#include <set>

#include "checker/check/code_changes.hpp"
#include "checker/check/new_site.hpp"
#include "checker/check/rules/catalogue.hpp"
#include "checker/check/site_growth.hpp"
#include "checker/diff/price.hpp"

namespace memcontract::check::rules {
namespace {

void report_new_sites(const Release& release, Ledger& ledger) {
  const auto is_reworked = [&](const Type* type) { return release.is_reworked(nullptr, type); };
  // One line can reach several allocators.
  std::set<compare::CodePlace> lines;
  for (const Allocation& site : release.changes.new_sites) {
    if (left_out(release, site) || std::ranges::any_of(release.now.types_called(site.type), is_reworked) ||
        !lines.insert(place_of(site)).second)
      continue;
    const std::shared_ptr<const Cause> cause = new_site_cause(release, site);
    Finding finding = finding_at(cause->remark, site.function);
    finding.about = ItemKind::site;
    finding.release = release.name;
    finding.cause = cause;
    finding.states_cause = true;
    if (site.known) {
      finding.now = site.fixed + site.per_item;
      finding.cost_now = diff::Price::of(site, release.now.heap_of(site)).cost(1);
    }
    ledger.report(std::move(finding), {.own = *cause->decision, .waived_with = apis_above(release, site)});
  }
}

}  // namespace

const Rule new_allocation = {
    .id = RuleId::new_allocation,
    .name = "new-allocation",
    .severity = Severity::warning,
    .summary = "A function allocates something that it did not in a release.",
    .why = "Old apps pay for it if something that they already call leads there.",
    .example = {.change = R"(
@@ main.c
 void* timer_new(void) { return malloc(8); }
+void* alarm_new(void) { return malloc(24); }
)",
                .message = "alarm_new() asks for 24 bytes, which it did not in release 1.0"},
    .advice =
        "That is fine in a new API. If an old API reaches it, old apps pay: list that API under `apis`.",
    .compare_release = report_new_sites};

}  // namespace memcontract::check::rules
