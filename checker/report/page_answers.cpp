#include "checker/report/page_answers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checker/heap/shares.hpp"
#include "checker/report/messages.hpp"
#include "checker/report/text.hpp"
#include "checker/report/words.hpp"

namespace memcontract::report {
namespace {

std::string merge_advice(const check::CheckResult& result) {
  if (result.verdict == check::Verdict::fail) return "Do not merge";
  if (result.verdict == check::Verdict::inconclusive) return "Do not merge yet";
  if (result.new_waivers.empty()) return "This may merge";
  return "This may merge once you approve " + grouped_count(result.new_waivers.size(), "new waiver");
}

/// The innermost one, or nothing.
std::string scenario_at_peak(const heap::HeapReport& report) {
  std::vector<std::string> open;
  for (const heap::ScenarioMark& mark : report.marks) {
    if (mark.at.event >= report.peak_at.event) break;
    if (mark.begins) {
      open.push_back(mark.name);
    } else if (!open.empty()) {
      open.pop_back();
    }
  }
  return open.empty() ? "" : open.back();
}

std::string peak_moment_text(const heap::HeapReport& report) {
  constexpr double nanoseconds_in_a_millisecond = 1e6;
  std::string text = fmt::format("at event {} of {}", support::grouped_number(report.peak_at.event),
                                 support::grouped_number(report.summary.events));
  if (report.timed) {
    text += fmt::format(" ({:.1f} ms)",
                        static_cast<double>(report.peak_at.time_ns) / nanoseconds_in_a_millisecond);
  }
  const std::string scenario = scenario_at_peak(report);
  return scenario.empty() ? text : fmt::format("{}, during '{}'", text, scenario);
}

/// Names the largest type, or in a trace without types the largest call site.
std::string peak_owner_text(const model::HeapSummary& run) {
  for (const auto& shares : {heap::shares_by_type(run.at_peak), heap::shares_by_site(run.at_peak)}) {
    const auto named =
        std::ranges::find_if(shares, [](const heap::Share& share) { return !share.name.empty(); });
    if (named != shares.end())
      return fmt::format(", when {} held {} of them", named->name, support::grouped_number(named->bytes));
  }
  return {};
}

std::string replayed_need_text(const replay::PassingSizes& sizes) {
  if (!sizes.smallest) return "no size that was tried is enough";
  std::string least = fmt::format("it needs {} bytes", support::grouped_number(*sizes.smallest));
  if (sizes.failing.empty()) return least;
  return fmt::format("{} at least, and can fail on up to {}", least,
                     support::grouped_number(sizes.failing.back()));
}

}  // namespace

std::string check_answer(const check::CheckResult& result) {
  return fmt::format("{}: {}", merge_advice(result), verdict_meaning(result.verdict));
}

std::string diff_answer(const std::vector<diff::TypeChange>& changes) {
  return changes.empty() ? "No type changed" : "Types differ: " + change_totals(changes);
}

std::string snapshot_answer(const model::Snapshot& snapshot) {
  return fmt::format("This build has {} and {}", grouped_count(snapshot.types.size(), "type"),
                     grouped_count(snapshot.allocations.size(), "allocation site"));
}

std::string heap_answer(const heap::HeapReport& report) {
  const model::HeapSummary& run = report.summary;
  if (!run.complete) return "The trace is incomplete, so its figures prove nothing";
  if (run.live_peak == 0) return "The run held no bytes of heap";
  return fmt::format("The live peak was {} bytes, {}{}", support::grouped_number(run.live_peak),
                     peak_moment_text(report), peak_owner_text(run));
}

std::string replay_answer(const std::vector<replay::HeapReplay>& heaps) {
  if (heaps.empty()) return "The trace has no heap to replay";
  const auto too_small = std::ranges::find(heaps, false, &replay::HeapReplay::fits);
  const replay::HeapReplay& heap = too_small != heaps.end() ? *too_small : heaps.front();
  const std::string allocator =
      heaps.size() > 1 ? fmt::format("In heap '{}', on {}", heap.name, heap.model) : "On " + heap.model;
  if (heap.size == 0)
    return fmt::format("{}, the run fits a roomy heap: {}", allocator, replayed_need_text(heap.sizes));
  return fmt::format("{}, the run {} a heap of {} bytes: {}", allocator, heap.fits ? "fits" : "does not fit",
                     support::grouped_number(heap.size), replayed_need_text(heap.sizes));
}

}  // namespace memcontract::report
