// Names a trace's call sites from the programs that made it.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "checker/extract/dwarf/symbols.hpp"
#include "checker/heap/analysis.hpp"

namespace memcontract::heap {

using Programs = std::vector<std::shared_ptr<extract::ProgramSymbols>>;

/// Throws InputError for a file that is no linked program.
Programs open_programs(const std::vector<std::filesystem::path>& files, const std::filesystem::path& root);

/// Whether the trace came from this program or library: by build id, or in an mtrace log by file name.
bool made_trace(const extract::ProgramSymbols& program, const trace::TraceInfo& trace);

/// Programs that did not make the trace are never used. The trace must outlive the result.
SiteNamer site_namer(const trace::TraceInfo& trace, const Programs& programs);

}  // namespace memcontract::heap
