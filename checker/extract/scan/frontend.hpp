// Runs clang on one file, inside this process.
#pragma once

#include "checker/extract/scan.hpp"
#include "checker/extract/source_paths.hpp"

namespace memcontract::scan {

/// `precompiled` names a header to start from, or is empty.
extract::ScanReply read_source(const extract::ScanRequest& request, const std::string& precompiled,
                               extract::SourcePaths& paths);

/// Writes `request.file`, which includes only `header`, to `output` in precompiled form. Nothing if the
/// header has no include guard: a source file will include it as well, which must then do nothing.
std::optional<extract::ScanReply> precompile_header(const extract::ScanRequest& request,
                                                    const std::string& header, const std::string& output,
                                                    extract::SourcePaths& paths);

}  // namespace memcontract::scan
