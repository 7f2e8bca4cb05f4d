#include "checker/extract/scan/symbol_writer.hpp"

#include <llvm/IR/GlobalValue.h>
#include <llvm/IR/Instructions.h>

#include <algorithm>

namespace memcontract::scan {
namespace {

constexpr support::Index leading_mark = support::Index{1} << 31;

bool is_leading(support::Index value) {
  return (value & leading_mark) != 0;
}

std::optional<code::Op> integer_op(unsigned opcode) {
  using code::Op;
  using Kind = llvm::Instruction;
  static const std::map<unsigned, Op> ops = {{Kind::Add, Op::add},
                                             {Kind::Sub, Op::subtract},
                                             {Kind::Mul, Op::multiply},
                                             {Kind::UDiv, Op::divide},
                                             {Kind::SDiv, Op::signed_divide},
                                             {Kind::URem, Op::remainder},
                                             {Kind::SRem, Op::signed_remainder},
                                             {Kind::Shl, Op::shift_left},
                                             {Kind::LShr, Op::shift_right},
                                             {Kind::AShr, Op::signed_shift_right},
                                             {Kind::And, Op::bit_and},
                                             {Kind::Or, Op::bit_or},
                                             {Kind::Xor, Op::bit_xor}};
  const auto found = ops.find(opcode);
  return found == ops.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

support::Index SymbolWriter::emit(code::Instruction instruction, llvm::ArrayRef<support::Index> operands) {
  using code::Op;
  const bool is_pure = code::is_arithmetic(instruction.op) || instruction.op == Op::select;
  const bool leads =
      instruction.op <= Op::undefined || (is_pure && std::ranges::all_of(operands, is_leading));
  instruction.line = leads ? symbol_.line : line;
  instruction.first_operand = symbol_.operand_list.size();
  instruction.operand_count = operands.size();
  symbol_.operand_list.insert(symbol_.operand_list.end(), operands.begin(), operands.end());
  std::vector<code::Instruction>& list = leads ? leading_ : executed_;
  list.push_back(instruction);
  return static_cast<support::Index>(list.size() - 1) | (leads ? leading_mark : 0);
}

support::Index SymbolWriter::emit(code::Op op, int bits, llvm::ArrayRef<support::Index> operands,
                                  std::uint64_t value) {
  const code::Instruction instruction{.op = op, .bits = static_cast<std::uint8_t>(bits), .value = value};
  if (op > code::Op::undefined) return emit(instruction, operands);
  const auto [entry, added] = leaves_.try_emplace({op, bits, value});
  return added ? entry->second = emit(instruction) : entry->second;
}

support::Index SymbolWriter::constant(int bits, std::uint64_t value) {
  return emit(code::Op::constant, bits, {}, value & llvm::maskTrailingOnes<std::uint64_t>(bits));
}

support::Index SymbolWriter::address(support::Index symbol) {
  return emit(code::Op::address, pointer_bits, {}, symbol);
}

support::Index SymbolWriter::formula(support::Index step) {
  if (const auto known = formulas_.find(step); known != formulas_.end()) return known->second;
  const FormulaStep& own = unit.formulas.step(step);
  llvm::SmallVector<support::Index, 3> operands;
  for (const support::Index operand : own.operands) operands.push_back(formula(operand));
  const support::Index value = own.op == code::Op::constant ? constant(own.bits, own.value)
                                                            : emit(own.op, own.bits, operands, own.value);
  return formulas_[step] = value;
}

int SymbolWriter::bits_of(support::Index value) const {
  return (is_leading(value) ? leading_[value & ~leading_mark] : executed_[value]).bits;
}

void SymbolWriter::mark_real(support::Index value) {
  (is_leading(value) ? leading_[value & ~leading_mark] : executed_[value]).is_real = true;
}

support::Index SymbolWriter::resize(support::Index value, int bits, Signedness signedness) {
  using code::Op;
  if (bits_of(value) == bits) return value;
  // A marker is 64 bits wide, whatever it stands for.
  if (is_leading(value) && leading_[value & ~leading_mark].op == Op::zero_extend) {
    const support::Index narrow = symbol_.operand_list[leading_[value & ~leading_mark].first_operand];
    if (bits_of(narrow) == bits) return narrow;
  }
  const Op extend = signedness == Signedness::as_signed ? Op::sign_extend : Op::zero_extend;
  return emit(bits_of(value) > bits ? Op::truncate : extend, bits, {value});
}

support::Index SymbolWriter::offset_by(support::Index address, std::uint64_t bytes) {
  if (bytes == 0) return address;
  return emit(code::Op::add, bits_of(address), {address, constant(bits_of(address), bytes)});
}

support::Index SymbolWriter::negate(support::Index condition) {
  return emit(code::Op::bit_xor, 1, {condition, constant(1, 1)});
}

support::Index SymbolWriter::choose(support::Index condition, support::Index if_true,
                                    support::Index if_false) {
  return emit(code::Op::select, bits_of(if_true), {condition, if_true, if_false});
}

support::Index SymbolWriter::compare(llvm::CmpInst::Predicate predicate, support::Index left,
                                     support::Index right) {
  using code::Op;
  using Test = llvm::ICmpInst;
  const bool is_negated = predicate == Test::ICMP_NE || Test::isLE(predicate) || Test::isGE(predicate);
  if (Test::isGT(predicate) || Test::isLE(predicate)) std::swap(left, right);
  const Op op = Test::isEquality(predicate) ? Op::equal
                : Test::isSigned(predicate) ? Op::signed_less
                                            : Op::less;
  const support::Index test = emit(op, 1, {left, right});
  return is_negated ? negate(test) : test;
}

support::Index SymbolWriter::call(const std::string& name, int bits,
                                  llvm::ArrayRef<support::Index> arguments) {
  Scalars operands = {address(unit.library_function(name.c_str()))};
  operands.append(arguments.begin(), arguments.end());
  return emit(code::Op::call, bits, operands);
}

bool SymbolWriter::is_too_wide(llvm::Type* type) const {
  return type->isSingleValueType() && unit.layout.getTypeSizeInBits(type).getKnownMinValue() > 64;
}

/// A vector, or a real number of more than 64 bits, counts as one scalar about which nothing is known.
void SymbolWriter::add_parts(llvm::Type* type, std::uint64_t offset,
                             llvm::SmallVector<ScalarPart, 1>& parts) const {
  if (auto* record = llvm::dyn_cast<llvm::StructType>(type)) {
    const llvm::StructLayout* layout = unit.layout.getStructLayout(record);
    for (unsigned i = 0; i < record->getNumElements(); ++i)
      add_parts(record->getElementType(i), offset + layout->getElementOffset(i), parts);
  } else if (auto* array = llvm::dyn_cast<llvm::ArrayType>(type)) {
    const std::uint64_t step = unit.layout.getTypeAllocSize(array->getElementType());
    for (std::uint64_t i = 0; i < array->getNumElements(); ++i)
      add_parts(array->getElementType(), offset + i * step, parts);
  } else if (type->isIntegerTy()) {
    for (unsigned low = 0; low < type->getIntegerBitWidth(); low += 64)
      parts.push_back({.offset = offset + low / 8,
                       .bits = static_cast<int>(std::min(type->getIntegerBitWidth() - low, 64U))});
  } else if (type->isSized()) {
    const auto bits =
        std::clamp<std::uint64_t>(unit.layout.getTypeSizeInBits(type).getKnownMinValue(), 1, 64);
    parts.push_back({.offset = offset, .bits = static_cast<int>(bits), .is_pointer = type->isPointerTy()});
  }
}

llvm::SmallVector<ScalarPart, 1> SymbolWriter::parts_of(llvm::Type* type) const {
  llvm::SmallVector<ScalarPart, 1> parts;
  add_parts(type, 0, parts);
  return parts;
}

Scalars SymbolWriter::unknown(llvm::Type* type, code::Op op) {
  Scalars values;
  for (const ScalarPart& part : parts_of(type)) values.push_back(emit(op, part.bits));
  return values;
}

Scalars SymbolWriter::scalars(const llvm::Value* value) {
  if (const auto known = values_.find(value); known != values_.end()) return known->second;
  const auto* fixed = llvm::dyn_cast<llvm::Constant>(value);
  const Scalars made =
      fixed != nullptr ? translate_constant(*fixed) : unknown(value->getType(), code::Op::undefined);
  return values_[value] = made;
}

support::Index SymbolWriter::scalar(const llvm::Value* value) {
  const Scalars all = scalars(value);
  return all.empty() ? constant(1, 0) : all.front();
}

Scalars SymbolWriter::translate_constant(const llvm::Constant& value) {
  llvm::Type* type = value.getType();
  if (llvm::isa<llvm::UndefValue>(value)) return unknown(type, code::Op::undefined);
  if (const auto* global = llvm::dyn_cast<llvm::GlobalValue>(&value))
    return {address(unit.symbol_of(*global))};
  if (type->isAggregateType()) {
    Scalars all;
    for (unsigned i = 0; value.getAggregateElement(i) != nullptr; ++i)
      all.append(scalars(value.getAggregateElement(i)));
    return all;
  }
  const auto parts = parts_of(type);
  if (parts.empty()) return {};
  const int bits = parts.front().bits;
  if (llvm::isa<llvm::ConstantPointerNull>(value))
    return {emit({.op = code::Op::constant, .bits = static_cast<std::uint8_t>(bits), .is_pointer = true})};
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&value)) {
    Scalars words;
    for (const ScalarPart& part : parts)
      words.push_back(
          constant(part.bits, integer->getValue().extractBitsAsZExtValue(part.bits, 8 * part.offset)));
    return words;
  }
  if (value.isNullValue()) return {constant(bits, 0)};
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&value))
    return {constant(bits, real->getValue().bitcastToAPInt().zextOrTrunc(64).getZExtValue())};
  const auto* operation = llvm::dyn_cast<llvm::Operator>(&value);
  const auto computed = operation != nullptr ? compute(*operation) : std::nullopt;
  return computed ? Scalars{*computed} : unknown(type, code::Op::undefined);
}

