// One self-contained page. The program embeds the data, and the scripts in page/ draw what a reader opens.
// Where a viewer forbids scripts, the page shows the text report.
#pragma once

#include <string>
#include <vector>

#include "checker/check/check.hpp"
#include "checker/diff/diff.hpp"
#include "checker/heap/report.hpp"
#include "checker/replay/replay.hpp"

namespace memcontract::report {

std::string check_html(const check::CheckResult& result, const contract::Contract& contract,
                       const std::vector<check::TargetInput>& inputs);
std::string diff_html(const model::Snapshot& was, const model::Snapshot& now,
                      const std::vector<diff::TypeChange>& changes, const std::string& title);
/// The target's promises and heap model show in the byte maps.
std::string snapshot_html(const model::Snapshot& snapshot, const contract::Contract& contract,
                          const contract::Target& target);
std::string heap_html(const heap::HeapReport& report, const std::string& trace);
std::string replay_html(const std::vector<replay::HeapReplay>& heaps, const std::string& trace);

}  // namespace memcontract::report
