#include "checker/apps/heap_search.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

#include "checker/support/parallel.hpp"
#include "checker/support/sorting.hpp"

namespace memcontract::apps {
namespace {

/// Adds the multiples of a power of two, so that windows which overlap share their runs.
void add_sizes(std::vector<Bytes>& sizes, Bytes first, Bytes width, Bytes least_step, Bytes most_count) {
  const auto wide_step = static_cast<Bytes>(std::bit_ceil(static_cast<std::uint64_t>(width / most_count)));
  const Bytes step = std::max(least_step, wide_step);
  for (Bytes size = support::round_up(first, step); size <= first + width; size += step)
    sizes.push_back(size);
}

}  // namespace

std::vector<Bytes> window_from(Bytes first) {
  std::vector<Bytes> sizes = {first};
  add_sizes(sizes, first, first / 100, heap_step, 48);
  add_sizes(sizes, first, first / 10, 4 * heap_step, 112);
  support::sort_distinct(sizes);
  std::ranges::reverse(sizes);
  return sizes;
}

bool HeapSearch::runs_at(Bytes size) {
  if (size >= roomy_) return true;
  {
    const std::lock_guard guard(lock_);
    if (const auto known = known_.find(size); known != known_.end()) return known->second;
  }
  const bool runs = runs_at_(size);
  const std::lock_guard guard(lock_);
  return known_[size] = runs;
}

std::optional<Bytes> HeapSearch::bisect() {
  Bytes failing = heap_step;
  Bytes running = support::round_up(roomy_, heap_step);
  if (runs_at(failing)) return std::nullopt;
  while (running - failing > heap_step) {
    const Bytes middle = (failing + running) / 2 / heap_step * heap_step;
    (runs_at(middle) ? running : failing) = middle;
  }
  return running;
}

std::optional<Bytes> HeapSearch::failure_in_window(Bytes first) {
  const std::vector<Bytes> sizes = window_from(first);
  // Jobs begin in order, so every size above a failure has been tried when the loop ends.
  std::atomic<Bytes> largest = 0;
  support::parallel_for(sizes.size(), [&](std::size_t index, std::size_t) {
    const Bytes size = sizes[index];
    if (size < largest || runs_at(size)) return;
    for (Bytes seen = largest; seen < size && !largest.compare_exchange_weak(seen, size);) {
    }
  });
  return largest == 0 ? std::nullopt : std::optional(largest.load());
}

Bytes HeapSearch::safe_from(Bytes first) {
  while (const std::optional<Bytes> failure = failure_in_window(first))
    first = support::round_up(*failure + 1, heap_step);
  return first;
}

}  // namespace memcontract::apps