support::Index SymbolWriter::element_address(const llvm::GEPOperator& step) {
  support::Index address = scalar(step.getPointerOperand());
  const int bits = bits_of(address);
  llvm::MapVector<llvm::Value*, llvm::APInt> indexes;
  const unsigned index_bits = unit.layout.getIndexTypeSizeInBits(step.getType());
  llvm::APInt offset(index_bits, 0);
  if (!step.collectOffset(unit.layout, index_bits, indexes, offset)) return emit(code::Op::undefined, bits);
  for (const auto& [index, stride] : indexes) {
    support::Index distance = resize(scalar(index), bits, Signedness::as_signed);
    if (!stride.isOne())
      distance = emit(code::Op::multiply, bits, {distance, constant(bits, stride.getZExtValue())});
    address = emit(code::Op::add, bits, {address, distance});
  }
  // A pointer that is kept can end up in a size, as in `end - (char *)(header + 1)`, where the layout plays
  // no part.
  const auto only_accesses = [&](const llvm::User* user) {
    return llvm::getLoadStorePointerOperand(user) == &step;
  };
  const bool is_kept = step.getSourceElementType()->isStructTy() && llvm::isa<llvm::Instruction>(step) &&
                       !llvm::all_of(step.users(), only_accesses);
  if (!is_kept || offset.isZero()) return offset_by(address, offset.getZExtValue());
  return emit(code::Op::add, bits, {address, emit(code::Op::layout_offset, bits, {}, offset.getZExtValue())});
}

