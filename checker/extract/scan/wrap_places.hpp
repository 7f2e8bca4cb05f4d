// Where the padding macros go in the text of a struct. They must all lie in one branch of any `#if`, since
// other builds take other branches.
#pragma once

#include <clang/AST/Decl.h>

#include <map>

#include "checker/extract/declarations.hpp"

namespace memcontract::scan {

/// One token of a file as it is written, comments and skipped branches included.
struct WrittenToken {
  std::size_t offset = 0;
  std::size_t end = 0;
  clang::tok::TokenKind kind = clang::tok::unknown;
  bool starts_line = false;
  bool is_in_directive = false;
  int branch = 0;  ///< equal within one branch of an `#if`
};

class WrapPlaceFinder {
 public:
  explicit WrapPlaceFinder(const clang::ASTContext& context) : context_(context) {}

  extract::Declaration of(const clang::RecordDecl& definition);

 private:
  const std::vector<WrittenToken>& tokens_of(clang::FileID file);
  /// Gives the obstacle, if there is one.
  std::string find_places(const clang::RecordDecl& definition, extract::WrapPlaces& places);

  const clang::ASTContext& context_;
  std::map<clang::FileID, std::vector<WrittenToken>> tokens_;
};

}  // namespace memcontract::scan
