// What the `heap` commands share.
#pragma once

#include <string>
#include <vector>

#include "checker/cli/commands.hpp"
#include "checker/heap/analysis.hpp"
#include "checker/heap/sites.hpp"

namespace memcontract {

/// The model that `--heap` names; exact bytes without it. Throws InputError for an unknown one.
HeapModel chosen_heap_model(const Options& options);

/// Reads traces, `-` being standard input, with `--heap` and `--elf`. Throws InputError if a file holds no
/// trace at all, or if a program made none of them.
std::vector<HeapReport> read_traces(const Options& options, const std::vector<std::string>& files,
                                    std::size_t timeline_points = AnalysisOptions().timeline_points);

/// Tells on standard error why a trace is not complete.
void tell_incomplete(const std::string& file, const HeapSummary& summary);

}  // namespace memcontract
