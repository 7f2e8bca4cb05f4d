// The results of `heap report` and `heap diff`, in each of their formats.
#pragma once

#include <string>
#include <vector>

#include "checker/heap/analysis.hpp"
#include "checker/heap/difference.hpp"

namespace memcontract::report {

std::string heap_text(const heap::HeapReport& report);
std::string heap_json(const heap::HeapReport& report);
/// Counters for live bytes and high water, slices for scenarios, and instants for failures and the peak.
std::string heap_perfetto(const heap::HeapReport& report);
/// A gzipped heap profile, in which "in use" means at the peak.
std::string heap_pprof(const heap::HeapReport& report);

std::string heap_diff_text(const model::HeapSummary& was, const model::HeapSummary& now,
                           const std::vector<heap::PeakPart>& parts);
std::string heap_diff_json(const model::HeapSummary& was, const model::HeapSummary& now,
                           const std::vector<heap::PeakPart>& parts);

/// One line, without its newline.
std::string heap_progress_text(const heap::HeapProgress& progress, std::int64_t lost);

}  // namespace memcontract::report
