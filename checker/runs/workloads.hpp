// Running a contract's apps, and predicting from its field traces.
#pragma once

#include "checker/check/check.hpp"
#include "checker/heap/sites.hpp"
#include "checker/trace/run.hpp"

namespace memcontract::runs {

/// How often the runner of an app with `fit` must fail before that is believed.
inline constexpr int fit_tries = 4;

using Workloads = std::vector<const contract::Workload*>;
using Placeholders = std::vector<std::pair<std::string_view, std::string>>;

/// A command of the contract's, to be run in its folder.
support::Command command_for(const contract::Contract& contract, std::vector<std::string> words,
                             const Placeholders& values);

/// The target's ELF files may be objects or archives, or not be built yet. Call sites then stay addresses.
heap::Programs linked_programs(const contract::Contract& contract, const contract::Target& target);

/// Only build ids in both the trace and the target's ELF file can show that.
bool is_of_another_build(const trace::TraceInfo& trace, const contract::Contract& contract,
                         const contract::Target& target);

/// What `{heap}` stands for outside a sweep.
Bytes roomy_heap(const contract::Workload& workload);

/// Runs `run` in the contract's folder, with `{heap}` and `{target}` filled in.
trace::RunEnd run_workload(const contract::Contract& contract, const contract::Workload& workload,
                           const std::string& target, Bytes heap, trace::TraceReader& reader);

/// Runs those that are not for the machine once, on all cores, and gives their runs by name. One with `fit`
/// needs no recorder, and has no run if it succeeds without a trace.
std::vector<model::WorkloadRun> measure_workloads(const contract::Contract& contract,
                                                  const Workloads& workloads, const contract::Target& target);

/// Adds what `field_traces` would need on the target's build.
void predict_field_traces(const contract::Contract& contract, check::TargetInput& input);

/// Adds a trace, or the files of a folder: ELF files to `programs`, and the others but a README to `traces`.
void find_traces(const std::filesystem::path& path, std::vector<std::filesystem::path>& traces,
                 std::vector<std::filesystem::path>& programs);

}  // namespace memcontract::runs
