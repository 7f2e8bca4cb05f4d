// Where each string and byte array of a file's code was written, which decides whether it is private.
//
// LLVM's constants do not say where they come from, and clang copies, merges and splits them. So all that the
// source writes is listed by its bytes, and each array in the module is looked up in that list.
#pragma once

#include <clang/AST/ASTContext.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/IR/GlobalVariable.h>

#include "checker/code/program.hpp"
#include "checker/extract/scan/token_origins.hpp"

namespace memcontract::scan {

class WrittenData {
 public:
  WrittenData(const clang::ASTContext& context, SourceFiles& files)
      : context_(context), files_(files), tokens_(context.getSourceManager(), files) {}

  /// Lists what a function or a variable writes, with the constants and defaults that it uses.
  void add(const clang::Decl& declaration);

  /// Clang fills a short local array byte by byte. This gives those bytes a literal, and loads them from it.
  void move_stored_bytes_to_literals(llvm::Function& function);

  /// The strings and byte arrays in a variable's initial value.
  /// A literal has no declaration.
  [[nodiscard]] std::vector<code::DataPart> parts_of(const llvm::GlobalVariable& variable,
                                                     const clang::VarDecl* declaration) const;

 private:
  /// The variable or function in which something is written.
  using Owner = const clang::Decl*;
  struct Piece {
    support::Index length = 0;  ///< with the zeros at its end
    bool is_text = true;
    Origins origins;

    void merge(const Piece& other);
  };
  using Pieces = llvm::StringMap<Piece>;  ///< by their bytes, without the zeros at their end
  struct Uses {
    Pieces pieces;
    llvm::SetVector<Owner> constants;
  };
  struct Variable {
    const llvm::DataLayout& layout;
    Owner owner;
  };

  void enter(const clang::Decl* declaration);
  void follow_if_constant(const clang::ValueDecl* named, Owner owner);
  void visit(const clang::Stmt& statement, Owner owner);
  void add_list(const clang::InitListExpr& list, Owner owner);
  void add_piece(llvm::StringRef bytes, bool is_text, const Origins& origins, Owner owner);
  [[nodiscard]] std::optional<Piece> find(llvm::StringRef bytes, Owner owner) const;
  [[nodiscard]] Origins origins_of_all_in(Owner variable) const;
  [[nodiscard]] std::optional<Piece> piece_of(const llvm::Constant& value, const std::string& bytes,
                                              Owner owner) const;
  void add_parts(const llvm::Constant& value, std::uint64_t offset, const Variable& variable,
                 std::vector<code::DataPart>& parts) const;

  const clang::ASTContext& context_;
  SourceFiles& files_;
  TokenOrigins tokens_;
  llvm::SmallVector<std::pair<const clang::Stmt*, Owner>> pending_;
  llvm::DenseMap<Owner, Uses> uses_;
  Pieces pieces_;
};

}  // namespace memcontract::scan
