#include "checker/report/page_answers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "checker/heap/shares.hpp"
#include "checker/report/messages.hpp"
#include "checker/report/text.hpp"
#include "checker/report/words.hpp"

namespace memcontract::report {
namespace {

/// "a, b and c".
std::string joined_with_and(std::vector<std::string> parts) {
  if (parts.size() < 2) return parts.empty() ? "" : parts.front();
  const std::string last = std::move(parts.back());
  parts.pop_back();
  return fmt::format("{} and {}", fmt::join(parts, ", "), last);
}

/// What is left for the reviewer of a check that passed.
std::vector<std::string> merge_conditions(const check::CheckResult& result,
                                          const std::vector<Message>& messages) {
  const std::size_t unproved = count_unproved(messages);
  const std::size_t warnings = std::ranges::count(messages, Level::warning, &Message::level);
  std::vector<std::string> conditions;
  if (unproved > 0) conditions.push_back("review " + grouped_count(unproved, "unproved change"));
  if (warnings > unproved) conditions.push_back("read " + grouped_count(warnings - unproved, "warning"));
  if (!result.new_waivers.empty())
    conditions.push_back("approve " + grouped_count(result.new_waivers.size(), "new waiver"));
  return conditions;
}

std::string pass_answer(const check::CheckResult& result, const std::vector<Message>& messages) {
  if (!result.skipped.empty())
    return "Do not merge on this check alone: nothing failed, but it skipped " + skipped_text(result);
  const std::vector<std::string> conditions = merge_conditions(result, messages);
  return fmt::format("This may merge{}{}: {}", conditions.empty() ? "" : " once you ",
                     joined_with_and(conditions),
                     count_unproved(messages) > 0 ? "nothing failed" : verdict_meaning(result.verdict));
}

std::string on_target_text(const std::string& target, const check::CheckResult& result) {
  return result.targets.size() > 1 ? " on " + target : "";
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

/// A block goes by its type, or else by its call site. Nothing if no block has either.
std::string peak_owner_text(const model::HeapSummary& run) {
  std::vector<model::BlockGroup> groups = run.at_peak;
  for (model::BlockGroup& group : groups) {
    if (group.type.empty()) group.type = heap::site_text(group);
  }
  const std::vector<heap::Share> owners = heap::shares_by_type(groups);
  if (owners.empty() || (owners.size() == 1 && owners.front().name.empty())) return {};
  const heap::Share& largest = owners.front();
  return fmt::format(", when {} held {} of them",
                     largest.name.empty() ? "blocks with no type or call site" : largest.name,
                     support::grouped_number(largest.bytes));
}

std::string peak_answer(const heap::HeapReport& report) {
  const model::HeapSummary& run = report.summary;
  if (run.live_peak == 0) return "The run held no bytes of heap";
  return fmt::format("The live peak was {} bytes, {}{}", support::grouped_number(run.live_peak),
                     peak_moment_text(report), peak_owner_text(run));
}

std::string ran_out_text(std::int64_t failed_requests) {
  return fmt::format("The run ran out of memory: {} failed", grouped_count(failed_requests, "request"));
}

std::string replayed_need_text(const replay::PassingSizes& sizes) {
  if (!sizes.smallest) return "no size that was tried is enough";
  std::string least = fmt::format("it needs {} bytes", support::grouped_number(*sizes.smallest));
  if (sizes.failing.empty()) return least;
  return fmt::format("{} at least, and can fail on up to {}", least,
                     support::grouped_number(sizes.failing.back()));
}

}  // namespace

std::string check_answer(const check::CheckResult& result, const std::vector<Message>& messages) {
  if (result.verdict == check::Verdict::pass) return pass_answer(result, messages);
  return fmt::format("Do not merge{}: {}", result.verdict == check::Verdict::fail ? "" : " yet",
                     verdict_meaning(result.verdict));
}

bool is_conditional_pass(const check::CheckResult& result, const std::vector<Message>& messages) {
  const auto has_no_release = [](const check::TargetSummary& target) { return target.releases.empty(); };
  return result.verdict == check::Verdict::pass &&
         (!result.skipped.empty() || !merge_conditions(result, messages).empty() ||
          std::ranges::any_of(result.targets, has_no_release));
}

std::string skipped_text(const check::CheckResult& result) {
  std::vector<std::string> parts;
  parts.reserve(result.skipped.size());
  for (const auto& [target, what] : result.skipped)
    parts.push_back(what.message + on_target_text(target, result));
  return joined_with_and(std::move(parts));
}

std::string decisions_text(const check::CheckResult& result) {
  std::map<std::string, Bytes> grants;  // by release; they are the same on every target
  for (const check::TargetSummary& target : result.targets)
    grants.insert(target.grants.begin(), target.grants.end());
  std::vector<std::string> parts;
  if (!result.waiver_uses.empty())
    parts.push_back("has " + grouped_count(result.waiver_uses.size(), "waiver"));
  for (const auto& [release, bytes] : grants)
    parts.push_back(
        fmt::format("grants {} to the apps of release {}", grouped_count(bytes, "byte"), release));
  return parts.empty() ? "" : fmt::format("The contract {}.", joined_with_and(std::move(parts)));
}

std::string diff_answer(const std::vector<diff::TypeChange>& changes) {
  if (changes.empty()) return "No type changed";
  const bool has_difference = changes.front().change != diff::Change::not_compared;
  return (has_difference ? "Types differ: " : "No type is known to differ: ") + change_totals(changes);
}

std::string snapshot_answer(const model::Snapshot& snapshot) {
  return fmt::format("This build has {} and {}", grouped_count(snapshot.types.size(), "type"),
                     grouped_count(snapshot.allocations.size(), "allocation site"));
}

std::string heap_answer(const heap::HeapReport& report) {
  const model::HeapSummary& run = report.summary;
  if (!run.complete) return "The trace is incomplete, so its figures prove nothing";
  if (run.failed_requests == 0) return peak_answer(report);
  return fmt::format("{}. {}", ran_out_text(run.failed_requests), peak_answer(report));
}

std::string replay_answer(const std::vector<replay::HeapReplay>& heaps) {
  if (heaps.empty()) return "The trace has no heap to replay";
  std::int64_t refused = 0;
  for (const replay::HeapReplay& heap : heaps) refused += heap.refused;
  if (refused > 0)
    return ran_out_text(refused) +
           " on the device. The replay leaves them out, so it cannot say what the run needs";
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
