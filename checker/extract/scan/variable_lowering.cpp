#include "checker/extract/scan/variable_lowering.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <llvm/IR/GlobalVariable.h>

namespace memcontract::scan {
namespace {

/// A virtual table begins with the offset to the whole object and with its type.
constexpr std::int64_t slots_before_functions = 2;

class VariableLowering {
 public:
  VariableLowering(const llvm::GlobalVariable& variable, const UnitTables& unit, SizeFormulas& formulas,
                   PlaceNames& places, code::Symbol& symbol)
      : variable_(variable), formulas_(formulas), places_(places), symbol_(symbol), writer_(unit, symbol) {}

  void run(const clang::VarDecl* declaration) {
    add_constant(*variable_.getInitializer(), 0, 0);
    if (declaration != nullptr && declaration->getAnyInitializer() != nullptr)
      add_formulas(*declaration->getAnyInitializer(), declaration->getASTContext(), 0);
    writer_.finish();
    for (const auto& [offset, part] : computed_)
      symbol_.computed.push_back(
          {.offset = offset, .instruction = writer_.final_index(part.first), .place = part.second});
    symbol_.bytes.erase(symbol_.bytes.find_last_not_of('\0') + 1);
  }

 private:
  void write(std::uint64_t offset, std::string_view bytes) {
    if (symbol_.bytes.size() < offset + bytes.size()) symbol_.bytes.resize(offset + bytes.size());
    symbol_.bytes.replace(offset, bytes.size(), bytes);
  }

  void write(std::uint64_t offset, const llvm::APInt& number) {
    write(offset, {reinterpret_cast<const char*>(number.getRawData()), (number.getBitWidth() + 7) / 8});
  }

