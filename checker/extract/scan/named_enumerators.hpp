// The enumerators that a function or an initial value names. Code holds only their numbers, so without the
// names, a case that was renumbered could not be told from a quantity that changed.
#pragma once

#include <clang/AST/Decl.h>

#include <vector>

#include "checker/code/program.hpp"

namespace memcontract::scan {

/// Of a function's body or a variable's initialiser, sorted by name. It leaves out quantities, as in
/// `enum { buffer_bytes = 64 };`.
std::vector<code::Enumerator> named_enumerators(const clang::Decl& definition);

}  // namespace memcontract::scan
