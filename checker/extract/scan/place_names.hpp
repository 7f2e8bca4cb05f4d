// Names the memory that a load or store touches. IR has only offsets, but two builds must agree on which
// field is which after a layout changed, and a call through a field goes to the functions stored in that
// field.
#pragma once

#include <clang/AST/Decl.h>
#include <llvm/IR/Module.h>

#include <map>

#include "checker/code/program.hpp"

namespace memcontract::scan {

class PlaceNames {
 public:
  PlaceNames(const clang::ASTContext& context, const llvm::Module& module, std::vector<code::Place>& places);

  void add_record(const llvm::Type* lowered, const clang::RecordDecl& record) { records_[lowered] = &record; }
  void add_variable(const llvm::Value* lowered, const clang::VarDecl& variable) {
    variables_[lowered] = &variable;
  }

  /// Writes the places onto the function's loads and stores, before the optimiser folds their addresses.
  void label(llvm::Function& function);
  /// The place of a load or a store.
  support::Index of_access(const llvm::Instruction& access);
  /// The place at an offset in a variable's initial value.
  support::Index in_variable(const llvm::GlobalVariable& variable, std::uint64_t offset);
  support::Index virtual_slot(std::int64_t slot);

 private:
  support::Index of_address(const llvm::Value* address);
  [[nodiscard]] std::optional<code::Place> field_at(clang::QualType type, std::uint64_t offset) const;
  support::Index add(const code::Place& place);

  const clang::ASTContext& context_;
  const llvm::DataLayout& layout_;
  std::vector<code::Place>& places_;
  std::map<code::Place, support::Index> known_;
  llvm::DenseMap<std::pair<const llvm::Type*, std::uint64_t>, support::Index> known_fields_;
  llvm::DenseMap<const llvm::Type*, const clang::RecordDecl*> records_;
  llvm::DenseMap<const llvm::Value*, const clang::VarDecl*> variables_;
};

}  // namespace memcontract::scan
