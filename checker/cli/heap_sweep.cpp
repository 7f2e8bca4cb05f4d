// `heap sweep`: runs a real app at each of a range of heap sizes. It tries them all, because an app can fail
// on a larger heap than one on which it passed.
#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "checker/cli/builds.hpp"
#include "checker/cli/console.hpp"
#include "checker/cli/traces.hpp"
#include "checker/report/replay.hpp"
#include "checker/report/words.hpp"
#include "checker/runs/workloads.hpp"
#include "checker/support/error.hpp"
#include "checker/support/parallel.hpp"
#include "contract/names.hpp"

namespace memcontract::cli {
namespace {

const contract::Workload& swept_workload(const contract::Contract& contract, const std::string& name) {
  const auto found = std::ranges::find(contract.workloads, name, &contract::Workload::name);
  if (found == contract.workloads.end()) {
    std::vector<std::string> names;
    names.reserve(contract.workloads.size());
    for (const contract::Workload& workload : contract.workloads) names.push_back(workload.name);
    const auto close = contract::closest_name(name, names);
    throw InputError(fmt::format("{}: there is no workload '{}'{}", contract.file.string(),
                                 report::printable(name), close ? "; did you mean '" + *close + "'?" : ""));
  }
  if (!contract::has_placeholder(found->run, contract::heap_placeholder)) {
    throw InputError(
        fmt::format("{}:{}: a sweep needs {{heap}} in the workload's `run`, where the heap's size goes",
                    contract.file.string(), found->position.line));
  }
  return *found;
}

}  // namespace

Exit run_heap_sweep(const HeapSweepOptions& options) {
  constexpr Bytes usual_count = 64;
  constexpr Bytes most_sizes = 100'000;
  const contract::Contract contract = read_contract(options.contract);
  const contract::Workload& workload = swept_workload(contract, options.workload);
  const std::string target =
      contract::select_targets(contract,
                               options.contract.target.empty() ? workload.target : options.contract.target)
          .front()
          ->name;
  const auto run_at = [&](Bytes size, trace::EventSink& sink) {
    trace::TraceReader reader(workload.name, sink, {.apply_labels = false});
    const trace::RunEnd end = runs::run_workload(contract, workload, target, size, reader);
    if (end.how == trace::RunEnd::How::not_started)
      throw InputError(workload.run.front() + ": " + end.failure);
    reader.finish();
    return end;
  };

  Bytes from = size_flag("--from", options.from);
  Bytes to = size_flag("--to", options.to);
  if (from == 0 || to == 0) {
    const Bytes roomy = to != 0 ? to : runs::roomy_heap(workload);
    heap::HeapAnalysis analysis;
    if (const trace::RunEnd end = run_at(roomy, analysis); end.how != trace::RunEnd::How::succeeded) {
      tell(report::printable(fmt::format("{}memcontract: inconclusive: with a heap of {} bytes, '{}' {}\n",
                                         end.errors, roomy, workload.name, end.failure)));
      return Exit::inconclusive;
    }
    // A collector can make do with less than it takes of a roomy heap.
    const heap::HeapProgress& used = analysis.progress();
    if (to == 0)
      to = std::max(from,
                    used.events == 0 ? roomy : replay::up_to(used.high_water + used.high_water / 4 + 256, 8));
    if (from == 0) from = std::min(to, replay::up_to(std::max<Bytes>(used.live_peak * 3 / 4, 8), 8));
  }
  if (from > to) throw InputError("--from is above --to");
  Bytes step = size_flag("--step", options.step);
  if (step == 0) step = replay::up_to((to - from) / usual_count + 1, 8);
  if ((to - from) / step >= most_sizes)
    throw InputError(fmt::format("a sweep is limited to {} sizes; raise --step", most_sizes));

  std::vector<char> passed((to - from) / step + 1);
  {
    report::ProgressLine progress(workload.name + ": ");
    std::mutex lock;
    std::size_t done = 0;
    support::parallel_for(passed.size(), [&](std::size_t index, std::size_t) {
      heap::HeapAnalysis unused;
      passed[index] = static_cast<char>(run_at(from + static_cast<Bytes>(index) * step, unused).how ==
                                        trace::RunEnd::How::succeeded);
      const std::lock_guard guard(lock);
      progress.show("Trying heap sizes", ++done, passed.size());
    });
  }
  const replay::PassingSizes sizes = replay::PassingSizes::of(from, step, passed);
  emit(options.output, options.output.format == "json" ? report::sweep_json(workload.name, sizes)
                                                       : report::sweep_text(workload.name, sizes));
  return sizes.safe ? Exit::ok : Exit::inconclusive;
}

}  // namespace memcontract::cli
