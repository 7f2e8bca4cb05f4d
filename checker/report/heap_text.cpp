// `heap report` and `heap diff` as text, and the line of figures that `heap record` shows.
#include <fmt/core.h>

#include <algorithm>

#include "checker/heap/shares.hpp"
#include "checker/report/heap.hpp"
#include "checker/report/words.hpp"

namespace memcontract::report {
namespace {

constexpr std::size_t most_share_rows = 12;
constexpr std::size_t most_failure_rows = 5;

/// A name from a trace, kept to its own line.
std::string one_line(std::string name) {
  std::ranges::replace(name, '\n', '?');
  return name;
}

std::string amount(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", support::grouped_number(count), noun, count == 1 ? "" : "s");
}

std::string share_table(std::string_view title, const std::vector<heap::Share>& shares,
                        std::string_view unnamed) {
  if (std::ranges::all_of(shares, [](const heap::Share& share) { return share.name.empty(); })) return {};
  const auto row = [](const heap::Share& share, std::string_view name) {
    return fmt::format("  {:>12} {:>9}  {}\n", support::grouped_number(share.bytes),
                       support::grouped_number(share.blocks), name);
  };
  std::string text = fmt::format("\n{}:\n  {:>12} {:>9}\n", title, "bytes", "blocks");
  heap::Share rest;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    if (i < most_share_rows) {
      text += row(shares[i], shares[i].name.empty() ? std::string(unnamed) : one_line(shares[i].name));
    } else {
      rest.blocks += shares[i].blocks;
      rest.bytes += shares[i].bytes;
    }
  }
  return rest.blocks == 0 ? text
                          : text + row(rest, fmt::format("({} more)", shares.size() - most_share_rows));
}

std::string group_tables(const std::string& title, const std::vector<model::BlockGroup>& groups) {
  const std::string text = share_table(title + ", by type", heap::shares_by_type(groups), "(no type)") +
                           share_table(title + ", by call site", heap::shares_by_site(groups), "(no site)");
  return text.empty() ? share_table(title + ", by size", heap::shares_by_size(groups), "(other sizes)")
                      : text;
}

std::string failure_lines(const heap::HeapReport& report) {
  std::string text = report.failures.empty() ? "" : "\nFirst failed requests:\n";
  for (std::size_t i = 0; i < std::min(report.failures.size(), most_failure_rows); ++i) {
    const auto& [at, request, live] = report.failures[i];
    const std::string site = heap::site_text(request);
    text +=
        one_line(fmt::format("  event {}: {}{}{}, with {} live", support::grouped_number(at.event),
                             amount(request.size, "byte"), request.type.empty() ? "" : " for " + request.type,
                             site.empty() ? "" : " at " + site, support::grouped_number(live))) +
        '\n';
  }
  return text;
}

std::string heap_table(const std::vector<heap::HeapFigures>& heaps) {
  if (heaps.size() < 2) return {};
  static constexpr std::string_view row = "  {:>12} {:>12} {:>14} {:>12} {:>7}  {}\n";
  std::string text =
      "\nHeaps:\n" + fmt::format(row, "live peak", "high water", "fragmentation", "size", "failed", "heap");
  for (const heap::HeapFigures& heap : heaps) {
    text += fmt::format(row, support::grouped_number(heap.live_peak),
                        support::grouped_number(heap.high_water), support::grouped_number(heap.fragmentation),
                        heap.size > 0 ? support::grouped_number(heap.size) : "?",
                        support::grouped_number(heap.failed_requests), one_line(heap.name));
  }
  return text;
}

std::string scenario_table(const std::vector<heap::ScenarioFigures>& scenarios) {
  if (scenarios.empty()) return {};
  static constexpr std::string_view row = "  {:>12} {:>12} {:>12} {:>7} {:>7}  {}\n";
  std::string text =
      "\nScenarios:\n" + fmt::format(row, "live peak", "high water", "retained", "failed", "runs", "name");
  for (const heap::ScenarioFigures& one : scenarios) {
    text += fmt::format(row, support::grouped_number(one.live_peak), support::grouped_number(one.high_water),
                        support::signed_number(one.retained), support::grouped_number(one.failed_requests),
                        support::grouped_number(one.runs), one_line(one.name));
  }
  return text;
}

std::string problem_lines(const model::HeapSummary& summary, std::string_view trace) {
  std::string text;
  for (const std::string& problem : summary.problems) {
    text += fmt::format("inconclusive: {} is not complete: {}\n", trace, one_line(problem));
  }
  return text;
}

std::string pricing_text(const model::HeapSummary& summary) {
  return summary.model == "exact" ? "as requested" : "as " + summary.model + " prices them";
}

}  // namespace

