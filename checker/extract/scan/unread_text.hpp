// What can be told about code that clang refused, from its tokens alone: what it calls, and whether it still
// means the same. Macros are followed, since they can hide both a call and a size.
#pragma once

#include <clang/Frontend/CompilerInstance.h>

#include <map>
#include <optional>
#include <set>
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
  std::set<std::string> names;      ///< all that it has, also through macros
  /// The names in its operands of `sizeof` and `new`. Unset if a macro or a variable hides what those mean.
  std::optional<std::set<std::string>> sized_names;
};

class UnreadTexts {
 public:
  UnreadTexts(clang::CompilerInstance& compiler, SourceFiles& files) : compiler_(compiler), files_(files) {}

  UnreadText study(clang::SourceRange range);
  /// The records whose size a function's text may take, as Scan::unread_uses names them.
  [[nodiscard]] std::set<std::string> records_sized_by(const UnreadText& text,
                                                       const clang::FunctionDecl& function) const;
  /// The variables outside functions whose initial values the text may use. `function` may be null.
  [[nodiscard]] std::vector<const clang::VarDecl*> variables_named_by(
      const UnreadText& text, const clang::FunctionDecl* function) const;
  /// The project's functions that have the name of one that the text calls.
  [[nodiscard]] std::vector<const clang::FunctionDecl*> functions_called_by(const UnreadText& text) const;
  /// The text around an error that belongs to no declaration which clang understood. Invalid if it has no
  /// braces.
  [[nodiscard]] clang::SourceRange fragment_around(clang::SourceLocation error) const;

 private:
  using Tokens = std::vector<std::string>;

  [[nodiscard]] Tokens tokens_in(clang::SourceRange range) const;
  [[nodiscard]] bool is_callable(const std::string& token) const;
  [[nodiscard]] Tokens macro_body(const std::string& name, clang::SourceLocation use) const;
  [[nodiscard]] Tokens constant_values(const std::string& name) const;
  [[nodiscard]] std::optional<std::set<std::string>> sized_names(const Tokens& tokens) const;
  void index_declarations(const clang::DeclContext& scope);

  clang::CompilerInstance& compiler_;
  SourceFiles& files_;
  /// Those outside functions, by their plain names. They are gathered when first needed.
  std::multimap<std::string, const clang::NamedDecl*> declarations_;
};

}  // namespace memcontract::scan
