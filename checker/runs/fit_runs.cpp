#include "checker/runs/fit_runs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <set>

#include "checker/apps/heap_search.hpp"
#include "checker/report/status.hpp"
#include "checker/runs/machine_runs.hpp"
#include "checker/support/files.hpp"
#include "checker/support/parallel.hpp"

namespace memcontract::runs {
namespace {

using Clock = std::chrono::steady_clock;

/// Tells a target's firmware and an app from any other: by the ELF files, the command, and the files that it
/// names.
class ProgramDigests {
 public:
  ProgramDigests(const contract::Contract& contract, const contract::Target& target) : root_(contract.root) {
    const auto is_file = [](const fs::path& file) { return fs::is_regular_file(file); };
    if (target.elf.empty() || !std::ranges::all_of(target.elf, is_file)) return;
    firmware_.emplace();
    for (const fs::path& file : target.elf) firmware_->add(support::read_file(file));
  }

  [[nodiscard]] std::string of(const contract::Workload& workload) const {
    if (!firmware_) return {};
    support::Hasher hasher = support::Hasher(*firmware_).add(workload.run);
    for (const std::string& word : workload.run) {
      std::error_code ignored;
      if (fs::is_regular_file(root_ / word, ignored)) hasher.add(support::read_file(root_ / word));
    }
    return fmt::format("{:016x}", hasher.digest());
  }

 private:
  fs::path root_;
  std::optional<support::Hasher> firmware_;
};

/// The searches of a target's apps, and their progress.
class FitRuns {
 public:
  FitRuns(Engines& engines, check::TargetInput& input)
      : engines_(engines), contract_(engines.contract), input_(input), progress_(input.target->name + ": ") {}

  /// Null, with a problem, if the app fails even on its roomy heap. For one thread at a time.
  apps::HeapSearch* search_of(const contract::Workload& workload) {
    const auto [entry, is_new] = searches_.try_emplace(&workload);
    if (!is_new) return entry->second.get();
    if (workload.is_on_machine()) return (entry->second = on_machine(workload).search()).get();
    const Bytes roomy = roomy_heap(workload);
    const Clock::time_point started = Clock::now();
    if (const trace::RunEnd end = run_surely(workload, roomy); end.how != trace::RunEnd::How::succeeded) {
      add_problem(workload,
                  fmt::format("on a heap of {} bytes, {} {}", roomy, end.command, trace::failure_text(end)));
      return nullptr;
    }
    // An engine that is short of memory collects far more often, and some then never end.
    constexpr int slowdown = 50;
    constexpr int least_seconds = 20;
    const auto patience = std::chrono::ceil<std::chrono::seconds>(slowdown * (Clock::now() - started));
    contract::Workload hurried = workload;
    hurried.timeout = std::min(workload.timeout, least_seconds + static_cast<int>(patience.count()));
    entry->second = std::make_unique<apps::HeapSearch>(
        [this, hurried](Bytes heap) {
          return run_surely(hurried, heap).how == trace::RunEnd::How::succeeded;
        },
        roomy);
    if (entry->second->runs_at(apps::heap_step)) {
      add_problem(workload,
                  "it runs on a heap of any size, so its command must be ignoring {heap} or failures");
      entry->second.reset();
    }
    return entry->second.get();
  }

  /// What tells this app on this firmware from any other.
  std::string program_of(const contract::Workload& workload, const ProgramDigests& digests) {
    return workload.is_on_machine() ? on_machine(workload).program() : digests.of(workload);
  }

  void note_flaky_runners() {
    for (const auto& [name, position] : flaky_) {
      input_.notes.push_back({contract_.file.string(), position.line,
                              fmt::format("the runner of '{}' is flaky: it failed, and then passed on the "
                                          "same heap; a size counts as failing only after {} tries",
                                          name, fit_tries)});
    }
  }

  void add_problem(const contract::Workload& workload, const std::string& why) {
    input_.fit_failures.try_emplace(workload.name, why);
    input_.snapshot.problems.push_back(
        {contract_.file.string(), workload.position.line,
         fmt::format("the heap that '{}' needs was not found: {}", workload.name, why)});
  }

  /// How many runs a search takes is only known at its end.
  void expect_runs(std::size_t count) { expected_ += count; }

 private:
  MachineApp on_machine(const contract::Workload& workload) {
    return {engines_, engines_.of_build(input_.snapshot), workload};
  }

  /// Where a runner fails now and then by itself, one failure says nothing of the heap.
  trace::RunEnd run_surely(const contract::Workload& workload, Bytes heap) {
    trace::RunEnd end = run(workload, heap);
    for (int attempt = 1; attempt < fit_tries && end.how == trace::RunEnd::How::failed; ++attempt) {
      end = run(workload, heap);
      const std::lock_guard guard(lock_);
      if (end.how == trace::RunEnd::How::succeeded) flaky_.emplace(workload.name, workload.position);
    }
    return end;
  }

  trace::RunEnd run(const contract::Workload& workload, Bytes heap) {
    trace::IgnoredEvents events;
    trace::TraceReader reader(workload.name, events, {.apply_labels = false});
    trace::RunEnd end = run_workload(contract_, workload, input_.target->name, heap, reader);
    const std::lock_guard guard(lock_);
    ++done_;
    progress_.show("Sampling heap sizes", done_, std::max(expected_, done_ + 1));
    return end;
  }

