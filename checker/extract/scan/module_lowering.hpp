// A whole LLVM module as the Program of one file, with what only the source knows: names, files and types.
#pragma once

#include <clang/CodeGen/ModuleBuilder.h>

#include "checker/code/program.hpp"
#include "checker/extract/scan/body_rewriter.hpp"
#include "checker/extract/scan/unread_text.hpp"

namespace memcontract::scan {

/// A function that clang could not compile, and that is in no module.
struct RefusedFunction {
  clang::FunctionDecl* function = nullptr;  ///< null for a fragment, in which clang recognised none
  clang::SourceRange range;
  unsigned line = 0;
  std::string reason;
  UnreadText text;
};

struct GeneratedCode {
  clang::ASTContext& context;
  clang::CodeGenerator& generator;
  SourceFiles& files;
  SizeFormulas& formulas;
  const BodyRewriter& rewriter;
  const UnreadTexts& unread_texts;
  const std::vector<const clang::VarDecl*>& variables;  ///< those outside functions
  const std::vector<RefusedFunction>& refused;
};

/// Adds the module's symbols and places to `program`, whose sizes are the ones that the formulas refer to.
/// The scan learns which files that code quotes or numbers.
void lower_module(const GeneratedCode& generated, code::Program& program, extract::Scan& scan);

}  // namespace memcontract::scan
