#include "checker/cli/workloads.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "checker/check/release.hpp"
#include "checker/cli/console.hpp"
#include "checker/cli/traces.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "checker/support/parallel.hpp"

namespace memcontract::cli {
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

void fill_in(std::string& word, std::string_view placeholder, const std::string& value) {
  for (std::size_t at = 0; (at = word.find(placeholder, at)) != std::string::npos; at += value.size())
    word.replace(at, placeholder.size(), value);
}

/// The target's ELF files may be objects or archives, or not be built yet. Call sites then stay addresses.
heap::Programs linked_programs(const contract::Contract& contract, const contract::Target& target) {
  try {
    return heap::open_programs(target.elf, contract.root);
  } catch (const InputError&) {
    return {};
  }
}

model::WorkloadRun measure_workload(const contract::Contract& contract, const contract::Workload& workload,
                                    const contract::Target& target) {
  BothPrices analysis(target.heap);
  trace::TraceReader reader(workload.name, analysis);
  std::string last_words;
  std::string failure;
  if (!workload.run.empty()) {
    trace::RunEnd end = run_workload(contract, workload, target.name, roomy_heap(workload), reader);
    if (end.how != trace::RunEnd::How::succeeded)
      failure = fmt::format("{} {}", workload.run.front(), end.failure);
    last_words = last_line_of(end.errors);
  } else if (fs::exists(workload.trace)) {
    trace::read_trace_file(workload.trace, reader);
  } else {
    failure = support::project_path(workload.trace, contract.root) + " is missing; record it first";
  }
  const trace::TraceInfo& trace = reader.finish();
  const heap::Programs programs = linked_programs(contract, target);
  model::WorkloadRun run = {workload.name, trace.build_id, analysis.requested.progress().live_peak,
                            analysis.priced.report(trace, heap::site_namer(trace, programs)).summary};
  const bool read_from_file = failure.empty() && workload.run.empty();
  if (read_from_file && is_of_another_build(trace, contract, target)) {
    failure = "its trace was made by another build than the target's `elf`; record it again";
  }
  if (!failure.empty()) {
    run.heap.complete = false;
    run.heap.problems = {failure + (last_words.empty() ? "" : " (" + last_words + ")")};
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
    for (const auto& [placeholder, value] : values) fill_in(word, placeholder, value);
  }
  return {std::move(words), contract.root};
}

std::string last_line_of(std::string_view text) {
  constexpr std::size_t longest = 200;
  text = text.substr(0, text.find_last_not_of("\r\n ") + 1);
  return std::string(text.substr(text.rfind('\n') + 1, longest));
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

void measure_workloads(const contract::Contract& contract, check::TargetInput& input) {
  const contract::Target& target = *input.target;
  std::vector<const contract::Workload*> own;
  for (const contract::Workload& workload : contract.workloads) {
    if (workload.is_of(target.name)) own.push_back(&workload);
  }
  std::vector<model::WorkloadRun>& runs = input.snapshot.workloads;
  runs.resize(own.size());
  ProgressLine progress(target.name + ": ");
  std::mutex lock;
  std::size_t done = 0;
  if (!own.empty()) progress.show("Running apps", done, own.size());
  support::parallel_for(own.size(), [&](std::size_t index, std::size_t) {
    runs[index] = measure_workload(contract, *own[index], target);
    const std::lock_guard guard(lock);
    progress.show("Running apps", ++done, own.size());
  });
  std::ranges::sort(runs, {}, &model::WorkloadRun::name);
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

}  // namespace memcontract::cli
