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

namespace memcontract {

/// An earlier build, and how today's differs from it.
struct PastBuild {
  std::string release;  ///< empty in a diff
  Build build;
  std::vector<TypeChange> changes;
};

/// A target's types, APIs, static RAM and stacks.
Json build_data(const TargetSummary& target, const Build& now, const std::vector<PastBuild>& past,
                const std::vector<Limit>& limits);

/// A workload beside its releases, a trace with all else that it tells, and a replayed heap.
Json app_data(const AppSummary& app, const std::string& target);
Json trace_data(const HeapReport& report);
Json replay_data(const HeapReplay& heap);

Json remark_data(const Remark& remark);

}  // namespace memcontract
