// The sentence with which each HTML page opens.
#pragma once

#include <string>
#include <vector>

#include "checker/check/result.hpp"
#include "checker/diff/diff.hpp"
#include "checker/heap/report.hpp"
#include "checker/replay/replay.hpp"

namespace memcontract::report {

/// Whether the change may be merged.
std::string check_answer(const check::CheckResult& result);
std::string diff_answer(const std::vector<diff::TypeChange>& changes);
std::string snapshot_answer(const model::Snapshot& snapshot);
/// How high the peak was, when it was, and what held most of it.
std::string heap_answer(const heap::HeapReport& report);
/// Whether the run fits, and what it needs. Of several heaps, one that is too small comes first.
std::string replay_answer(const std::vector<replay::HeapReplay>& heaps);

}  // namespace memcontract::report
