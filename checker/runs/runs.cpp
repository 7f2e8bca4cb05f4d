#include "checker/runs/runs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "checker/report/status.hpp"
#include "checker/report/words.hpp"
#include "checker/runs/fit_runs.hpp"
#include "checker/runs/heap_runs.hpp"
#include "checker/runs/machine_runs.hpp"
#include "checker/runs/price_runs.hpp"
#include "checker/runs/script_runs.hpp"
#include "checker/runs/stored_code.hpp"
#include "checker/support/error.hpp"
#include "checker/support/watch.hpp"
#include "contract/source.hpp"

namespace memcontract::runs {
namespace {

Workloads workloads_of(const contract::Contract& contract, const contract::Target& target, Shard shard) {
  Workloads own;
  std::size_t seen = 0;
  for (const contract::Workload& workload : contract.workloads) {
    if (workload.is_of(target.name) && seen++ % shard.count + 1 == shard.number) own.push_back(&workload);
  }
  return own;
}

/// Outside the machine, what a run depends on only the command knows.
bool runs_anything(const contract::Contract& contract, const contract::Target& target) {
  const contract::Prices* prices = contract.prices_of(target);
  return !std::ranges::all_of(workloads_of(contract, target, {}), &contract::Workload::is_on_machine) ||
         !contract.field_traces.empty() || (prices != nullptr && !prices->run.empty()) ||
         std::ranges::any_of(target.heaps, &contract::HeapPromise::needs_run);
}

void tell_unsteady(const contract::Contract& contract, const contract::Workload& workload,
                   const model::HeapSummary& first, const model::HeapSummary& second) {
  using support::grouped_number;
  report::tell(report::printable(
      fmt::format("{}warning: workload '{}' does not repeat: its live peak was {} and then {} bytes, and its "
                  "high water {} and "
                  "then {}. A check of unchanged firmware may fail.\n"
                  "  help: make its timing fixed (QEMU: -icount shift=0,sleep=off), seed its random numbers "
                  "and clock, and force "
                  "collection; or else give it a `margin`\n",
                  report::place_text(contract.file.string(), workload.position.line), workload.name,
                  grouped_number(first.live_peak), grouped_number(second.live_peak),
                  grouped_number(first.high_water), grouped_number(second.high_water))));
}

/// Of two runs that differ, the release keeps the larger, and one that is not complete.
void run_again(const contract::Contract& contract, Workloads workloads, check::TargetInput& input) {
  std::erase_if(workloads, [&](const contract::Workload* workload) {
    const model::WorkloadRun* run = input.snapshot.find_workload(workload->name);
    return workload->run.empty() || run == nullptr || !run->heap.complete;
  });
  for (model::WorkloadRun& again : measure_workloads(contract, workloads, *input.target)) {
    const contract::Workload& workload =
        **std::ranges::find(workloads, again.name, &contract::Workload::name);
    model::WorkloadRun& first =
        *std::ranges::find(input.snapshot.workloads, again.name, &model::WorkloadRun::name);
    const auto differs = [](Bytes a, Bytes b, const contract::Margin& margin) {
      return std::abs(a - b) > margin.of(std::min(a, b));
    };
    if (again.heap.complete && (differs(first.heap.live_peak, again.heap.live_peak, workload.live_peak) ||
                                differs(first.heap.high_water, again.heap.high_water, workload.high_water)))
      tell_unsteady(contract, workload, first.heap, again.heap);
    const auto weight = [](const model::WorkloadRun& run) {
      return std::tuple(!run.heap.complete, run.heap.live_peak, run.heap.high_water);
    };
    if (weight(again) > weight(first)) first = std::move(again);
  }
}

}  // namespace

Shard Shard::of(const std::string& flag) {
  if (flag.empty()) return {};
  static const std::regex form(R"((\d{1,6})/(\d{1,6}))");
  std::smatch parts;
  constexpr std::size_t longest = 13;
  if (flag.size() <= longest && std::regex_match(flag, parts, form)) {
    const Shard shard = {std::stoul(parts[1]), std::stoul(parts[2])};
    if (shard.number >= 1 && shard.number <= shard.count) return shard;
  }
  throw InputError(fmt::format("--shard: expected K/N with K from 1 to N, such as 2/8, found {}",
                               contract::in_quotes(flag)));
}

void run_for_check(const contract::Contract& contract, Shard shard, check::TargetInput& input) {
  if (runs_anything(contract, *input.target)) support::spoil_watch();
  const Workloads workloads = workloads_of(contract, *input.target, shard);
  for (const contract::Workload* workload : workloads) input.apps_run.insert(workload->name);
  input.snapshot.workloads = measure_workloads(contract, workloads, *input.target);
  Engines engines(contract, *input.target);
  if (shard.number == 1) compare_scripts(engines, input);
  run_apps_on_machine(engines, workloads, input);
  if (shard.number == 1) {
    predict_field_traces(contract, input);
    measure_heaps_by_running(contract, input);
    measure_prices(engines, input);
  }
  scan_released_heaps(engines, workloads, input);
}

void run_for_release(const contract::Contract& contract, check::TargetInput& input) {
  const Workloads workloads = workloads_of(contract, *input.target, {});
  for (const contract::Workload* workload : workloads) input.apps_run.insert(workload->name);
  input.snapshot.workloads = measure_workloads(contract, workloads, *input.target);
  run_again(contract, workloads, input);
  reduce_to_stored_code(contract, *input.target, input.snapshot);
  Engines engines(contract, *input.target);
  try_engine(engines, input);
  run_apps_on_machine(engines, workloads, input);
  measure_heaps_by_running(contract, input);
  measure_prices(engines, input);
  if (input.snapshot.problems.empty()) find_safe_heaps(engines, workloads, input);
}

}  // namespace memcontract::runs
