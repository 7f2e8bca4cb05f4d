// What can be told about code that clang refused, from its tokens alone: what it calls, and whether it still
// means the same. Macros are followed, since they can hide both a call and a size.
#pragma once

#include <clang/Frontend/CompilerInstance.h>

#include <map>
#include <string>
#include <vector>

#include "checker/extract/scan/source_files.hpp"
#include "checker/support/hash.hpp"

namespace memcontract::scan {

struct UnreadText {
  std::string declared;  ///< the last name before a bracket, ahead of the first brace; may be empty
  std::vector<std::string>
      called;  ///< the names after that brace that a bracket follows; `new` counts as one
  support::Digest definitions = 0;  ///< of the macros, enumerators and initial values that it names
};

class UnreadTexts {
 public:
  UnreadTexts(clang::CompilerInstance& compiler, SourceFiles& files) : compiler_(compiler), files_(files) {}

  UnreadText study(clang::SourceRange range);
  /// The text around an error that belongs to no declaration which clang understood. Invalid if it has no
  /// braces.
  [[nodiscard]] clang::SourceRange fragment_around(clang::SourceLocation error) const;

 private:
  using Tokens = std::vector<std::string>;

  [[nodiscard]] Tokens tokens_in(clang::SourceRange range) const;
  [[nodiscard]] bool is_callable(const std::string& token) const;
  [[nodiscard]] Tokens macro_body(const std::string& name, clang::SourceLocation use) const;
  Tokens constant_values(const std::string& name);
  void index_constants(const clang::DeclContext& scope);

  clang::CompilerInstance& compiler_;
  SourceFiles& files_;
  std::multimap<std::string, const clang::ValueDecl*> constants_;
  bool has_constants_ = false;  ///< they are gathered when first needed
};

}  // namespace memcontract::scan
