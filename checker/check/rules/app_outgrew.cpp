// app-outgrew. It settles each app whose safe heap a release recorded, by the scan that was run for it. Only
// a grant that was scanned is called enough.
#include "checker/check/advice.hpp"
#include "checker/check/block_causes.hpp"
#include "checker/check/rules/catalogue.hpp"

namespace memcontract::check::rules {
namespace {

using support::grouped_number;

struct Outgrown {
  const contract::Workload* workload;
  Bytes safe_heap;
  Bytes failed_at;
};

Finding outgrown_finding(const Release& release, const Outgrown& app, Bytes enough, const Ledger& ledger) {
  const contract::Reserve& reserve = ledger.contract().reserve;
  const Bytes grant = reserve.grant(release.name);
  Finding finding = finding_at(
      ledger.at(app.workload->position,
                fmt::format("'{}' fails on a heap of {} bytes, and ran on release {} from {} up{}",
                            app.workload->name, grouped_number(app.failed_at), release.name,
                            grouped_number(app.safe_heap),
                            grant > 0 ? fmt::format("; the grant adds only {}", grouped_number(grant)) : "")),
      app.workload->name);
  finding.about = ItemKind::app;
  finding.release = release.name;
  finding.was = app.safe_heap;
  finding.now = app.failed_at;
  const model::WorkloadRun* was = release.then.snapshot().find_workload(app.workload->name);
  const model::WorkloadRun* now = release.now.snapshot().find_workload(app.workload->name);
  if (was != nullptr && now != nullptr && was->heap.model == now->heap.model)
    finding.details = block_details(release, was->heap, now->heap);
  finding.help = {fmt::format("a grant of {} bytes is enough at every size that was sampled: {}", enough,
                              grant_lines(reserve, release.name, enough))};
  return finding;
}

void report_outgrown(const Release& release, const std::vector<Outgrown>& apps, Bytes enough,
                     Ledger& ledger) {
  const Bytes lacking = enough - ledger.contract().reserve.grant(release.name);
  const Measure for_all =
      with_need_of_apps({RuleId::app_outgrew, {std::string(contract::all_apps)}}, lacking);
  std::vector<std::shared_ptr<const Cause>> causes;
  causes.reserve(apps.size());
  for (const Outgrown& app : apps) causes.push_back(cause_of_app_growth(release, ledger, app.workload->name));
  // A release has one grant. So where a cause is known for one app, its decision is that for all of them.
  const auto known = std::ranges::find_if(causes, [](const auto& cause) { return cause != nullptr; });
  std::shared_ptr<const Cause> cause = known != causes.end() ? *known : nullptr;
  const Measure decision = cause ? with_need_of_apps(*cause->decision, lacking) : for_all;
  if (!cause && apps.size() > 1) {
    cause = std::make_shared<const Cause>(
        Cause{.kind = CauseKind::apps,
              .key = "outgrown apps",
              .subject = std::string(contract::all_apps),
              .remark = ledger.at(apps.front().workload->position,
                                  fmt::format("{} apps fail on heaps on which they ran in release {}",
                                              apps.size(), release.name))});
  }
  for (const Outgrown& app : apps) {
    Finding finding = outgrown_finding(release, app, enough, ledger);
    finding.cause = cause;
    Measure own = for_all;
    own.subjects.insert(own.subjects.begin(), app.workload->name);
    ledger.report(std::move(finding), ledger.cover_through(own, decision, release.name));
  }
}

void compare_fits(const Release& release, Ledger& ledger) {
  const auto scan = release.now.input.scans.find(release.name);
  std::vector<Outgrown> outgrown;
  std::size_t sizes = 0;
  for (const contract::Workload* workload : release.now.workloads()) {
    const AppScan* app = release.scan_of(*workload);
    const model::Fit* fit = release.then.snapshot().find_fit(workload->name);
    if (app == nullptr || fit == nullptr) continue;
    sizes += app->sizes;
    ledger.settle(workload, app->failed_at ? Judgement{Outcome::grew} : Judgement{Basis::tried});
    if (app->failed_at) outgrown.push_back({workload, fit->safe_heap, *app->failed_at});
  }
  if (sizes > 0) {
    ledger.note({.message = fmt::format("`fit` is a sample and no proof: it tried {} against release {}",
                                        support::count_text(sizes, "heap size"), release.name)});
  }
  if (!outgrown.empty()) report_outgrown(release, outgrown, scan->second.enough_grant, ledger);
}

}  // namespace

const Rule app_outgrew = {
    .id = RuleId::app_outgrew,
    .name = "app-outgrew",
    .severity = Severity::error,
    .summary =
        "An app fails on a heap on which it ran in a supported release, with that release's grant added.",
    .why = "This is the failure itself: the app ran on the release, and runs out of memory now.",
    .example =
        {.change = R"(
@@ engine.c
 #define DUK_COMPILING_DUKTAPE
 #include <duk_config.h>
+#undef DUK_USE_HOBJECT_HASH_PROP_LIMIT
+#define DUK_USE_HOBJECT_HASH_PROP_LIMIT 4
 #include <duktape.c>
@@ memcontract.yaml
 platforms: [duktape]
 workloads: {clock: {files: clock.js, fit: true}}
@@ clock.js
 var now = {hour: 7, minute: 30, second: 0, zone: 1};
)",
         .message =
             "'clock/clock.js' fails on a heap of 69,504 bytes, and ran on release 1.0 from 68,120 up"},
    .advice =
        "Run the app at the size that the finding names to see it fail. Remove the growth, or give the apps\n"
        "of that release the grant that the finding gives, with which they all ran at every size that was\n"
        "sampled.",
    .compare_release = compare_fits};

}  // namespace memcontract::check::rules
