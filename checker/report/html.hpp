// One self-contained page. The program embeds the data, and the scripts in page/ draw what a reader opens.
// Where a viewer forbids scripts, the page shows the text report.
#pragma once

#include <string>
#include <vector>

#include "checker/explain/history.hpp"
#include "checker/explain/trends.hpp"
#include "checker/heap/report.hpp"
#include "checker/model/padding_plan.hpp"
#include "checker/replay/replay.hpp"
#include "checker/report/run.hpp"

namespace memcontract::report {

/// `histories` has one entry for each of the result's targets.
std::string check_html(const check::CheckResult& result, const std::vector<explain::BuildHistory>& histories,
                       std::span<const explain::TargetTrends> trends);
std::string diff_html(const explain::BuildHistory& history, const std::string& title);
/// The target's promises and heap model show in the byte maps.
std::string snapshot_html(const explain::BuildHistory& history, const contract::Target& target);
std::string history_html(std::span<const explain::TargetTrends> targets);
std::string run_html(const RunPage& run);
std::string padding_html(const model::PaddingPlan& plan);

std::string heap_html(const heap::HeapReport& report, const std::string& trace);
std::string replay_html(const std::vector<replay::HeapReplay>& heaps, const std::string& trace);

}  // namespace memcontract::report