std::optional<support::Index> SymbolWriter::compute(const llvm::Operator& operation) {
  const auto fits = [&](llvm::Type* type) {
    return type->isSingleValueType() && !type->isVectorTy() && unit.layout.getTypeSizeInBits(type) <= 64;
  };
  if (operation.getNumOperands() == 0 || !fits(operation.getType()) ||
      !fits(operation.getOperand(0)->getType()))
    return std::nullopt;
  if (const auto* step = llvm::dyn_cast<llvm::GEPOperator>(&operation)) return element_address(*step);
  const int bits = parts_of(operation.getType()).front().bits;
  switch (operation.getOpcode()) {
    case llvm::Instruction::SExt:
      return resize(scalar(operation.getOperand(0)), bits, Signedness::as_signed);
    case llvm::Instruction::ZExt:
    case llvm::Instruction::Trunc:
    case llvm::Instruction::PtrToInt:
    case llvm::Instruction::IntToPtr:
    case llvm::Instruction::BitCast:
    case llvm::Instruction::AddrSpaceCast:
    case llvm::Instruction::Freeze:
      return resize(scalar(operation.getOperand(0)), bits);
    default:
      const auto op = integer_op(operation.getOpcode());
      if (!op) return std::nullopt;
      const support::Index left = scalar(operation.getOperand(0));
      return emit(*op, bits, {left, scalar(operation.getOperand(1))});
  }
}

void SymbolWriter::set_operand(support::Index instruction, support::Index position, support::Index value) {
  symbol_.operand_list[executed_[instruction].first_operand + position] = value;
}

support::Index SymbolWriter::final_index(support::Index value) const {
  return is_leading(value) ? value & ~leading_mark : value + static_cast<support::Index>(leading_.size());
}

void SymbolWriter::finish() {
  symbol_.instructions = leading_;
  symbol_.instructions.insert(symbol_.instructions.end(), executed_.begin(), executed_.end());
  for (const code::Instruction& instruction : symbol_.instructions) {
    for (support::Index position = 0; position < instruction.operand_count; ++position) {
      support::Index& operand = symbol_.operand_list[instruction.first_operand + position];
      if (!code::is_block_operand(instruction.op, position)) operand = final_index(operand);
    }
  }
}

}  // namespace memcontract::scan
