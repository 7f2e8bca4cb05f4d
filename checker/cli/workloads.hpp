// Running a contract's apps, and predicting from its field traces.
#pragma once

#include "checker/check/check.hpp"
#include "checker/trace/run.hpp"

namespace memcontract::cli {

using Placeholders = std::vector<std::pair<std::string_view, std::string>>;

/// A command of the contract's, to be run in its folder.
support::Command command_for(const contract::Contract& contract, std::vector<std::string> words,
                             const Placeholders& values);

/// The last line that is not blank, cut short if it is very long.
std::string last_line_of(std::string_view text);

/// Only build ids in both the trace and the target's ELF file can show that.
bool is_of_another_build(const trace::TraceInfo& trace, const contract::Contract& contract,
                         const contract::Target& target);

/// What `{heap}` stands for outside a sweep.
Bytes roomy_heap(const contract::Workload& workload);

/// Runs `run` in the contract's folder, with `{heap}` and `{target}` filled in.
trace::RunEnd run_workload(const contract::Contract& contract, const contract::Workload& workload,
                           const std::string& target, Bytes heap, trace::TraceReader& reader);

/// Adds the target's workloads to its snapshot. They run on all cores.
void measure_workloads(const contract::Contract& contract, check::TargetInput& input);

/// Adds what `field_traces` would need on the target's build.
void predict_field_traces(const contract::Contract& contract, check::TargetInput& input);

}  // namespace memcontract::cli
