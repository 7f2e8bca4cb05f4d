// Lists the structs that one file sees, and its uses of them that padding would break.
#pragma once

#include "checker/extract/declarations.hpp"
#include "checker/extract/scan/source_files.hpp"

namespace memcontract::scan {

extract::RecordsInSource find_declarations(clang::ASTContext& context, SourceFiles& files);

}  // namespace memcontract::scan
