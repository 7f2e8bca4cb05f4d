#include "checker/pad/history.hpp"

#include <algorithm>

#include "checker/diff/comparison.hpp"

namespace memcontract::pad {
namespace {

Bytes size_of_fields(const Type& type) {
  return type.padding ? support::round_up(type.padding->used, type.align) : type.size;
}

std::optional<Bytes> rise_of_apps(const model::Snapshot& was, const model::Snapshot& now) {
  const auto is_padded = [](const Type& type) { return type.padding.has_value(); };
  // What a padded release absorbed does not show in its runs.
  if (std::ranges::any_of(was.types, is_padded) || std::ranges::any_of(now.types, is_padded))
    return std::nullopt;
  std::optional<Bytes> most;
  for (const model::WorkloadRun& run : now.workloads) {
    const model::WorkloadRun* before = was.find_workload(run.name);
    if (before != nullptr && before->heap.complete && run.heap.complete &&
        before->heap.model == run.heap.model)
      most = std::max(most.value_or(0), run.heap.live_peak - before->heap.live_peak);
  }
  return most;
}

Update update_between(const Sizes& sizes, const model::Snapshot& was, const model::Snapshot& now) {
  std::map<const Type*, Bytes> whole_growth;
  std::vector<const Type*> grown;
  const diff::Comparison types(was, now);
  for (const auto& [before, after] : types.pairs()) {
    const Bytes growth = size_of_fields(*after) - size_of_fields(*before);
    for (const Type* today : sizes.build.types_called(after->name)) {
      if (growth > 0 && whole_growth.emplace(today, growth).second) grown.push_back(today);
    }
  }
  Sizing sizing;
  for (const Type* type : sizes.inner_first(std::move(grown))) {
    const Bytes own = whole_growth[type] - (sizes.size(*type, sizing) - type->size);
    if (own > 0) sizing.growth[type] = own;
  }
  return {std::move(sizing.growth), rise_of_apps(was, now)};
}

bool is_absorbed(const Sizes& sizes, const Sizing& plan, const Update& update) {
  Sizing grown = plan;
  grown.growth = update.growth;
  return std::ranges::all_of(update.growth, [&](const auto& entry) {
    return std::ranges::all_of(sizes.enlarged_sites(*entry.first), [&](const Allocation* site) {
      return sizes.price(*site, grown) <= sizes.price(*site, plan);
    });
  });
}

}  // namespace

std::vector<Update> past_updates(const Sizes& sizes, std::span<const model::Baseline> releases) {
  std::vector<Update> updates;
  for (std::size_t next = 1; next < releases.size(); ++next)
    updates.push_back(update_between(sizes, releases[next - 1].snapshot, releases[next].snapshot));
  return updates;
}

model::ReserveComparison compare_with_reserve(const Sizes& sizes, const Counts& counts, const Sizing& plan,
                                              const std::vector<Update>& updates, Bytes bytes) {
  model::ReserveComparison result = {.bytes = bytes};
  const auto weigh = [&](const Update& update, int model::Absorbed::* tally) {
    const Bytes of_types = std::ranges::max(counts.prices({.growth = update.growth}));
    const Bytes rise = update.measured_rise.value_or(of_types);
    const bool is_free = update.measured_rise == 0;
    ++(result.tried.*tally);
    // Padding pays for larger types, and not for more of them.
    if (is_free || (rise <= of_types && is_absorbed(sizes, plan, update))) ++(result.by_padding.*tally);
    if (rise <= bytes) ++(result.by_reserve.*tally);
  };
  for (const Update& update : updates) weigh(update, &model::Absorbed::updates);
  const model::Snapshot& build = sizes.build.snapshot();
  for (const Type& type : build.types) {
    if (std::ranges::any_of(sizes.sites(type), [&](const Allocation* site) { return counts.is_held(*site); }))
      weigh({.growth = {{&type, build.abi.pointer_size}}}, &model::Absorbed::fields);
  }
  return result;
}

}  // namespace memcontract::pad
