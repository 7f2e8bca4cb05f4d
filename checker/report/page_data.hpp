// The data behind the HTML report. Only the scripts in page/ read it, so it is no stable format.
#pragma once

#include <string>
#include <vector>

#include "checker/explain/history.hpp"
#include "checker/formats/json_file.hpp"
#include "checker/heap/report.hpp"
#include "checker/replay/replay.hpp"
#include "checker/report/run.hpp"

namespace memcontract::report {

/// A target's types, APIs, static RAM and stacks.
formats::Json build_data(const check::TargetSummary& target, const explain::BuildHistory& history);

/// A workload beside its releases, a trace with all else that it tells, and a replayed heap.
formats::Json app_data(const check::AppSummary& app, const check::TargetSummary& target);
formats::Json trace_data(const heap::HeapReport& report);
formats::Json replay_data(const replay::HeapReplay& heap);

/// An app with `fit`, beside one release.
formats::Json fit_data(const check::FitSummary& fit, const check::TargetSummary& target);
/// The trace of `run`, with what the script printed and the heap that it was given.
formats::Json script_run_data(const RunPage& run);

formats::Json remark_data(const check::Remark& remark);

}  // namespace memcontract::report
