// One self-contained page. The program embeds the data, and the scripts in page/ draw what a reader opens.
// Where a viewer forbids scripts, the page shows the text report.
#pragma once

#include <string>
#include <vector>

#include "checker/check/check.hpp"
#include "checker/diff/diff.hpp"
#include "checker/heap/report.hpp"
#include "checker/replay/replay.hpp"

namespace memcontract {

std::string check_html(const CheckResult& result, const Contract& contract,
                       const std::vector<TargetInput>& inputs);
std::string diff_html(const Snapshot& was, const Snapshot& now, const std::vector<TypeChange>& changes,
                      const std::string& title);
/// The target's promises and heap model show in the byte maps.
std::string snapshot_html(const Snapshot& snapshot, const Contract& contract, const Target& target);
std::string heap_html(const HeapReport& report, const std::string& trace);
std::string replay_html(const std::vector<HeapReplay>& heaps, const std::string& trace);

}  // namespace memcontract
