// workload-grew. It settles every app that app-outgrew did not scan. An app whose growth is mostly that of
// one grown type or site shares that cause. The others of a release share one cause too, since the release
// has one grant.
#include "checker/check/advice.hpp"
#include "checker/check/block_causes.hpp"
#include "checker/check/rules/catalogue.hpp"

namespace memcontract::check::rules {
namespace {

using model::HeapSummary;
using model::WorkloadRun;
using support::grouped_number;
using support::signed_number;

/// One app on a release and on this build. Both runs are complete.
struct AppRuns {
  const contract::Workload* workload;
  const WorkloadRun* was;
  const WorkloadRun* now;

  [[nodiscard]] bool is_priced_alike() const { return was->heap.model == now->heap.model; }
  [[nodiscard]] Bytes live(const WorkloadRun* run) const {
    return is_priced_alike() ? run->heap.live_peak : run->requested_peak;
  }
  [[nodiscard]] Bytes live_growth() const { return live(now) - live(was); }
  [[nodiscard]] Bytes high_growth() const { return now->heap.high_water - was->heap.high_water; }
  [[nodiscard]] Bytes growth() const { return std::max(live_growth(), high_growth()); }
  [[nodiscard]] bool is_live_over() const { return live_growth() > workload->live_peak.of(live(was)); }
  [[nodiscard]] bool is_high_over() const {
    return high_growth() > workload->high_water.of(was->heap.high_water);
  }
  /// A full heap caps both figures, so they would look unchanged.
  [[nodiscard]] bool is_starved() const { return now->heap.failed_requests > was->heap.failed_requests; }
  [[nodiscard]] bool grew() const { return is_live_over() || is_high_over() || is_starved(); }
  /// The growth of the figures that are past their margins.
  [[nodiscard]] Bytes need() const {
    return std::max(is_live_over() ? live_growth() : 0, is_high_over() ? high_growth() : 0);
  }
};

std::vector<Remark> peak_details(const Release& release, const AppRuns& app) {
  if (!app.is_priced_alike())
    return {{.message = "the heap model changed, so the live peak is compared as requested"}};
  return block_details(release, app.was->heap, app.now->heap);
}

class AppJudge {
 public:
  AppJudge(const Release& release, Ledger& ledger)
      : release_(release),
        ledger_(ledger),
        reserve_(ledger.contract().reserve),
        grant_(reserve_.grant(release.name)) {}

  void judge_all() {
    for (const contract::Workload* workload : release_.now.workloads())
      ledger_.settle(workload, gather(*workload));
    for (const AppRuns& app : apps_) largest_growth_ = std::max(largest_growth_, app.growth());
    std::vector<const AppRuns*> unexplained;
    for (const AppRuns& app : apps_) {
      if (!app.grew()) continue;
      if (app.is_starved()) {
        report_starved(app);
      } else if (app.need() <= grant_) {
        allow_granted(app);
      } else if (const auto cause = known_cause(app)) {
        report(app, cause, *cause->decision);
      } else {
        unexplained.push_back(&app);
      }
    }
    report_unexplained(unexplained);
    for (const WorkloadRun& run : release_.then.snapshot().workloads) {
      if (std::ranges::count(release_.now.workloads(), run.name, &contract::Workload::name) == 0)
        ledger_.settle(&run, {Outcome::not_covered, "it is no longer under `workloads`"});
    }
  }

 private:
  /// Keeps an app that can be compared, and gives its outcome if it turns out not to have grown.
  Judgement gather(const contract::Workload& workload) {
    const WorkloadRun* now = release_.now.snapshot().find_workload(workload.name);
    const WorkloadRun* was = release_.then.snapshot().find_workload(workload.name);
    // Whether an app runs says more than how much it takes of a roomy heap.
    if (release_.scan_of(workload) != nullptr) return {Basis::tried};
    if (!release_.now.has_run(workload)) return {Outcome::not_covered, "it was skipped"};
    if (now != nullptr && !now->heap.complete) return {Outcome::unproved, "it was not measured in full"};
    if (now == nullptr && release_.now.input.fit_failures.contains(workload.name))
      return {Outcome::unproved, "the heap that it needs was not found"};
    if (now == nullptr || was == nullptr || !was->heap.complete) {
      ledger_.note(
          {.message = fmt::format("not covered, because release {} did not measure it: workload '{}'",
                                  release_.name, workload.name)});
      return Release::never_measured();
    }
    const auto grew = [](const TypePair& pair) { return pair.now->size > pair.was->size; };
    if (!workload.is_on_machine() && !now->build_id.empty() && now->build_id == was->build_id &&
        std::ranges::any_of(release_.types.pairs(), grew)) {
      Remark stale = ledger_.at(
          workload.position,
          fmt::format("workload '{}' was measured on the very program of release {}, though types grew since",
                      workload.name, release_.name));
      // A command may run a program that those types are no part of.
      if (workload.run.empty()) {
        ledger_.problem(std::move(stale));
        return {Outcome::unproved, "its trace is of the release's own program"};
      }
      ledger_.note(std::move(stale));
    }
    apps_.push_back({&workload, was, now});
    return {Basis::tried};
  }

  [[nodiscard]] std::shared_ptr<const Cause> known_cause(const AppRuns& app) const {
    return cause_of_app_growth(release_, ledger_, app.workload->name);
  }

