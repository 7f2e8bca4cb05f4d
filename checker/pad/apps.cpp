#include "checker/pad/apps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <numeric>

#include "checker/apps/app_needs.hpp"
#include "checker/heap/analysis.hpp"
#include "checker/report/status.hpp"
#include "checker/runs/machine_runs.hpp"
#include "checker/support/error.hpp"
#include "checker/support/parallel.hpp"
#include "checker/trace/reader.hpp"

namespace memcontract::pad {
namespace {

runs::Workloads workloads_of(const contract::Contract& contract, const contract::Target& target) {
  runs::Workloads own;
  for (const contract::Workload& workload : contract.workloads) {
    if (workload.is_of(target.name)) own.push_back(&workload);
  }
  return own;
}

/// The folder of a target's field traces, and those of its releases.
std::vector<fs::path> field_trace_folders(const contract::Contract& contract,
                                          const contract::Target& target) {
  if (!fs::is_directory(contract.field_traces)) return {};
  const fs::path own = contract.field_traces / target.name;
  std::vector<fs::path> folders = {fs::is_directory(own) ? own : contract.field_traces};
  for (const fs::path& below : std::set<fs::path>(fs::directory_iterator(folders.front()), {})) {
    if (fs::is_directory(below) && fs::is_directory(contract.baselines / below.filename()))
      folders.push_back(below);
  }
  return folders;
}

}  // namespace

Apps::Apps(const contract::Contract& contract, const contract::Target& target,
           const model::Snapshot& unpadded, const std::vector<fs::path>& traces,
           std::vector<std::string>& notes)
    : contract_(contract), target_(target) {
  for (const model::WorkloadRun& run :
       runs::measure_workloads(contract, workloads_of(contract, target), target))
    add_recorded(run.name, run.heap, notes);
  add_traces(traces, notes);
  add_traces(field_trace_folders(contract, target), notes);
  if (contract.has_engine(target)) add_scripts(unpadded, notes);
}

void Apps::add_recorded(const std::string& name, const model::HeapSummary& run,
                        std::vector<std::string>& notes) {
  if (!run.complete)
    return notes.push_back(fmt::format("'{}' is not counted: {}.", name, fmt::join(run.problems, "; ")));
  all.push_back({.name = name, .is_workload = true});
  unpadded_runs.push_back({.has_ended = true, .peak = {run.live_peak, run.at_peak}});
}

void Apps::add_traces(const std::vector<fs::path>& paths, std::vector<std::string>& notes) {
  std::vector<fs::path> traces;
  std::vector<fs::path> files;
  for (const fs::path& path : paths) runs::find_traces(path, traces, files);
  heap::Programs programs = heap::open_programs(files, contract_.root);
  std::ranges::copy(runs::linked_programs(contract_, target_), std::back_inserter(programs));
  for (const fs::path& file : traces) {
    const std::string name = support::project_path(fs::absolute(file), contract_.root);
    heap::HeapAnalysis analysis({target_.heap});
    trace::TraceReader reader(name, analysis);
    trace::read_trace_file(file, reader);
    const trace::TraceInfo& trace = reader.finish();
    if (trace.format == trace::TraceInfo::Format::none)
      throw InputError(name + ": it holds no frame of the recorder, and is no mtrace log");
    add_recorded(name, analysis.report(trace, heap::site_namer(trace, programs)).summary, notes);
  }
}

void Apps::add_scripts(const model::Snapshot& unpadded, std::vector<std::string>& notes) {
  const std::size_t recorded = all.size();
  try {
    runs::Engines engines(contract_, target_);
    apps::Session session(engines.of_build(unpadded), {});
    session.require_sound();
    for (const contract::Workload* workload : workloads_of(contract_, target_)) {
      if (!workload->script.empty())
        all.push_back({workload->name, runs::read_script(workload->script, workload->name), true});
    }
    for (apps::Script& script : runs::read_engine_scripts(contract_)) all.push_back({script.name, script});
    for (apps::Script& script : apps::built_in_scripts(session)) all.push_back({"", std::move(script)});
  } catch (const apps::EngineError& error) {
    all.resize(recorded);
    return notes.push_back(
        fmt::format("No script was run, since the engine cannot be run: {}.", error.what()));
  }
  std::vector<std::size_t> numbers(all.size() - recorded);
  std::iota(numbers.begin(), numbers.end(), recorded);
  std::ranges::move(run(unpadded, numbers), std::back_inserter(unpadded_runs));
  for (const std::size_t number : numbers) {
    if (all[number].is_workload && !unpadded_runs[number].has_ended)
      notes.push_back(fmt::format("'{}' is not counted: it does not end on the machine.", all[number].name));
  }
}

std::vector<AppRun> Apps::run(const model::Snapshot& build, const std::vector<std::size_t>& numbers,
                              Placement placement) const {
  std::vector<AppRun> results(numbers.size());
  if (std::ranges::none_of(numbers, [&](std::size_t number) { return all[number].script.has_value(); }))
    return results;
  runs::Engines engines(contract_, target_);
  const apps::Engine& engine = engines.of_build(build);
  std::vector<std::optional<apps::Session>> sessions(support::core_count());
  const apps::SessionOptions options = {.is_shifted = placement == Placement::shifted};
  // An engine that padding keeps from starting gives that as the result of every script.
  sessions.front().emplace(engine, options);
  const bool can_force = sessions.front()->collection_steps() <= apps::most_steps_to_force;
  report::ProgressLine progress(target_.name + ": ");
  std::mutex lock;
  std::size_t done = 0;
  support::parallel_for(numbers.size(), [&](std::size_t index, std::size_t thread) {
    const App& app = all[numbers[index]];
    if (!app.script) return;
    if (!sessions[thread]) sessions[thread].emplace(engine, options);
    sessions[thread]->set_collection(can_force || app.is_workload ? apps::Collection::forced
                                                                  : apps::Collection::natural);
    const apps::ScriptRun run = sessions[thread]->run(app.script->text, app.script->most_steps);
    results[index] = {run.has_ended(),
                      fmt::format("{}\n{}\n{}", apps::outcome_name(run.outcome), run.result, run.output),
                      {run.peak, apps::block_groups(run.at_peak)},
                      run.wrong_frees};
    const std::lock_guard guard(lock);
    progress.show("Running scripts", ++done, numbers.size());
  });
  return results;
}

void Apps::run_on_releases(std::vector<model::Baseline>& releases) const {
  runs::Engines engines(contract_, target_);
  for (model::Baseline& release : releases) {
    for (const contract::Workload* workload : workloads_of(contract_, target_)) {
      if (workload->script.empty()) continue;
      std::vector<model::WorkloadRun>& known = release.snapshot.workloads;
      std::erase_if(known, [&](const model::WorkloadRun& run) { return run.name == workload->name; });
      try {
        model::WorkloadRun run =
            runs::MachineApp(engines, engines.of_release(release, target_.heap), *workload).run();
        known.insert(std::ranges::upper_bound(known, run.name, {}, &model::WorkloadRun::name),
                     std::move(run));
      } catch (const apps::EngineError&) {
        continue;  // its update is then judged by its types alone
      }
    }
    engines.forget(release);
  }
}

}  // namespace memcontract::pad
