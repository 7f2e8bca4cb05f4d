#include "checker/runs/workloads.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "checker/check/release.hpp"
#include "checker/extract/measure.hpp"
#include "checker/heap/analysis.hpp"
#include "checker/report/status.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "checker/support/parallel.hpp"
#include "checker/trace/reader.hpp"

namespace memcontract::runs {
namespace {

/// A release that was priced by another model can only be compared by what was requested.
struct BothPrices final : trace::EventSink {
  explicit BothPrices(const contract::HeapModel& model) : priced({model}) {}

  void take(const trace::Event& event, const trace::TraceInfo& trace) override {
    priced.take(event, trace);
    requested.take(event, trace);
  }

  heap::HeapAnalysis priced;
  heap::HeapAnalysis requested;
};

std::optional<model::WorkloadRun> measure_workload(const contract::Contract& contract,
                                                   const contract::Workload& workload,
                                                   const contract::Target& target) {
  if (!workload.script.empty()) return std::nullopt;
  BothPrices analysis(target.heap);
  trace::TraceReader reader(workload.name, analysis);
  std::string failure;
  if (!workload.unmatched_files.empty()) {
    failure = "no file matches " + workload.unmatched_files;
  } else if (!workload.run.empty()) {
    const trace::RunEnd end = run_workload(contract, workload, target.name, roomy_heap(workload), reader);
    if (end.how != trace::RunEnd::How::succeeded)
      failure = fmt::format("{} {}", end.command, trace::failure_text(end));
  } else if (fs::exists(workload.trace)) {
    trace::read_trace_file(workload.trace, reader);
  } else {
    failure = support::project_path(workload.trace, contract.root) + " is missing; record it first";
  }
  const trace::TraceInfo& trace = reader.finish();
  const bool needs_no_trace = workload.fit && !workload.budget;
  if (needs_no_trace && failure.empty() && trace.format == trace::TraceInfo::Format::none)
    return std::nullopt;
  const heap::Programs programs = linked_programs(contract, target);
  model::WorkloadRun run = {workload.name, trace.build_id, analysis.requested.progress().live_peak,
                            analysis.priced.report(trace, heap::site_namer(trace, programs)).summary};
  const bool read_from_file = failure.empty() && workload.run.empty();
  if (read_from_file && is_of_another_build(trace, contract, target)) {
    failure = "its trace was made by another build than the target's `elf`; record it again";
  }
  if (!failure.empty()) {
    run.heap.complete = false;
    run.heap.problems = {failure};
  }
  return run;
}

}  // namespace

bool is_of_another_build(const trace::TraceInfo& trace, const contract::Contract& contract,
                         const contract::Target& target) {
  const heap::Programs programs = linked_programs(contract, target);
  const auto has_id = [](const auto& program) { return !program->build_id().empty(); };
  const auto made_it = [&](const auto& program) { return heap::made_trace(*program, trace); };
  return !trace.build_id.empty() && std::ranges::any_of(programs, has_id) &&
         std::ranges::none_of(programs, made_it);
}

support::Command command_for(const contract::Contract& contract, std::vector<std::string> words,
                             const Placeholders& values) {
  for (std::string& word : words) {
    for (const auto& [placeholder, value] : values)
      word = contract::with_placeholder_filled(word, placeholder, value);
  }
  return {std::move(words), contract.root};
}

heap::Programs linked_programs(const contract::Contract& contract, const contract::Target& target) {
  try {
    return heap::open_programs(target.elf, contract.root);
  } catch (const InputError&) {
    return {};
  }
}

Bytes roomy_heap(const contract::Workload& workload) {
  return workload.heap.value_or(std::max(Bytes{1} << 20, 2 * workload.budget.value_or(0)));
}

trace::RunEnd run_workload(const contract::Contract& contract, const contract::Workload& workload,
                           const std::string& target, Bytes heap, trace::TraceReader& reader) {
  support::Command command =
      command_for(contract, workload.run, {{"{heap}", std::to_string(heap)}, {"{target}", target}});
  return trace::run_traced({std::move(command), std::chrono::seconds(workload.timeout)}, reader);
}

std::vector<model::WorkloadRun> measure_workloads(const contract::Contract& contract,
                                                  const Workloads& workloads,
                                                  const contract::Target& target) {
  std::vector<model::WorkloadRun> runs;
  report::ProgressLine progress(target.name + ": ");
  std::mutex lock;
  std::size_t done = 0;
  if (!workloads.empty()) progress.show("Running apps", done, workloads.size());
  support::parallel_for(workloads.size(), [&](std::size_t index, std::size_t) {
    std::optional<model::WorkloadRun> run = measure_workload(contract, *workloads[index], target);
    for (int attempt = 1; attempt < fit_tries && workloads[index]->fit && run && !run->heap.complete;
         ++attempt)
      run = measure_workload(contract, *workloads[index], target);

    const std::lock_guard guard(lock);
    if (run) runs.push_back(std::move(*run));
    progress.show("Running apps", ++done, workloads.size());
  });
  std::ranges::sort(runs, {}, &model::WorkloadRun::name);
  return runs;
}

void find_traces(const std::filesystem::path& path, std::vector<std::filesystem::path>& traces,
                 std::vector<std::filesystem::path>& programs) {
  if (!std::filesystem::is_directory(path)) return traces.push_back(path);
  const std::set<std::filesystem::path> sorted(std::filesystem::directory_iterator(path), {});
  for (const std::filesystem::path& file : sorted) {
    const std::string name = file.filename();
    if (name.starts_with('.') || name.starts_with("README") || !std::filesystem::is_regular_file(file))
      continue;
    (extract::is_elf_file(file) ? programs : traces).push_back(file);
  }
}

void predict_field_traces(const contract::Contract& contract, check::TargetInput& input) {
  const contract::Target& target = *input.target;
  if (contract.field_traces.empty() || !input.snapshot.problems.empty()) return;
  const fs::path top = support::project_path(contract.field_traces, fs::current_path());
  if (!fs::is_directory(top))
    throw InputError(top.string() + ": `field_traces` names this folder, and there is none");
  const fs::path folder = fs::is_directory(top / target.name) ? top / target.name : top;
  const check::CurrentBuild build(contract, input);
  for (const model::Baseline& baseline : input.baselines) {
    std::vector<fs::path> traces;
    std::vector<fs::path> programs;
    if (fs::is_directory(folder / baseline.release)) find_traces(folder / baseline.release, traces, programs);
    if (&baseline == &input.baselines.back()) find_traces(folder, traces, programs);
    if (traces.empty() || !check::baseline_mismatch(baseline, target, input.snapshot).empty()) continue;
    input.predictions[baseline.release] =
        replay::predict(traces, programs, check::Release(baseline, build).types, {.otherwise = target.heap});
  }
}

}  // namespace memcontract::runs