  /// `position` is the value's index in the array or struct around it.
  void add_constant(const llvm::Constant& value, std::uint64_t offset, unsigned position) {
    const llvm::DataLayout& layout = writer_.unit.layout;
    if (value.isNullValue() || llvm::isa<llvm::UndefValue>(value)) return;
    if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&value))
      return write(offset, integer->getValue());
    if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&value))
      return write(offset, real->getValue().bitcastToAPInt());
    if (const auto* data = llvm::dyn_cast<llvm::ConstantDataSequential>(&value))
      return write(offset, data->getRawDataValues());
    if (!llvm::isa<llvm::ConstantAggregate>(value)) {
      const bool is_virtual_table = variable_.getName().starts_with("_ZTV");
      computed_[offset] = {writer_.scalar(&value),
                           is_virtual_table ? places_.virtual_slot(position - slots_before_functions)
                                            : places_.in_variable(variable_, offset)};
      return;
    }
    auto* record = llvm::dyn_cast<llvm::StructType>(value.getType());
    for (unsigned i = 0; i < value.getNumOperands(); ++i) {
      const llvm::Constant& element = *value.getAggregateElement(i);
      const std::uint64_t distance = record != nullptr ? layout.getStructLayout(record)->getElementOffset(i)
                                                       : i * layout.getTypeAllocSize(element.getType());
      add_constant(element, offset + distance, i);
    }
  }

  void add_formulas(const clang::Expr& initializer, const clang::ASTContext& context, std::uint64_t offset) {
    if (const auto formula = formulas_.of_expression(initializer)) {
      const auto bits = static_cast<int>(context.getTypeSize(initializer.getType()));
      computed_[offset] = {writer_.resize(writer_.formula(*formula), bits),
                           places_.in_variable(variable_, offset)};
      return;
    }
    const auto* list = llvm::dyn_cast<clang::InitListExpr>(initializer.IgnoreImplicit());
    if (list == nullptr) return;
    if (const clang::ArrayType* array = context.getAsArrayType(list->getType())) {
      const std::uint64_t step = context.getTypeSizeInChars(array->getElementType()).getQuantity();
      for (unsigned i = 0; i < list->getNumInits(); ++i)
        add_formulas(*list->getInit(i), context, offset + i * step);
      return;
    }
    const clang::RecordDecl* record = list->getType()->getAsRecordDecl();
    const auto* with_bases = llvm::dyn_cast_or_null<clang::CXXRecordDecl>(record);
    if (record == nullptr || record->isUnion() || list->isTransparent()) {
      if (list->getNumInits() == 1) add_formulas(*list->getInit(0), context, offset);
      return;
    }
    unsigned next = with_bases != nullptr ? with_bases->getNumBases() : 0;
    for (const clang::FieldDecl* field : record->fields()) {
      if (field->isUnnamedBitField() || next >= list->getNumInits()) continue;
      const clang::Expr& value = *list->getInit(next++);
      if (field->isBitField()) {
        add_bit_field(*field, value, offset);
      } else {
        add_formulas(value, context, offset + context.getFieldOffset(field) / 8);
      }
    }
  }

  /// Code loads the whole unit that a bit-field shares with its neighbours, so that is what gets the formula.
  void add_bit_field(const clang::FieldDecl& field, const clang::Expr& value, std::uint64_t record_offset) {
    using code::Op;
    const auto formula = formulas_.of_expression(value);
    const llvm::DataLayout& layout = writer_.unit.layout;
    auto* record =
        formula ? llvm::dyn_cast<llvm::StructType>(writer_.unit.lowered_record(*field.getParent())) : nullptr;
    if (record == nullptr) return;
    const std::uint64_t first_bit = field.getASTContext().getFieldOffset(&field);
    const unsigned element = layout.getStructLayout(record)->getElementContainingOffset(first_bit / 8);
    const std::uint64_t start = layout.getStructLayout(record)->getElementOffset(element);
    const std::uint64_t length = layout.getTypeStoreSize(record->getElementType(element));
    const std::uint64_t width = field.getBitWidthValue(field.getASTContext());
    const std::uint64_t end = first_bit - 8 * start + width;
    if (length > sizeof(std::uint64_t) || end > 8 * length) return;
    const auto bits = static_cast<int>(8 * length);
    const std::uint64_t shift = layout.isBigEndian() ? bits - end : end - width;
    const std::uint64_t offset = record_offset + start;

    const std::uint64_t mask = llvm::maskTrailingOnes<std::uint64_t>(width);
    const support::Index own = writer_.emit(
        Op::bit_and, bits, {writer_.resize(writer_.formula(*formula), bits), writer_.constant(bits, mask)});
    const support::Index unit = computed_.contains(offset)
                                    ? computed_[offset].first
                                    : writer_.constant(bits, number_at(offset, length));
    const support::Index others =
        writer_.emit(Op::bit_and, bits, {unit, writer_.constant(bits, ~(mask << shift))});
    const support::Index placed = writer_.emit(Op::shift_left, bits, {own, writer_.constant(bits, shift)});
    computed_[offset] = {writer_.emit(Op::bit_or, bits, {others, placed}),
                         places_.in_variable(variable_, offset)};
  }

  /// Of bit-fields, which clang gives byte by byte in the target's order.
  [[nodiscard]] std::uint64_t number_at(std::uint64_t offset, std::uint64_t length) const {
    std::uint64_t number = 0;
    for (std::uint64_t i = 0; i < length; ++i) {
      const std::uint64_t at = offset + (writer_.unit.layout.isBigEndian() ? i : length - 1 - i);
      number = number << 8 | (at < symbol_.bytes.size() ? static_cast<unsigned char>(symbol_.bytes[at]) : 0U);
    }
    return number;
  }

  const llvm::GlobalVariable& variable_;
  SizeFormulas& formulas_;
  PlaceNames& places_;
  code::Symbol& symbol_;
  SymbolWriter writer_;
  std::map<support::Index, std::pair<support::Index, support::Index>>
      computed_;  ///< by offset, each value and its place
};

}  // namespace

void lower_variable(const llvm::GlobalVariable& variable, const clang::VarDecl* declaration,
                    const UnitTables& unit, SizeFormulas& formulas, PlaceNames& places,
                    code::Symbol& symbol) {
  symbol.size = unit.layout.getTypeAllocSize(variable.getValueType());
  symbol.is_constant = variable.isConstant();
  VariableLowering(variable, unit, formulas, places, symbol).run(declaration);
}

}  // namespace memcontract::scan
