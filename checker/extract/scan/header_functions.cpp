#include "checker/extract/scan/header_functions.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/Builtins.h>

#include "checker/model/file_names.hpp"

namespace memcontract::scan {

bool HeaderFunctions::is_in_header(const clang::FunctionDecl& definition) const {
  const extract::SourcePath& path = files_.path(definition.getLocation());
  return !path.system && !files_.is_main(definition.getLocation()) && !model::is_source_file(path.name);
}

bool HeaderFunctions::calls_out(const clang::FunctionDecl& definition) {
  const auto [known, is_first] = calls_out_.try_emplace(&definition, true);
  if (!is_first) return known->second;
  const bool answer = definition.getBody() != nullptr && has_outward_call(*definition.getBody());
  return calls_out_[&definition] = answer;
}

bool HeaderFunctions::has_outward_call(const clang::Stmt& statement) {
  if (const auto* call = llvm::dyn_cast<clang::CallExpr>(&statement)) {
    const clang::FunctionDecl* callee = call->getDirectCallee();
    if (callee == nullptr) return true;
    const clang::Builtin::Context& builtins = callee->getASTContext().BuiltinInfo;
    const unsigned builtin = callee->getBuiltinID();
    const bool is_instruction =
        builtin != 0 && !builtins.isLibFunction(builtin) && !builtins.isPredefinedLibFunction(builtin);
    // What the source file defines must not decide it, since a precompiled header has not seen that.
    const clang::FunctionDecl* body = callee->getDefinition();
    const bool is_inline = body != nullptr && body->isInlined() && !files_.is_main(body->getLocation());
    if (is_inline ? calls_out(*body) : !is_instruction) return true;
  }
  return llvm::any_of(statement.children(),
                      [&](const clang::Stmt* child) { return child != nullptr && has_outward_call(*child); });
}

}  // namespace memcontract::scan
