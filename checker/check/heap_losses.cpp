#include "checker/check/heap_losses.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checker/check/advice.hpp"
#include "checker/check/ram_details.hpp"
#include "checker/check/type_growth.hpp"
#include "contract/names.hpp"

namespace memcontract::check {
namespace {

/// All of the static RAM, for a heap that has no address.
model::StaticRam ram_around(const model::StaticRam& ram, const model::Heap& heap) {
  if (!heap.address) return ram;
  const auto region = std::ranges::find_if(ram.regions, [&](const model::RamRegion& each) {
    return each.holds(*heap.address) || each.address + each.size == *heap.address;
  });
  model::StaticRam own;
  std::ranges::copy_if(ram.sections, std::back_inserter(own.sections), [&](const model::RamSection& section) {
    return region == ram.regions.end() || (section.address && region->holds(*section.address));
  });
  for (const model::RamSection& section : own.sections) own.bytes += section.own_bytes();
  return own;
}

void add_other_heaps(const Release& release, const model::Heap& shrunk, GrowthList& takers) {
  for (const model::Heap& now : release.now.snapshot().heaps) {
    const model::Heap* was = release.then.snapshot().find_heap(now.name);
    const bool is_comparable = was != nullptr && now.formula.empty() && was->formula.empty();
    // An arena comes out of a heap at run time, so it shows only in a figure that is measured then.
    const bool can_take = now.address.has_value() || (!now.file.empty() && !shrunk.address);
    if (&now == &shrunk || !is_comparable || !can_take || now.bytes <= was->bytes) continue;
    takers.emplace(now.bytes - was->bytes,
                   fmt::format("heap '{}' has {}, and had {}", now.name, bytes_text(now.bytes), was->bytes));
  }
}

/// The stack's reserve, unless a section stands for it, and whatever else no section accounts for.
void add_moved_end(const model::Heap& was, const model::Heap& now, Bytes unexplained, GrowthList& takers) {
  if (!was.address || !now.address || unexplained <= 0) return;
  const Bytes more_stack = now.stack_reserve.value_or(0) - was.stack_reserve.value_or(0);
  if (was.stack_reserve && more_stack > 0) {
    takers.emplace(more_stack, fmt::format("the stack's reserve above it takes {}, and took {}",
                                           bytes_text(*now.stack_reserve), *was.stack_reserve));
    unexplained -= more_stack;
  }
  constexpr Bytes alignment_slack = 16;
  if (unexplained < alignment_slack && !takers.empty()) return;
  takers.emplace(unexplained, fmt::format("nothing took {}{}: the heap was given less",
                                          takers.empty() ? "the " : "the other ", bytes_text(unexplained)));
}

std::vector<Remark> item_growth(const Release& release, const model::Heap& was, const model::Heap& now) {
  if (!was.is_pool() || now.item_size <= was.item_size) return {};
  std::vector<Remark> details = {
      {.message = fmt::format("'{}' grew from {} to {}, and the pool has {}", now.item, was.item_size,
                              bytes_text(now.item_size), bytes_text(now.bytes))}};
  for (const Type* type : release.now.types_called(now.item)) {
    const auto pairs = release.types.pairs_of_now(*type);
    if (type->size != now.item_size || pairs.empty()) continue;
    details.front().file = type->file;
    details.front().line = type->line;
    std::ranges::copy(growth_details(pairs.front()), std::back_inserter(details));
    break;
  }
  return details;
}

struct Need {
  Bytes bytes = 0;
  bool is_safe_heap =
      false;  ///< otherwise it is what the app took of a roomy heap, and a collector may do with less
};

/// By the app's name.
std::map<std::string, Need> needs_of_apps(const Release& release) {
  std::map<std::string, Need> needs;
  for (const model::WorkloadRun& run : release.now.snapshot().workloads) {
    if (run.heap.complete) needs[run.name] = {std::max(run.heap.high_water, run.heap.live_peak)};
  }
  for (const model::Fit& fit : release.then.snapshot().fits) needs[fit.name] = {fit.safe_heap, true};
  const auto predictions = release.now.input.predictions.find(release.name);
  if (predictions == release.now.input.predictions.end()) return needs;
  for (const replay::Prediction& app : predictions->second) {
    if (app.problems.empty()) needs[app.trace].bytes = std::max(needs[app.trace].bytes, app.need_now);
  }
  return needs;
}

}  // namespace

std::vector<Remark> where_bytes_went(const Release& release, const model::Heap& was, const model::Heap& now) {
  std::vector<Remark> details = item_growth(release, was, now);
  const std::optional<model::StaticRam>& ram_was = release.then.snapshot().static_ram;
  const std::optional<model::StaticRam>& ram_now = release.now.snapshot().static_ram;
  const bool is_arena = !now.file.empty() && !now.address;
  if (now.bytes >= was.bytes || is_arena || !ram_was || !ram_now) return details;

  const model::StaticRam before = ram_around(*ram_was, was);
  const model::StaticRam after = ram_around(*ram_now, now);
  GrowthList takers;
  add_other_heaps(release, now, takers);
  Bytes unexplained = was.bytes - now.bytes - std::max(after.bytes - before.bytes, Bytes{0});
  for (const auto& [growth, text] : takers) unexplained -= growth;
  takers.merge(ram_growth(before, after));
  add_moved_end(was, now, unexplained, takers);
  std::ranges::copy(growth_remarks(takers), std::back_inserter(details));
  return details;
}

std::vector<Remark> apps_left_short(const Release& release, const contract::HeapPromise& promise,
                                    const model::Heap& was, const model::Heap& now) {
  if (now.is_pool()) return {};
  const bool lives_here = !promise.apps.empty() || release.now.target.heaps.size() == 1;
  std::vector<Remark> details;
  std::optional<std::pair<Bytes, std::string>> neediest;
  for (const auto& [name, need] : needs_of_apps(release)) {
    const auto names_it = [&](const std::string& pattern) { return contract::name_matches(pattern, name); };
    const bool is_elsewhere =
        promise.apps.empty() ? need.bytes > was.bytes : std::ranges::none_of(promise.apps, names_it);
    if (is_elsewhere) continue;
    if (!neediest || need.bytes > neediest->first) neediest = {need.bytes, name};
    if (need.bytes <= now.bytes) continue;
    const std::string text =
        need.is_safe_heap ? fmt::format("'{}' needs {}, and no longer fits", name, bytes_text(need.bytes))
                          : fmt::format("'{}' takes {}, and may no longer fit", name, bytes_text(need.bytes));
    details.push_back({.message = text + (lives_here ? "" : " if it lives in this heap")});
  }
  if (details.empty() && neediest && lives_here) {
    details.push_back({.message = fmt::format("no measured app takes more than is left; '{}' takes most, {}",
                                              neediest->second, bytes_text(neediest->first))});
  }
  shorten(details);
  return details;
}

}  // namespace memcontract::check
