// Running a contract's apps, and predicting from its field traces.
#pragma once

#include "checker/check/check.hpp"
#include "checker/trace/run.hpp"

namespace memcontract {

/// What `{heap}` stands for outside a sweep.
Bytes roomy_heap(const Workload& workload);

/// Runs `run` in the contract's folder, with `{heap}` and `{target}` filled in.
RunEnd run_workload(const Contract& contract, const Workload& workload, const std::string& target, Bytes heap,
                    TraceReader& reader);

/// Adds the target's workloads to its snapshot. They run on all cores.
void measure_workloads(const Contract& contract, TargetInput& input);

/// Adds what `field_traces` would need on the target's build.
void predict_field_traces(const Contract& contract, TargetInput& input);

}  // namespace memcontract