std::string heap_text(const heap::HeapReport& report) {
  const model::HeapSummary& summary = report.summary;
  std::string text = problem_lines(summary, "the trace");
  const auto figure = [&](std::string_view name, std::int64_t number, const std::string& more) {
    text += fmt::format("{:<16}{:>12}{}\n", name, support::grouped_number(number), more);
  };
  std::int64_t blocks_at_end = 0;
  for (const model::BlockGroup& group : report.at_end) blocks_at_end += group.blocks;
  const Bytes size = report.heaps.size() == 1 ? report.heaps[0].size : 0;

  figure("events", summary.events,
         (summary.complete ? ", complete"
                           : ", and " + support::grouped_number(summary.lost_events) + " known to be lost") +
             (report.runs > 1 ? ", in " + amount(report.runs, "run") : ""));
  figure("live peak", summary.live_peak,
         fmt::format(" bytes {}, at event {}", pricing_text(summary),
                     support::grouped_number(report.peak_at.event)));
  figure("high water", summary.high_water,
         size > 0 ? " bytes of " + support::grouped_number(size) : " bytes");
  figure("fragmentation", report.fragmentation,
         fmt::format(" bytes, {:.1f}% of high water",
                     100.0 * static_cast<double>(report.fragmentation) /
                         static_cast<double>(std::max<Bytes>(1, summary.high_water))));
  figure("failed requests", summary.failed_requests,
         summary.failed_requests > 0 ? ", the largest of " + amount(summary.largest_failed, "byte") : "");
  figure("left at the end", report.live_at_end, " bytes in " + amount(blocks_at_end, "block"));
  if (report.skipped_records > 0) figure("skipped", report.skipped_records, " records of a later recorder");
  return printable(text + heap_table(report.heaps) + scenario_table(report.scenarios) +
                   failure_lines(report) + group_tables("Live at the peak", summary.at_peak) +
                   group_tables("Left at the end", report.at_end));
}

std::string heap_diff_text(const model::HeapSummary& was, const model::HeapSummary& now,
                           const std::vector<heap::PeakPart>& parts) {
  const auto change = [](std::string_view name, std::int64_t from, std::int64_t to, const std::string& unit) {
    return from == to ? fmt::format("{}: {}{}, unchanged\n", name, support::grouped_number(to), unit)
                      : fmt::format("{}: {} -> {}{} ({})\n", name, support::grouped_number(from),
                                    support::grouped_number(to), unit, support::signed_number(to - from));
  };
  std::string text = problem_lines(was, "the old trace") + problem_lines(now, "the new trace");
  text += change("live peak", was.live_peak, now.live_peak, " bytes " + pricing_text(now));
  constexpr std::size_t most_parts = 20;
  Bytes rest = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i < most_parts) {
      text += "  " + one_line(heap::part_text(parts[i])) + '\n';
    } else {
      rest += parts[i].bytes;
    }
  }
  if (parts.size() > most_parts) {
    text += fmt::format("  {} = {}\n", support::count_text(parts.size() - most_parts, "smaller part"),
                        support::signed_number(rest));
  }
  return printable(text + change("high water", was.high_water, now.high_water, " bytes") +
                   change("failed requests", was.failed_requests, now.failed_requests, "") +
                   change("events", was.events, now.events, ""));
}

std::string heap_progress_text(const heap::HeapProgress& progress, std::int64_t lost) {
  return fmt::format("{}, live {}, peak {}, high water {}{}{}", amount(progress.events, "event"),
                     support::grouped_number(progress.live), support::grouped_number(progress.live_peak),
                     support::grouped_number(progress.high_water),
                     progress.failed_requests > 0
                         ? ", " + support::grouped_number(progress.failed_requests) + " failed"
                         : "",
                     lost > 0 ? ", " + support::grouped_number(lost) + " lost" : "");
}

}  // namespace memcontract::report
