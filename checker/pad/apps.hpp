// The runs that a plan is priced and verified with: the contract's workloads, traces, and the built-in
// scripts.
#pragma once

#include "checker/apps/corpus.hpp"
#include "checker/model/baseline.hpp"
#include "checker/pad/counts.hpp"

namespace memcontract::pad {

struct App {
  std::string name;                    ///< empty for a built-in script
  std::optional<apps::Script> script;  ///< set if the machine runs it
  bool is_workload = false;            ///< or a trace
};

struct AppRun {
  bool has_ended = false;
  std::string answer;  ///< its outcome, result and output
  Peak peak;
  std::int64_t wrong_frees = 0;
};

/// Where the heap lies on the machine.
enum class Placement { usual, shifted };

class Apps {
 public:
  /// Runs them on the build that has no padding. What cannot be run is left out, with a note.
  Apps(const contract::Contract& contract, const contract::Target& target, const model::Snapshot& unpadded,
       const std::vector<std::filesystem::path>& traces, std::vector<std::string>& notes);

  /// Those of the given numbers that the machine runs; the others get an empty run.
  [[nodiscard]] std::vector<AppRun> run(const model::Snapshot& build, const std::vector<std::size_t>& numbers,
                                        Placement placement = Placement::usual) const;
  /// Replaces each release's runs of the machine's workloads with today's.
  void run_on_releases(std::vector<model::Baseline>& releases) const;

  std::vector<App> all;
  std::vector<AppRun> unpadded_runs;

 private:
  void add_recorded(const std::string& name, const model::HeapSummary& run, std::vector<std::string>& notes);
  void add_traces(const std::vector<std::filesystem::path>& paths, std::vector<std::string>& notes);
  void add_scripts(const model::Snapshot& unpadded, std::vector<std::string>& notes);

  const contract::Contract& contract_;
  const contract::Target& target_;
};

}  // namespace memcontract::pad
