// The data behind the HTML report. Only the scripts in page/ read it, so it is no stable format.
#pragma once

#include <string>
#include <vector>

#include "checker/check/build.hpp"
#include "checker/check/limits.hpp"
#include "checker/check/result.hpp"
#include "checker/diff/diff.hpp"
#include "checker/heap/report.hpp"
#include "checker/model/json_file.hpp"
#include "checker/replay/replay.hpp"

namespace memcontract::report {

/// An earlier build, and how today's differs from it.
struct PastBuild {
  std::string release;  ///< empty in a diff
  check::Build build;
  std::vector<diff::TypeChange> changes;
};

/// A target's types, APIs, static RAM and stacks.
model::Json build_data(const check::TargetSummary& target, const check::Build& now,
                       const std::vector<PastBuild>& past, const std::vector<check::Limit>& limits);

/// A workload beside its releases, a trace with all else that it tells, and a replayed heap.
model::Json app_data(const check::AppSummary& app, const std::string& target);
model::Json trace_data(const heap::HeapReport& report);
model::Json replay_data(const replay::HeapReplay& heap);

model::Json remark_data(const check::Remark& remark);

}  // namespace memcontract::report
