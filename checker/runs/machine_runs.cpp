#include "checker/runs/machine_runs.hpp"

#include <fmt/format.h>

#include <mutex>

#include "checker/apps/app_needs.hpp"

#include "checker/apps/machine_prices.hpp"
#include "checker/report/status.hpp"
#include "checker/runs/price_runs.hpp"
#include "checker/support/parallel.hpp"

namespace memcontract::runs {
namespace {

/// About what the machine does in a second. A limit in steps gives the same result on a slow host.
constexpr std::int64_t steps_in_a_second = 300'000'000;

template <class Entry>
void replace_entry(std::vector<Entry>& entries, const std::string& name, std::optional<Entry> entry) {
  std::erase_if(entries, [&](const Entry& each) { return each.name == name; });
  if (entry) entries.insert(std::ranges::upper_bound(entries, name, {}, &Entry::name), std::move(*entry));
}

/// `known` are the builds whose runs may serve.
std::vector<model::WorkloadRun> run_all(const std::vector<MachineApp>& apps,
                                        const std::vector<model::Baseline>& known, const std::string& label) {
  std::vector<model::WorkloadRun> runs(apps.size());
  report::ProgressLine progress(label);
  std::mutex lock;
  std::size_t done = 0;
  support::parallel_for(apps.size(), [&](std::size_t index, std::size_t) {
    for (const model::Baseline& release : known) {
      const model::WorkloadRun* run = release.snapshot.find_workload(apps[index].name());
      if (run != nullptr && run->build_id == apps[index].program()) runs[index] = *run;
    }
    if (runs[index].name.empty()) runs[index] = apps[index].run();
    const std::lock_guard guard(lock);
    progress.show("Running apps", ++done, apps.size());
  });
  return runs;
}

std::vector<MachineApp> apps_on(const Engines& engines, const apps::Engine& engine,
                                const Workloads& workloads) {
  std::vector<MachineApp> apps;
  for (const contract::Workload* workload : workloads) apps.emplace_back(engines, engine, *workload);
  return apps;
}

/// What the release cannot run, it has not measured.
void run_on_release(Engines& engines, const Workloads& workloads, model::Baseline& release,
                    check::TargetInput& input) {
  model::Snapshot& snapshot = release.snapshot;
  std::vector<MachineApp> apps;
  std::vector<model::WorkloadRun> runs;
  try {
    apps = apps_on(engines, engines.of_release(release, release.heap), workloads);
    runs =
        run_all(apps, input.baselines, fmt::format("{}, release {}: ", engines.target.name, release.release));
  } catch (const apps::EngineError&) {
    runs.clear();  // the comparison of scripts says why
  }
  for (std::size_t index = 0; index < workloads.size(); ++index) {
    const std::string& name = workloads[index]->name;
    const bool has_run = index < runs.size() && runs[index].heap.complete;
    replace_entry(snapshot.workloads, name, has_run ? std::optional(runs[index]) : std::nullopt);
    const model::Fit* stored = snapshot.find_fit(name);
    if (has_run && stored != nullptr && stored->program == apps[index].program()) continue;
    replace_entry(snapshot.fits, name, has_run && workloads[index]->fit ? apps[index].fit() : std::nullopt);
  }
}

}  // namespace

MachineApp::MachineApp(const Engines& engines, const apps::Engine& engine, const contract::Workload& workload)
    : engines_(engines),
      engine_(engine),
      workload_(workload),
      script_(read_script(workload.script, workload.name)) {
  script_.most_steps = workload.timeout * steps_in_a_second;
  support::Hasher hasher = engines.settings(engine).add(engines.digest_of(engine));
  program_ = fmt::format("{}{:016x}", machine_program,
                         hasher.add(script_.text).add(workload.heap.value_or(0)).digest());
}

model::WorkloadRun MachineApp::run() const {
  const support::Digest key = support::Hasher().add(program_).add(workload_.timeout).digest();
  return engines_.remembered(fmt::format("run of {} as {}", name(), engines_.release_of(engine_)), key, [&] {
    model::HeapSummary summary = apps::run_app(engine_, script_, workload_.heap.value_or(0)).heap.summary;
    const Bytes peak = summary.live_peak;
    return model::WorkloadRun{name(), program_, peak, std::move(summary)};
  });
}

std::unique_ptr<apps::HeapSearch> MachineApp::search() const {
  const apps::ScriptRun roomy = apps::run_app(engine_, script_, 0).run;
  if (roomy.outcome != apps::RunOutcome::ok) return nullptr;
  return std::make_unique<apps::HeapSearch>(apps::app_runs_at(engine_, script_, roomy),
                                            apps::ample_heap(roomy));
}

std::optional<model::Fit> MachineApp::fit() const {
  return engines_.remembered(
      fmt::format("fit of {} as {}", name(), engines_.release_of(engine_)), support::digest_of(program_),
      [&] {
        const std::unique_ptr<apps::HeapSearch> heaps = search();
        const std::optional<Bytes> candidate = heaps ? heaps->bisect() : std::nullopt;
        return candidate ? std::optional(model::Fit{name(), heaps->safe_from(*candidate), program_})
                         : std::nullopt;
      });
}

void run_apps_on_machine(Engines& engines, const Workloads& workloads, check::TargetInput& input) {
  // The machine's figures and a runner's cannot be set against each other.
  for (model::Baseline& release : input.baselines) {
    for (const contract::Workload* workload : workloads) {
      const model::WorkloadRun* run = release.snapshot.find_workload(workload->name);
      if (workload->is_on_machine() || run == nullptr || !run->build_id.starts_with(machine_program))
        continue;
      replace_entry(release.snapshot.workloads, workload->name, {});
      replace_entry(release.snapshot.fits, workload->name, {});
    }
  }
  Workloads own = workloads;
  std::erase_if(own, [](const contract::Workload* workload) { return workload->script.empty(); });
  if (own.empty() || !input.snapshot.problems.empty()) return;
  try {
    for (const model::WorkloadRun& run : run_all(apps_on(engines, engines.of_build(input.snapshot), own),
                                                 input.baselines, engines.target.name + ": "))
      replace_entry(input.snapshot.workloads, run.name, std::optional(run));
  } catch (const apps::EngineError& error) {
    input.snapshot.problems.push_back({engines.contract.file.string(), own.front()->position.line,
                                       fmt::format("the engine cannot be run: {}", error.what())});
    return;
  }
  for (model::Baseline& release : input.baselines) {
    run_on_release(engines, own, release, input);
    engines.forget(release);
  }
}

void measure_prices_on_machine(Engines& engines, const contract::Prices& prices, check::TargetInput& input) {
  const auto measure = [&](const apps::Engine& engine) {
    support::Hasher key = engines.settings(engine).add(engines.digest_of(engine));
    for (const contract::Probe& probe : prices.probes)
      key.add(probe.name)
          .add(probe.what)
          .add(probe.each)
          .add(probe.setup)
          .add(probe.needs)
          .add(probe.position.line);
    return engines.remembered(fmt::format("prices as {}", engines.release_of(engine)),
                              key.add(prices.position.line).digest(),
                              [&] { return apps::measure_prices(engine, prices); });
  };
  if (!input.snapshot.problems.empty()) return;
  try {
    add_prices(engines.contract, measure(engines.of_build(input.snapshot)), input.snapshot);
  } catch (const apps::EngineError& error) {
    input.snapshot.problems.push_back({engines.contract.file.string(), prices.position.line,
                                       fmt::format("the engine cannot be run: {}", error.what())});
    return;
  }
  for (model::Baseline& release : input.baselines) {
    try {
      release.snapshot.prices = measure(engines.of_release(release, engines.target.heap)).list;
    } catch (const apps::EngineError&) {
      release.snapshot.prices.reset();  // the comparison of scripts says why
    }
    engines.forget(release);
  }
}

}  // namespace memcontract::runs
