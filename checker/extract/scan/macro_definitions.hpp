// Macros that the scanner defines while it parses, where no flag can say it beforehand.
#pragma once

#include <clang/AST/Decl.h>
#include <clang/Lex/Preprocessor.h>

namespace memcontract::scan {

/// As `#define NAME VALUE` would at that place.
void define_macro(clang::Preprocessor& preprocessor, clang::IdentifierInfo& name, const clang::Token& value,
                  clang::SourceLocation place);

/// Says which member counts the record's flexible array, for the macro that stands in for GCC's
/// `__builtin_counted_by_ref`. See extract::counter_suffix.
void define_counter_macro(clang::Preprocessor& preprocessor, const clang::RecordDecl& record);

}  // namespace memcontract::scan
