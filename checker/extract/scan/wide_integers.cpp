#include "checker/extract/scan/wide_integers.hpp"

#include <llvm/IR/Constants.h>

#include <map>

namespace memcontract::scan {
namespace {

constexpr int bits_in_word = 64;

/// The first operand from bit `first` on, which may be negative, in the type of the result.
Scalars bits_from(const llvm::Instruction& instruction, std::int64_t first, Signedness signedness,
                  SymbolWriter& writer) {
  Scalars words = writer.scalars(instruction.getOperand(0));
  words.back() = writer.resize(words.back(), bits_in_word, signedness);
  const auto shifted = [&](code::Op op, support::Index word, std::int64_t by) {
    return writer.emit(op, bits_in_word, {word, writer.constant(bits_in_word, by)});
  };
  const auto word = [&](std::int64_t position) {
    if (position >= 0 && position < std::ssize(words)) return words[position];
    const bool repeats_sign = position > 0 && signedness == Signedness::as_signed;
    return repeats_sign ? shifted(code::Op::signed_shift_right, words.back(), bits_in_word - 1)
                        : writer.constant(bits_in_word, 0);
  };
  const std::int64_t within = first & (bits_in_word - 1);
  std::int64_t position = (first - within) / bits_in_word;
  Scalars result;
  for (const ScalarPart& part : writer.parts_of(instruction.getType())) {
    support::Index value = word(position++);
    if (within != 0) {
      const support::Index low = shifted(code::Op::shift_right, value, within);
      value = writer.emit(code::Op::bit_or, bits_in_word,
                          {low, shifted(code::Op::shift_left, word(position), bits_in_word - within)});
    }
    result.push_back(writer.resize(value, part.bits));
  }
  return result;
}

}  // namespace

std::optional<Scalars> lower_wide_integer(const llvm::Instruction& instruction, SymbolWriter& writer) {
  using llvm::Instruction;
  if (!instruction.getType()->isIntegerTy() || instruction.getNumOperands() == 0 ||
      !instruction.getOperand(0)->getType()->isIntegerTy())
    return std::nullopt;
  const unsigned opcode = instruction.getOpcode();
  const Signedness signedness = opcode == Instruction::SExt || opcode == Instruction::AShr
                                    ? Signedness::as_signed
                                    : Signedness::as_unsigned;
  if (instruction.isCast()) return bits_from(instruction, 0, signedness, writer);
  if (const auto* by =
          instruction.isShift() ? llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(1)) : nullptr) {
    const auto distance = static_cast<std::int64_t>(by->getLimitedValue(by->getBitWidth()));
    return bits_from(instruction, opcode == Instruction::Shl ? -distance : distance, signedness, writer);
  }
  if (!instruction.isBitwiseLogicOp()) return std::nullopt;
  static const std::map<unsigned, code::Op> masks = {{Instruction::And, code::Op::bit_and},
                                                     {Instruction::Or, code::Op::bit_or},
                                                     {Instruction::Xor, code::Op::bit_xor}};
  Scalars words = writer.scalars(instruction.getOperand(0));
  const Scalars others = writer.scalars(instruction.getOperand(1));
  for (std::size_t i = 0; i < words.size(); ++i)
    words[i] = writer.emit(masks.at(opcode), writer.bits_of(words[i]), {words[i], others[i]});
  return words;
}

}  // namespace memcontract::scan
