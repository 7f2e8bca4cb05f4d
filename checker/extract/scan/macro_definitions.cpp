#include "checker/extract/scan/macro_definitions.hpp"

#include <clang/AST/Expr.h>

#include "checker/extract/build/toolchain.hpp"

namespace memcontract::scan {

void define_macro(clang::Preprocessor& preprocessor, clang::IdentifierInfo& name, const clang::Token& value,
                  clang::SourceLocation place) {
  clang::MacroInfo* macro = preprocessor.AllocateMacroInfo(place);
  macro->setDefinitionEndLoc(place);
  macro->setTokens({value}, preprocessor.getPreprocessorAllocator());
  preprocessor.appendDefMacroDirective(&name, macro);
}

void define_counter_macro(clang::Preprocessor& preprocessor, const clang::RecordDecl& record) {
  if (!record.hasFlexibleArrayMember() || !preprocessor.isMacroDefined("__builtin_counted_by_ref")) return;
  for (const clang::FieldDecl* array : record.fields()) {
    if (!array->getType()->isIncompleteArrayType()) continue;
    const auto* counted = array->getType()->getAs<clang::CountAttributedType>();
    llvm::StringRef counter =
        counted != nullptr ? counted->getCoupledDecls().front().getDecl()->getName() : array->getName();
    clang::IdentifierInfo* name =
        preprocessor.getIdentifierInfo(array->getName().str().append(extract::counter_suffix));
    // Where arrays of one name have different counters, the macro names no member, so its user is refused.
    const clang::MacroInfo* known = preprocessor.getMacroInfo(name);
    if (known != nullptr && known->getReplacementToken(0).getIdentifierInfo()->getName() != counter)
      counter = name->getName();
    clang::Token value;
    value.startToken();
    preprocessor.CreateString(counter, value);
    value.setKind(clang::tok::identifier);
    value.setIdentifierInfo(preprocessor.getIdentifierInfo(counter));
    define_macro(preprocessor, *name, value,
                 preprocessor.getSourceManager().getFileLoc(array->getLocation()));
  }
}

}  // namespace memcontract::scan
