// In which files the tokens of a string or of a list of numbers were written, through any macros.
#pragma once

#include <clang/AST/Expr.h>

#include <set>

#include "checker/extract/scan/source_files.hpp"

namespace memcontract::scan {

/// Names of files, and code::command_line.
using Origins = std::set<std::string>;

/// Fewer bytes than this are no secret, and turn up by chance.
inline constexpr std::size_t shortest_secret = 4;

class TokenOrigins {
 public:
  TokenOrigins(const clang::SourceManager& sources, SourceFiles& files) : sources_(sources), files_(files) {}

  void add_token(clang::SourceLocation token, Origins& origins) const;
  void add_string(const clang::StringLiteral& literal, Origins& origins) const;
  /// As in `{PASSWORD[0] ^ 1, PASSWORD[1] ^ 1}`.
  void add_strings_under(const clang::Stmt* statement, Origins& origins) const;
  /// Where at least `least` of the numbers under an expression stand in a row, with commas between them.
  /// Numbers that each have their own name, as in `{CONFIG_SMALL, CONFIG_LARGE}`, are no list from there.
  void add_rows(const clang::Expr& list, std::size_t least, Origins& origins) const;

 private:
  [[nodiscard]] std::string file_of(clang::SourceLocation location) const;
  [[nodiscard]] bool is_format_letter(clang::SourceLocation spelling) const;
  void add_made_token(clang::SourceLocation token, Origins& origins) const;

  const clang::SourceManager& sources_;
  SourceFiles& files_;
};

}  // namespace memcontract::scan
