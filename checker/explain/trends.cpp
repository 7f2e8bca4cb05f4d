#include "checker/explain/trends.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "checker/check/build.hpp"
#include "contract/prices.hpp"

namespace memcontract::explain {
namespace {

/// Figures that count different things, as under another heap model, are different trends.
class TrendTable {
 public:
  explicit TrendTable(std::size_t releases) : releases_(releases) {}

  void set(std::size_t release, TrendKind kind, const std::string& name, const std::string& counts,
           Bytes value) {
    const auto [place, is_new] = places_.try_emplace({kind, name, counts}, trends.size());
    if (is_new) trends.push_back({kind, name, counts, std::vector<std::optional<Bytes>>(releases_)});
    std::optional<Bytes>& cell = trends[place->second].values[release];
    cell = std::min(cell.value_or(value), value);
  }

  std::vector<Trend> trends;

 private:
  std::size_t releases_;
  std::map<std::tuple<TrendKind, std::string, std::string>, std::size_t> places_;
};

void add_heaps_and_apps(const model::Snapshot& snapshot, std::size_t release, TrendTable& table) {
  for (const model::Heap& heap : snapshot.heaps) {
    if (!heap.formula.empty()) continue;
    table.set(release, TrendKind::heap, heap.name, heap.is_pool() ? "items given" : "bytes given",
              heap.is_pool() ? heap.items() : heap.bytes);
  }
  for (const model::Fit& fit : snapshot.fits)
    table.set(release, TrendKind::app, fit.name, "bytes of its smallest safe heap", fit.safe_heap);
  for (const model::WorkloadRun& run : snapshot.workloads) {
    if (run.heap.complete)
      table.set(release, TrendKind::app, run.name, "bytes of high water on a roomy heap",
                run.heap.high_water);
  }
}

void add_prices(const model::PriceList& list, std::size_t release, TrendTable& table) {
  const std::string how = list.is_estimate ? "estimated" : list.model;
  for (const model::Price& price : list.prices) {
    const auto set = [&](std::string_view what, Bytes bytes) {
      table.set(release, TrendKind::price, price.name, fmt::format("bytes {} ({})", what, how), bytes);
    };
    const bool is_start = price.name == contract::start_price;
    set(is_start ? "kept" : "for each", is_start ? price.first_use.bytes : price.each.bytes);
    if (list.is_estimate) continue;
    if (!is_start) set("on first use", price.first_use.bytes);
    set("for a moment", price.transient.bytes);
  }
}

void add_padding(const model::Baseline& baseline, std::size_t release, TrendTable& table) {
  for (const contract::TypePromise& promise : baseline.promises) {
    if (promise.pad == contract::Pad::none || !promise.budget) continue;
    for (const model::Type& type : baseline.snapshot.types) {
      if (!check::promise_names(promise, type)) continue;
      const Bytes used = type.padding ? type.padding->used : type.size;
      table.set(release, TrendKind::padding, promise.key, "bytes of padding left", *promise.budget - used);
    }
  }
}

/// A safe heap if both releases have one, and otherwise the high water.
std::optional<Bytes> largest_app_growth(const model::Snapshot& was, const model::Snapshot& now) {
  std::optional<Bytes> largest;
  const auto take = [&](Bytes growth) { largest = std::max(largest.value_or(0), growth); };
  for (const model::Fit& fit : now.fits) {
    if (const model::Fit* old = was.find_fit(fit.name)) take(fit.safe_heap - old->safe_heap);
  }
  for (const model::WorkloadRun& run : now.workloads) {
    const model::WorkloadRun* old = was.find_workload(run.name);
    const bool has_fits = was.find_fit(run.name) != nullptr && now.find_fit(run.name) != nullptr;
    if (old != nullptr && !has_fits) take(run.heap.high_water - old->heap.high_water);
  }
  return largest;
}

/// The reserve pays for what the apps of the oldest supported release need more on each later one.
void add_reserve(const contract::Contract& contract, std::span<const model::Baseline> baselines,
                 TrendTable& table) {
  const auto oldest = std::ranges::find_if(baselines, [&](const model::Baseline& baseline) {
    const bool has_apps = !baseline.snapshot.workloads.empty() || !baseline.snapshot.fits.empty();
    return has_apps && !contract.retired.contains(baseline.release);
  });
  if (!contract.reserve.is_set()) return;
  for (auto later = oldest; later != baselines.end(); ++later) {
    if (const std::optional<Bytes> growth = largest_app_growth(oldest->snapshot, later->snapshot)) {
      table.set(later - baselines.begin(), TrendKind::reserve, "reserve",
                fmt::format("bytes left for the apps of {}", oldest->release),
                contract.reserve.total - *growth);
    }
  }
}

/// Only falls count as spending, so a raised budget does not hide the pace.
std::optional<Bytes> releases_until_spent(const Trend& trend) {
  Bytes spent = 0;
  Bytes steps = 0;
  for (std::size_t i = 1; i < trend.values.size(); ++i) {
    if (!trend.values[i - 1] || !trend.values[i]) continue;
    spent += std::max<Bytes>(*trend.values[i - 1] - *trend.values[i], 0);
    ++steps;
  }
  if (spent == 0 || !trend.values.back()) return std::nullopt;
  return std::max<Bytes>(*trend.values.back(), 0) * steps / spent;
}

}  // namespace

std::string_view kind_name(TrendKind kind) {
  constexpr std::array<std::string_view, 5> names = {"heap", "app", "price", "padding", "reserve"};
  return names.at(static_cast<std::size_t>(kind));
}

bool Trend::has_moved() const {
  const auto first =
      std::ranges::find_if(values, [](std::optional<Bytes> value) { return value.has_value(); });
  return std::ranges::any_of(values, [&](std::optional<Bytes> value) { return value && value != *first; });
}

TargetTrends trends_of(const contract::Contract& contract, const std::string& target,
                       std::span<const model::Baseline> baselines) {
  TargetTrends result = {target};
  TrendTable table(baselines.size());
  for (std::size_t release = 0; release < baselines.size(); ++release) {
    const model::Baseline& baseline = baselines[release];
    result.releases.push_back(baseline.release);
    add_heaps_and_apps(baseline.snapshot, release, table);
    if (baseline.snapshot.prices) add_prices(*baseline.snapshot.prices, release, table);
    add_padding(baseline, release, table);
  }
  add_reserve(contract, baselines, table);
  result.trends = std::move(table.trends);
  std::ranges::stable_sort(result.trends, {}, &Trend::kind);
  for (Trend& trend : result.trends) {
    if (trend.kind >= TrendKind::padding) trend.releases_left = releases_until_spent(trend);
  }
  return result;
}

}  // namespace memcontract::explain
