// How C++ source can name a type from the end of its file, so that the firmware's compiler can be asked for
// its alignment in the first compilation.
#pragma once

#include <clang/AST/Decl.h>

#include <string>

namespace memcontract::scan {

/// Of a record or a typedef. Empty if it has none, as a local type.
std::string spelling_of(const clang::TypeDecl& type);

}  // namespace memcontract::scan
