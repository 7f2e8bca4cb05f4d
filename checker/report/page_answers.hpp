// The sentence with which each HTML page opens.
#pragma once

#include <string>
#include <vector>

#include "checker/check/result.hpp"
#include "checker/diff/diff.hpp"
#include "checker/heap/report.hpp"
#include "checker/replay/replay.hpp"
#include "checker/report/messages.hpp"

namespace memcontract::report {

/// Whether the change may be merged. `messages` are those that it brought.
std::string check_answer(const check::CheckResult& result, const std::vector<Message>& messages);
/// Whether the check passed, and yet leaves its reader something to do or to doubt.
bool is_conditional_pass(const check::CheckResult& result, const std::vector<Message>& messages);
/// "2 of the workloads and the prices".
std::string skipped_text(const check::CheckResult& result);
/// How many waivers the contract has, and what it grants. Empty if it has neither.
std::string decisions_text(const check::CheckResult& result);

std::string diff_answer(const std::vector<diff::TypeChange>& changes);
std::string snapshot_answer(const model::Snapshot& snapshot);
/// Whether requests failed, how high the peak was, when it was, and what held most of it.
std::string heap_answer(const heap::HeapReport& report);
/// Whether the run fits, and what it needs. A heap that ran out comes first, then one that is too small.
std::string replay_answer(const std::vector<replay::HeapReplay>& heaps);

}  // namespace memcontract::report
