#include "checker/diff/price.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <vector>

#include "checker/diff/fields.hpp"

namespace memcontract::diff {
namespace {

constexpr Bytes largest_request = Bytes{1} << 48;

/// The lengths on both sides of each step of a heap whose steps grow.
void add_steps(const Price& price, std::int64_t longest, std::vector<std::int64_t>& lengths) {
  const contract::HeapModel& heap = price.heap;
  if (!heap.has_growing_steps()) return;
  const auto all = std::views::iota(std::int64_t{0}, longest);
  for (Bytes block = heap.cost(0); block <= largest_request; block = heap.cost(block - heap.header + 1)) {
    const auto above =
        std::ranges::partition_point(all, [&](std::int64_t n) { return price.cost(n) <= block; });
    if (above == all.begin() || above == all.end()) continue;
    lengths.insert(lengths.end(), {*above - 1, *above});
  }
}

}  // namespace

Bytes Price::cost(std::int64_t n) const {
  return heap.cost(support::round_up(std::max<Bytes>(fixed + n * per_item, 0), round_to));
}

std::optional<std::int64_t> costlier_length(const Price& was, const Price& now) {
  const auto costlier = [&](std::int64_t n) { return now.cost(n) > was.cost(n); };
  const Bytes step = std::max(was.per_item, now.per_item);
  if (step <= 0) return costlier(0) ? std::optional<std::int64_t>(0) : std::nullopt;

  const bool asks_for_no_more = now.fixed <= was.fixed && now.per_item <= was.per_item;
  if (asks_for_no_more && now.round_to == was.round_to && now.heap == was.heap) return {};

  // Past the minimum block, both costs repeat with the common period of their roundings.
  constexpr std::int64_t most_lengths = 1 << 20;
  std::int64_t period = 1;
  for (const Bytes unit : {was.heap.unit, now.heap.unit, was.round_to, now.round_to}) {
    period = std::min(std::lcm(period, std::clamp<Bytes>(unit, 1, most_lengths)), most_lengths);
  }
  const std::int64_t longest = std::max<std::int64_t>(largest_request / step, 2);
  const Bytes lead_in =
      std::max(was.heap.minimum, now.heap.minimum) - std::min({was.fixed, now.fixed, Bytes{0}});
  for (std::int64_t n = 1; n <= std::min({lead_in + period, most_lengths, longest}); ++n) {
    if (costlier(n)) return n;
  }
  std::vector<std::int64_t> lengths = {0, longest};
  for (std::int64_t n = period; n < longest; n *= 2) lengths.push_back(n);
  add_steps(was, longest, lengths);
  add_steps(now, longest, lengths);
  std::ranges::sort(lengths);
  if (const auto found = std::ranges::find_if(lengths, costlier); found != lengths.end()) return *found;
  // A period too long to walk proves nothing, so then any larger request counts.
  if (lead_in + period > most_lengths && (now.fixed > was.fixed || now.per_item > was.per_item)) return 1;
  return {};
}

std::optional<bool> listed_form_absorbs(const model::Allocation& site, const contract::HeapModel& heap,
                                        const model::Type& type,
                                        const std::function<Bytes(const model::TypeUse&)>& growth) {
  if (!site.known) return std::nullopt;
  const Price price = Price::of(site, heap);
  Price grown = price;
  for (const model::TypeUse& use : site.uses) {
    if (use.type != type.ref() || use.promised) continue;
    if (use.fixed == 0 && use.per_item == 0) return std::nullopt;
    grown.fixed += use.fixed * growth(use);
    grown.per_item += use.per_item * growth(use);
  }
  return !costlier_length(price, grown);
}

}  // namespace memcontract::diff
