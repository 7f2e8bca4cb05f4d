// What the `heap` commands share: reading traces, and the flags that name a heap model or a size.
#pragma once

#include <string>
#include <vector>

#include "checker/cli/flags.hpp"
#include "checker/heap/analysis.hpp"
#include "checker/heap/sites.hpp"

namespace memcontract::cli {

/// The model that `--heap` names; exact bytes without it. Throws InputError for an unknown one.
contract::HeapModel chosen_heap_model(const std::string& name);

/// Reads traces, `-` being standard input, with `--heap` and `--elf`. Throws InputError if a file holds no
/// trace at all, or if a program made none of them.
std::vector<heap::HeapReport> read_traces(
    const TraceFlags& flags, const std::vector<std::string>& files,
    std::size_t timeline_points = heap::AnalysisOptions().timeline_points);

/// A flag's size, as a contract writes one; 0 if it was not given. Throws InputError.
Bytes size_flag(const char* flag, const std::string& text);

/// Tells on standard error why a trace is not complete.
void tell_incomplete(const std::string& file, const model::HeapSummary& summary);

}  // namespace memcontract::cli