  [[nodiscard]] Finding finding_for(const AppRuns& app) const {
    const HeapSummary& was = app.was->heap;
    const HeapSummary& now = app.now->heap;
    const std::string message = fmt::format(
        "'{}' needs more heap than on release {}: live peak {} -> {} bytes ({}), high water {} -> {} ({})",
        app.workload->name, release_.name, grouped_number(app.live(app.was)),
        grouped_number(app.live(app.now)), signed_number(app.live_growth()), grouped_number(was.high_water),
        grouped_number(now.high_water), signed_number(app.high_growth()));
    Finding finding = finding_at(ledger_.at(app.workload->position, message), app.workload->name);
    finding.about = ItemKind::app;
    finding.release = release_.name;
    finding.was = app.is_live_over() ? app.live(app.was) : was.high_water;
    finding.now = app.is_live_over() ? app.live(app.now) : now.high_water;
    finding.details = peak_details(release_, app);
    return finding;
  }

  static Measure own_measure(const AppRuns& app, const Finding& finding) {
    return {RuleId::workload_grew,
            {finding.subject},
            {size_figure(finding.was,
                         std::max(*finding.now, app.is_high_over() ? app.now->heap.high_water : 0))}};
  }

  void report_starved(const AppRuns& app) {
    Finding finding = finding_for(app);
    finding.details.push_back(
        {.message = fmt::format("{} of its requests failed, and {} did then", app.now->heap.failed_requests,
                                app.was->heap.failed_requests)});
    finding.steps = {"run it on a larger heap, to learn what it needs"};
    finding.endangers_app = true;
    const Measure own = own_measure(app, finding);
    ledger_.report(std::move(finding), {own});
    ledger_.settle(app.workload, {Outcome::grew});
  }

  void allow_granted(const AppRuns& app) {
    Finding finding = finding_for(app);
    finding.message += fmt::format(", which is within that release's grant of {}", grouped_number(grant_));
    finding.cause = known_cause(app);
    ledger_.allow(RuleId::workload_grew, std::move(finding));
  }

  /// What is proposed leaves room for the growth of other apps within their margins too.
  void report(const AppRuns& app, const std::shared_ptr<const Cause>& cause, const Measure& decision) {
    Finding finding = finding_for(app);
    finding.cause = cause;
    if (grant_ > 0) {
      finding.details.push_back(ledger_.at(reserve_.grants.at(release_.name).position,
                                           fmt::format("the grant is only {} bytes", grant_)));
    }
    finding.help = {grant_help(reserve_, release_.name, app.growth(), largest_growth_)};
    Cover cover = ledger_.cover_through(own_measure(app, finding),
                                        with_need_of_apps(decision, app.need() - grant_), release_.name);
    if (cover.inherited.empty()) cover.decisions = {with_need_of_apps(decision, largest_growth_ - grant_)};
    ledger_.report(std::move(finding), cover);
    ledger_.settle(app.workload, {Outcome::grew});
  }

  void report_unexplained(const std::vector<const AppRuns*>& apps) {
    std::shared_ptr<const Cause> cause;
    if (apps.size() > 1) {
      const AppRuns& neediest = *std::ranges::max(apps, {}, &AppRuns::growth);
      const std::string message = fmt::format("{} apps need more heap than on release {}, by up to {} bytes",
                                              apps.size(), release_.name, grouped_number(neediest.growth()));
      Cause shared = {.kind = CauseKind::apps,
                      .key = "apps",
                      .subject = std::string(contract::all_apps),
                      .remark = ledger_.at(neediest.workload->position, message),
                      .details = peak_details(release_, neediest)};
      for (Remark& detail : shared.details)
        detail.message = fmt::format("in '{}', {}", neediest.workload->name, detail.message);
      cause = std::make_shared<const Cause>(std::move(shared));
    }
    for (const AppRuns* app : apps)
      report(*app, cause, {RuleId::workload_grew, {std::string(contract::all_apps)}});
  }

  const Release& release_;
  Ledger& ledger_;
  const contract::Reserve& reserve_;
  Bytes grant_;
  std::vector<AppRuns> apps_;
  Bytes largest_growth_ = 0;
};

void compare_apps(const Release& release, Ledger& ledger) {
  AppJudge(release, ledger).judge_all();
}

}  // namespace

const Rule workload_grew = {
    .id = RuleId::workload_grew,
    .name = "workload-grew",
    .severity = Severity::error,
    .summary = "An app needs more heap than on a supported release.",
    .details = R"(
It has more failed requests, or its live peak or high water rose past its margin and grant. The live peak
moves by exactly what a change costs. High water also shows fragmentation, and one unrelated string can move
it by hundreds of bytes. With `fit`, `app-outgrew` takes this rule's place.
)",
    .why = "An app that had little room to spare will run out of memory.",
    .example = {.change = R"(
@@ engine.c
 #define DUK_COMPILING_DUKTAPE
 #include <duk_config.h>
+#undef DUK_USE_HOBJECT_HASH_PROP_LIMIT
+#define DUK_USE_HOBJECT_HASH_PROP_LIMIT 4
 #include <duktape.c>
@@ memcontract.yaml
 platforms: [duktape]
 workloads: {clock: {files: clock.js}}
@@ clock.js
 var now = {hour: 7, minute: 30, second: 0, zone: 1};
)",
                .message = "'clock/clock.js' needs more heap than on release 1.0: live peak 68,114 -> 69,556 "
                           "bytes (+1,442), high water 68,114 -> 69,556 (+1,442)"},
    .advice =
        "Remove the growth, or give apps of that release a grant from the `reserve`; the finding says how\n"
        "much.",
    .compare_release = compare_apps};

}  // namespace memcontract::check::rules
