// Real apps: workload-grew, their budgets, the reserve, and estimates from field traces.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "checker/check/rules.hpp"
#include "checker/heap/difference.hpp"

namespace memcontract::check {
namespace {

const model::WorkloadRun* find_run(const model::Snapshot& snapshot, const std::string& name) {
  const auto found = std::ranges::find(snapshot.workloads, name, &model::WorkloadRun::name);
  return found == snapshot.workloads.end() ? nullptr : &*found;
}

Finding workload_finding(const char* rule, const contract::Workload& workload, const Ledger& ledger) {
  const Remark place = ledger.at(workload.position, "");
  return {.rule = rule, .subject = workload.name, .file = place.file, .line = place.line};
}

std::vector<Remark> peak_details(const model::HeapSummary& was, const model::HeapSummary& now) {
  if (was.model != now.model)
    return {{.message = "the heap model changed, so the live peak is compared as requested"}};
  const std::vector<heap::PeakPart> parts = heap::explain_peak(was, now);
  const std::size_t most = parts.size() > 7 ? 6 : 7;
  std::vector<Remark> details;
  Bytes rest = now.live_peak - was.live_peak;
  for (const heap::PeakPart& part : std::span(parts).first(std::min(most, parts.size()))) {
    details.push_back({.message = heap::part_text(part)});
    rest -= part.bytes;
  }
  if (parts.size() > most)
    details.push_back({.message = fmt::format("{} smaller changes = {}", parts.size() - most,
                                              support::signed_number(rest))});
  return details;
}

/// A release has one grant, so the lines to paste are those for its neediest app.
std::string grant_help(const contract::Reserve& reserve, const std::string& release, Bytes own,
                       Bytes for_all) {
  const Bytes grant = std::max(own, for_all);
  return fmt::format(
      "a grant of {} bytes would do{}: `reserve: {{total: {}, grants: {{{:?}: {}}}}}`, with "
      "MEMCONTRACT_GRANT() added to the heap of apps built for that release",
      own, grant > own ? fmt::format(", and {} for every app", grant) : "", std::max(reserve.total, grant),
      release, grant);
}

/// The live peaks of two runs, in terms that can be compared.
std::pair<Bytes, Bytes> live_peaks(const model::WorkloadRun& was, const model::WorkloadRun& now) {
  if (was.heap.model != now.heap.model) return {was.requested_peak, now.requested_peak};
  return {was.heap.live_peak, now.heap.live_peak};
}

Bytes largest_growth(const model::Snapshot& then, const model::Snapshot& today) {
  Bytes largest = 0;
  for (const model::WorkloadRun& now : today.workloads) {
    const model::WorkloadRun* was = find_run(then, now.name);
    if (was == nullptr || !was->heap.complete || !now.heap.complete) continue;
    const auto [live_was, live_now] = live_peaks(*was, now);
    largest = std::max({largest, live_now - live_was, now.heap.high_water - was->heap.high_water});
  }
  return largest;
}

void compare_workload(const contract::Workload& workload, const model::WorkloadRun& then,
                      const model::WorkloadRun& today, const Release& release, Ledger& ledger) {
  const model::HeapSummary& was = then.heap;
  const model::HeapSummary& now = today.heap;
  const auto grew = [](const diff::TypePair& pair) { return pair.now->size > pair.was->size; };
  if (!today.build_id.empty() && today.build_id == then.build_id &&
      std::ranges::any_of(release.types.pairs(), grew)) {
    Remark stale = ledger.at(
        workload.position,
        fmt::format("workload '{}' was measured on the very program of release {}, though types grew since",
                    workload.name, release.name));
    // A command may run a program that those types are no part of.
    if (workload.run.empty()) return ledger.problem(std::move(stale));
    ledger.note(std::move(stale));
  }
  const auto [live_was, live_now] = live_peaks(then, today);
  const Bytes live_growth = live_now - live_was;
  const Bytes high_growth = now.high_water - was.high_water;
  const bool live_over = live_growth > workload.live_peak.of(live_was);
  const bool high_over = high_growth > workload.high_water.of(was.high_water);
  // A full heap caps both figures, so they would look unchanged.
  const bool starved = now.failed_requests > was.failed_requests;
  if (!live_over && !high_over && !starved) return;

  Finding finding = workload_finding("workload-grew", workload, ledger);
  finding.release = release.name;
  finding.was = live_over ? live_was : was.high_water;
  finding.now = live_over ? live_now : now.high_water;
  finding.message = fmt::format(
      "'{}' needs more heap than on release {}: live peak {} -> {} bytes ({}), high water {} -> {} ({})",
      workload.name, release.name, support::grouped_number(live_was), support::grouped_number(live_now),
      support::signed_number(live_growth), support::grouped_number(was.high_water),
      support::grouped_number(now.high_water), support::signed_number(high_growth));
  finding.details = peak_details(was, now);
  const contract::Reserve& reserve = ledger.contract().reserve;
  const Bytes grant = reserve.grant(release.name);
  if (starved) {
    finding.details.push_back({.message = fmt::format("{} of its requests failed, and {} did then",
                                                      now.failed_requests, was.failed_requests)});
    finding.help = {"run it on a larger heap, to learn what it needs"};
  } else if ((!live_over || live_growth <= grant) && (!high_over || high_growth <= grant)) {
    finding.message +=
        fmt::format(", which that release's grant of {} covers", support::grouped_number(grant));
    return ledger.allow(std::move(finding));
  } else {
    if (grant > 0)
      finding.details.push_back(ledger.at(reserve.grants.at(release.name).position,
                                          fmt::format("the grant is only {} bytes", grant)));
    finding.help = {grant_help(reserve, release.name, std::max(live_growth, high_growth),
                               largest_growth(release.types.was(), release.types.now()))};
  }
  const Bytes ceiling = std::max(*finding.now, high_over ? now.high_water : 0);
  ledger.report(std::move(finding), {{workload.name}, ceiling});
}

AppSummary check_workload(const contract::Workload& workload, const model::WorkloadRun& run,
                          const Releases& releases, Ledger& ledger) {
  AppSummary summary = {workload.name, workload.budget, run.heap};
  if (!run.heap.complete) {
    ledger.problem(
        ledger.at(workload.position, fmt::format("workload '{}' was not measured in full: {}", workload.name,
                                                 fmt::join(run.heap.problems, "; "))));
    return summary;
  }
  if (const Bytes need = std::max(run.heap.high_water, run.heap.live_peak);
      workload.budget && need > *workload.budget) {
    Finding finding = workload_finding("over-budget", workload, ledger);
    finding.was = workload.budget;
    finding.now = need;
    finding.message = fmt::format(
        "'{}' takes {} bytes of heap, {} over its budget of {}", workload.name, support::grouped_number(need),
        support::grouped_number(need - *workload.budget), support::grouped_number(*workload.budget));
    ledger.report(std::move(finding), {{workload.name}, need});
  }
  for (const Release& release : releases) {
    const model::WorkloadRun* was = find_run(release.then.snapshot(), workload.name);
    if (was == nullptr || !was->heap.complete) {
      ledger.note({.message = fmt::format("not covered, because release {} did not measure it: workload '{}'",
                                          release.name, workload.name)});
      continue;
    }
    summary.releases.push_back({release.name, ledger.contract().reserve.grant(release.name), was->heap});
    compare_workload(workload, *was, run, release, ledger);
  }
  return summary;
}

void check_workloads_kept(const Release& release, const std::string& target, Ledger& ledger) {
  for (const model::WorkloadRun& run : release.then.snapshot().workloads) {
    const auto is_it = [&](const contract::Workload& workload) {
      return workload.name == run.name && workload.is_of(target);
    };
    // check_limits_kept() speaks for one that had a budget.
    if (std::ranges::any_of(ledger.contract().workloads, is_it) ||
        find_limit(release.limits, "workload", run.name) != nullptr)
      continue;
    ledger.report({.rule = "budget-raised",
                   .subject = run.name,
                   .release = release.name,
                   .was = run.heap.high_water,
                   .file = ledger.at({}, "").file,
                   .message = fmt::format("'{}' is no longer under `workloads`, as it was in release {}",
                                          run.name, release.name),
                   .help = {"put it back, so that its heap use stays checked"}},
                  {{run.name}, run.heap.high_water});
  }
}

void tell_prediction(const replay::Prediction& app, const std::string& release, Bytes largest_shortfall,
                     Ledger& ledger) {
  if (!app.problems.empty())
    return ledger.note(
        {app.trace, 0, "no estimate, because the trace cannot be replayed: " + app.problems.front()});
  const contract::Reserve& reserve = ledger.contract().reserve;
  if (app.shortfall <= reserve.grant(release)) return;
  Finding finding = {.rule = "predicted-growth",
                     .subject = std::filesystem::path(app.trace).stem(),
                     .release = release,
                     .was = app.need_was,
                     .now = app.need_now,
                     .file = app.trace};
  finding.message = fmt::format(
      "by an estimate, '{}' would need {} bytes of heap, and needed {} on release {}{}", finding.subject,
      support::grouped_number(app.need_now), support::grouped_number(app.need_was), release,
      app.now.size == 0 ? "" : "; it has " + support::grouped_number(app.now.size));
  for (const replay::PredictedCause& cause :
       std::span(app.causes).first(std::min<std::size_t>(3, app.causes.size())))
    finding.details.push_back({.message = replay::cause_text(cause)});
  finding.details.push_back(
      {.message = fmt::format("{:.0f}% of its peak has no known type or site", app.unattributed * 100)});
  finding.help = {grant_help(reserve, release, app.shortfall, largest_shortfall)};
  const Claim claim = {{finding.subject}, app.need_now};
  ledger.report(std::move(finding), claim);
}

}  // namespace

std::vector<AppSummary> check_workloads(const TargetInput& input, const Releases& releases, Ledger& ledger) {
  std::vector<AppSummary> apps;
  std::size_t skipped = 0;
  for (const contract::Workload& workload : ledger.contract().workloads) {
    if (!workload.is_of(input.target->name)) continue;
    if (const model::WorkloadRun* run = find_run(input.snapshot, workload.name)) {
      apps.push_back(check_workload(workload, *run, releases, ledger));
    } else {
      ledger.excuse_waivers_of(workload.name);
      ++skipped;
    }
  }
  if (skipped > 0)
    ledger.note(
        {.message = fmt::format("not covered, because they were skipped: {} of the workloads", skipped)});
  for (const Release& release : releases) check_workloads_kept(release, input.target->name, ledger);
  for (const auto& [release, predictions] : input.predictions) {
    for (const replay::Prediction& app : predictions)
      tell_prediction(app, release, predictions.front().shortfall, ledger);
    const auto worst = std::ranges::max_element(predictions, {}, &replay::Prediction::unattributed);
    ledger.note({.message = fmt::format("estimated from {} of release {}'s field traces; up to {:.0f}% of a "
                                        "peak has no known type or site",
                                        predictions.size(), release, worst->unattributed * 100)});
  }
  return apps;
}

void check_reserve(Ledger& ledger) {
  const contract::Contract& contract = ledger.contract();
  for (const auto& [release, grant] : contract.reserve.grants) {
    if (grant.bytes <= contract.reserve.total || contract.retired.contains(release)) continue;
    const Remark place = ledger.at(grant.position, "");
    ledger.report(
        {.rule = "reserve-exceeded",
         .subject = release,
         .was = contract.reserve.total,
         .now = grant.bytes,
         .file = place.file,
         .line = place.line,
         .message = fmt::format("the grant of {} bytes to release {} does not fit the reserve of {}",
                                grant.bytes, release, contract.reserve.total)},
        {{release}, grant.bytes});
  }
}

}  // namespace memcontract::check
