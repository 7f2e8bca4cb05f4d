// Ties the size that a `new` expression passes to its type. Clang works that size out while it generates
// code, so there is no `sizeof` to mark beforehand; the call is found again by its line and column.
#pragma once

#include <clang/AST/ExprCXX.h>
#include <llvm/IR/InstrTypes.h>

#include "checker/extract/scan/size_formulas.hpp"

namespace memcontract::scan {

/// Adds the `new` expressions that run when a function is called or a variable is initialised.
void find_new_expressions(const clang::Decl& declaration, std::vector<const clang::CXXNewExpr*>& found);

/// Puts markers into the size argument of a call of `operator new`, if one of the expressions made that call.
void mark_new_size(llvm::CallBase& call, const std::vector<const clang::CXXNewExpr*>& expressions,
                   const clang::ASTContext& context, SizeFormulas& formulas);

}  // namespace memcontract::scan
