// Where each string and byte array of a file's code was written, which decides whether it is private.
//
// LLVM's constants do not say where they come from, and clang copies, merges and splits them. So all that the
// source writes is listed by its bytes, and each array in the module is looked up in that list.
#pragma once

#include <clang/AST/Expr.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/IR/GlobalVariable.h>

#include <set>

#include "checker/code/program.hpp"
#include "checker/extract/scan/source_files.hpp"

namespace memcontract::scan {

class WrittenData {
 public:
  WrittenData(const clang::ASTContext& context, SourceFiles& files) : context_(context), files_(files) {}

  /// Lists what a function or a variable writes, with the constants and defaults that it uses.
  void add(const clang::Decl& declaration);

  /// Clang fills a short local array byte by byte. This gives those bytes a literal, and loads them from it.
  void move_stored_bytes_to_literals(llvm::Function& function);

  /// The strings and byte arrays in a variable's initial value.
  [[nodiscard]] std::vector<code::DataPart> parts_of(const llvm::GlobalVariable& variable) const;

 private:
  using Files = std::set<std::string>;
  struct Piece {
    support::Index length = 0;  ///< with the zeros at its end
    bool is_text = true;
    Files files;
  };

  void visit(const clang::Stmt& statement, std::vector<const clang::Stmt*>& pending);
  void enter(const clang::Decl* declaration, std::vector<const clang::Stmt*>& pending);
  void add_string(const clang::StringLiteral& literal);
  void add_list(const clang::InitListExpr& list);
  void add_piece(llvm::StringRef bytes, bool is_text, const Files& files);
  [[nodiscard]] std::string file_of(clang::SourceLocation location) const;
  [[nodiscard]] bool is_format_letter(clang::SourceLocation spelling) const;
  void add_origins(clang::SourceLocation token, Files& files) const;
  void add_origins_of_made_token(clang::SourceLocation token, Files& files) const;
  void add_origins_of_numbers(const clang::InitListExpr& list, Files& files) const;
  [[nodiscard]] std::optional<Piece> find(llvm::StringRef bytes) const;
  void add_parts(const llvm::Constant& value, std::uint64_t offset, const llvm::DataLayout& layout,
                 std::vector<code::DataPart>& parts) const;

  const clang::ASTContext& context_;
  SourceFiles& files_;
  llvm::DenseSet<const clang::Decl*> entered_;
  llvm::StringMap<Piece> pieces_;  ///< by their bytes, without the zeros at their end
};

}  // namespace memcontract::scan