  Engines& engines_;
  const contract::Contract& contract_;
  check::TargetInput& input_;
  std::map<std::string, contract::Position> flaky_;
  std::map<const contract::Workload*, std::unique_ptr<apps::HeapSearch>> searches_;
  report::ProgressLine progress_;
  std::mutex lock_;
  std::size_t done_ = 0;
  std::size_t expected_ = 0;
};

/// A workload whose one roomy run failed is a problem already.
Workloads to_be_fitted(Workloads workloads, const model::Snapshot& snapshot) {
  std::erase_if(workloads, [&](const contract::Workload* workload) {
    const model::WorkloadRun* run = snapshot.find_workload(workload->name);
    return !workload->fit || (workload->is_on_machine() && run == nullptr) ||
           (run != nullptr && !run->heap.complete);
  });
  return workloads;
}

struct ReleasedApp {
  const contract::Workload* workload;
  Bytes safe_heap;
  apps::HeapSearch* search;
};

/// Raising the grant for one app moves the others' windows too, so it ends with a round in which none moves
/// it.
Bytes least_clean_grant(const std::vector<ReleasedApp>& released, Bytes grant) {
  for (Bytes before = -1; before != grant;) {
    before = grant;
    for (const ReleasedApp& app : released)
      grant = app.search->safe_from(app.safe_heap + grant) - app.safe_heap;
  }
  return grant;
}

}  // namespace

void find_safe_heaps(Engines& engines, const Workloads& workloads, check::TargetInput& input) {
  FitRuns runs(engines, input);
  std::vector<std::pair<const contract::Workload*, apps::HeapSearch*>> searches;
  for (const contract::Workload* workload : to_be_fitted(workloads, input.snapshot)) {
    if (apps::HeapSearch* search = runs.search_of(*workload)) searches.emplace_back(workload, search);
  }
  if (searches.empty()) return;
  constexpr std::size_t usual_runs = 120;
  runs.expect_runs(usual_runs * searches.size());
  std::vector<std::optional<Bytes>> candidates(searches.size());
  support::parallel_for(searches.size(), [&](std::size_t index, std::size_t) {
    candidates[index] = searches[index].second->bisect();
  });
  const ProgramDigests digests(engines.contract, *input.target);
  for (std::size_t index = 0; index < searches.size(); ++index) {
    const auto& [workload, search] = searches[index];
    if (const std::optional<Bytes> candidate = candidates[index]) {
      input.snapshot.fits.push_back(
          {workload->name, search->safe_from(*candidate), runs.program_of(*workload, digests)});
    } else {
      runs.add_problem(*workload,
                       "it runs on a heap of any size, so its driver must be ignoring the heap's size");
    }
  }
  runs.note_flaky_runners();
}

void scan_released_heaps(Engines& engines, const Workloads& workloads, check::TargetInput& input) {
  const Workloads fitted = to_be_fitted(workloads, input.snapshot);
  if (fitted.empty()) return;
  const contract::Contract& contract = engines.contract;
  FitRuns runs(engines, input);
  std::set<std::string> not_run;
  const ProgramDigests digests(contract, *input.target);
  for (const model::Baseline& baseline : input.baselines) {
    check::ReleaseScan& scan = input.scans[baseline.release];
    const Bytes grant = contract.reserve.grant(baseline.release);
    std::vector<ReleasedApp> released;
    for (const contract::Workload* workload : fitted) {
      const model::Fit* fit = baseline.snapshot.find_fit(workload->name);
      if (fit == nullptr) continue;
      if (grant == 0 && !fit->program.empty() && fit->program == runs.program_of(*workload, digests)) {
        scan.apps[workload->name] = {};
        if (!workload->is_on_machine()) not_run.insert(workload->name);
      } else if (!workload->is_on_machine() &&
                 fit->safe_heap + grant + fit->safe_heap / 10 >= roomy_heap(*workload)) {
        runs.add_problem(
            *workload, fmt::format("its `heap` must be well above the {} bytes that it needed in release {}",
                                   fit->safe_heap, baseline.release));
      } else if (apps::HeapSearch* search = runs.search_of(*workload)) {
        released.push_back({workload, fit->safe_heap, search});
        runs.expect_runs(apps::window_from(fit->safe_heap + grant).size());
      }
    }
    for (const ReleasedApp& app : released) {
      scan.apps[app.workload->name] = {.sizes = apps::window_from(app.safe_heap + grant).size(),
                                       .failed_at = app.search->failure_in_window(app.safe_heap + grant)};
    }
    scan.enough_grant = least_clean_grant(released, grant);
  }
  runs.note_flaky_runners();
  if (not_run.empty()) return;
  input.notes.push_back({.message = fmt::format("`fit` did not run {}, since the ELF file, the command and "
                                                "the files that it names are a release's; "
                                                "name in `run` any other file that it loads",
                                                support::count_text(not_run.size(), "app"))});
}

}  // namespace memcontract::runs
