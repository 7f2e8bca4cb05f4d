// The workloads and prices that have no `run`, on the machine. A release is run on today's apps and probes,
// so what its baseline holds of them only saves time.
#pragma once

#include "checker/apps/heap_search.hpp"
#include "checker/runs/engines.hpp"
#include "checker/runs/workloads.hpp"

namespace memcontract::runs {

/// How the runs and fits that the machine made begin their digests of the program.
inline constexpr std::string_view machine_program = "machine:";

/// One app of the contract's, on one engine.
class MachineApp {
 public:
  /// Throws apps::EngineError, and InputError if the script cannot be read.
  MachineApp(const Engines& engines, const apps::Engine& engine, const contract::Workload& workload);

  [[nodiscard]] const std::string& name() const { return workload_.name; }
  /// Equal where the runs are.
  [[nodiscard]] const std::string& program() const { return program_; }
  [[nodiscard]] model::WorkloadRun run() const;
  /// Null unless it runs on a roomy heap.
  [[nodiscard]] std::unique_ptr<apps::HeapSearch> search() const;
  [[nodiscard]] std::optional<model::Fit> fit() const;

 private:
  const Engines& engines_;
  const apps::Engine& engine_;
  const contract::Workload& workload_;
  apps::Script script_;
  std::string program_;
};

/// Adds their runs to this build's snapshot, and puts today's in each release's, with the safe heaps of those
/// that have `fit`.
void run_apps_on_machine(Engines& engines, const Workloads& workloads, check::TargetInput& input);

/// Likewise.
void measure_prices_on_machine(Engines& engines, const contract::Prices& prices, check::TargetInput& input);

}  // namespace memcontract::runs
