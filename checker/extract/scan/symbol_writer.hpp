// Appends instructions to one symbol, and translates LLVM's constants, which functions and variables share.
//
// Values that need no execution must come first in a symbol, but turn up at any time. So they are numbered
// apart until finish() puts both lists together.
#pragma once

#include <llvm/IR/Constants.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Operator.h>

#include "checker/code/program.hpp"
#include "checker/extract/scan/size_formulas.hpp"

namespace memcontract::scan {

/// The scalars of one LLVM value: one, or all those of an aggregate.
using Scalars = llvm::SmallVector<support::Index, 1>;

/// A scalar inside a type.
struct ScalarPart {
  std::uint64_t offset = 0;
  int bits = 0;
  bool is_pointer = false;
};

/// What all symbols of one file share.
struct UnitTables {
  const llvm::DataLayout& layout;
  const SizeFormulas& formulas;
  /// The index of a global, or of a library function of that name, among the file's symbols.
  std::function<support::Index(const llvm::GlobalValue&)> symbol_of;
  std::function<support::Index(const char*)> library_function;
  std::function<llvm::Type*(const clang::RecordDecl&)> lowered_record;
};

class SymbolWriter {
 public:
  SymbolWriter(const UnitTables& unit, code::Symbol& symbol)
      : unit(unit), pointer_bits(static_cast<int>(unit.layout.getPointerSizeInBits())), symbol_(symbol) {}

  /// Arithmetic on values that need no execution needs none itself.
  support::Index emit(code::Instruction instruction, llvm::ArrayRef<support::Index> operands = {});
  support::Index emit(code::Op op, int bits, llvm::ArrayRef<support::Index> operands = {},
                      std::uint64_t value = 0);
  support::Index constant(int bits, std::uint64_t value);
  support::Index address(support::Index symbol);
  support::Index formula(support::Index step);
  support::Index resize(support::Index value, int bits, Signedness signedness = Signedness::as_unsigned);
  support::Index offset_by(support::Index address, std::uint64_t bytes);
  support::Index negate(support::Index condition);
  support::Index choose(support::Index condition, support::Index if_true, support::Index if_false);
  support::Index compare(llvm::CmpInst::Predicate predicate, support::Index left, support::Index right);
  /// Of a function of the C library's, or of the machine's. `bits` is 0 if it gives nothing.
  support::Index call(const std::string& name, int bits, llvm::ArrayRef<support::Index> arguments);

  Scalars scalars(const llvm::Value* value);
  support::Index scalar(const llvm::Value* value);
  void define(const llvm::Value* value, Scalars scalars) { values_[value] = std::move(scalars); }
  [[nodiscard]] llvm::SmallVector<ScalarPart, 1> parts_of(llvm::Type* type) const;
  /// Whether it is a number or a vector of more than 64 bits.
  [[nodiscard]] bool is_too_wide(llvm::Type* type) const;
  /// Arithmetic, casts and address arithmetic, of an instruction or of a constant expression.
  std::optional<support::Index> compute(const llvm::Operator& operation);
  Scalars unknown(llvm::Type* type, code::Op op = code::Op::opaque);

  [[nodiscard]] int bits_of(support::Index value) const;
  [[nodiscard]] support::Index executed_count() const { return executed_.size(); }
  void mark_real(support::Index value);
  /// Replaces an operand, for a phi whose values come later.
  void set_operand(support::Index instruction, support::Index position, support::Index value);

  /// Afterwards final_index() gives the place in the symbol of any number that was handed out.
  void finish();
  [[nodiscard]] support::Index final_index(support::Index value) const;

  const UnitTables& unit;
  const int pointer_bits;
  support::Index line = 0;  ///< of the instructions that are emitted next

 private:
  Scalars translate_constant(const llvm::Constant& value);
  support::Index element_address(const llvm::GEPOperator& step);
  void add_parts(llvm::Type* type, std::uint64_t offset, llvm::SmallVector<ScalarPart, 1>& parts) const;

  code::Symbol& symbol_;
  std::vector<code::Instruction> leading_;
  std::vector<code::Instruction> executed_;
  llvm::DenseMap<const llvm::Value*, Scalars> values_;
  std::map<std::tuple<code::Op, int, std::uint64_t>, support::Index> leaves_;
  llvm::DenseMap<support::Index, support::Index> formulas_;
};

}  // namespace memcontract::scan
