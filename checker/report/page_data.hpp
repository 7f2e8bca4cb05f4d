// The data behind the HTML report. Only the scripts in page/ read it, so it is no stable format.
#pragma once

#include <string>
#include <vector>

#include "checker/explain/history.hpp"
#include "checker/formats/json_file.hpp"
#include "checker/heap/report.hpp"
#include "checker/replay/replay.hpp"

namespace memcontract::report {

/// A target's types, APIs, static RAM and stacks.
formats::Json build_data(const check::TargetSummary& target, const explain::BuildHistory& history);

/// A workload beside its releases, a trace with all else that it tells, and a replayed heap.
formats::Json app_data(const check::AppSummary& app, const check::TargetSummary& target);
formats::Json trace_data(const heap::HeapReport& report);
formats::Json replay_data(const replay::HeapReplay& heap);

/// Each app with `fit`, once for each release that recorded its safe heap.
formats::Json fits_data(const check::CheckResult& result, const check::TargetSummary& target,
                        const explain::BuildHistory& history);

formats::Json remark_data(const check::Remark& remark);

}  // namespace memcontract::report
