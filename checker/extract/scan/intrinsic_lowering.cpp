#include "checker/extract/scan/intrinsic_lowering.hpp"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <map>

namespace memcontract::scan {
namespace {

using code::Native;
using code::Op;

class IntrinsicLowering {
 public:
  IntrinsicLowering(const llvm::Instruction& instruction, SymbolWriter& writer)
      : instruction_(instruction), writer_(writer) {}

  Scalars intrinsic() {
    const auto& call = llvm::cast<llvm::CallBase>(instruction_);
    if (!has_plain_types()) return writer_.unknown(call.getType());
    if (const auto* checked = llvm::dyn_cast<llvm::WithOverflowInst>(&call))
      return checked_arithmetic(*checked);
    if (const auto* saturating = llvm::dyn_cast<llvm::SaturatingInst>(&call)) return {saturated(*saturating)};
    if (const auto* extreme = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&call)) {
      const support::Index left = operand(0);
      const support::Index right = operand(1);
      return {writer_.choose(writer_.compare(extreme->getPredicate(), left, right), left, right)};
    }
    if (llvm::isa<llvm::MemIntrinsic>(call)) {
      const std::array arguments = {operand(0), operand(1), operand(2)};
      call_on_bytes(llvm::isa<llvm::MemSetInst>(call) ? "memset" : "memmove", arguments[0], arguments[1],
                    arguments[2]);
      return {};
    }
    if (const char* name = maths_function(call.getIntrinsicID())) return {call_maths(name, call.arg_size())};
    switch (call.getIntrinsicID()) {
      case llvm::Intrinsic::abs: {
        const support::Index value = operand(0);
        const support::Index zero = number(0);
        const support::Index negated = apply(Op::subtract, zero, value);
        return {writer_.choose(writer_.emit(Op::signed_less, 1, {value, zero}), negated, value)};
      }
      case llvm::Intrinsic::ctlz:
        return {writer_.emit(Op::leading_zeros, operand_bits(), {operand(0)})};
      case llvm::Intrinsic::cttz:
        return {native(Native::trailing_zeros, {operand(0)})};
      case llvm::Intrinsic::ctpop:
        return {native(Native::count_ones, {operand(0)})};
      case llvm::Intrinsic::bswap:
        return {native(Native::byte_swap, {operand(0)})};
      case llvm::Intrinsic::bitreverse:
        return {native(Native::bit_reverse, {operand(0)})};
      case llvm::Intrinsic::fshl:
      case llvm::Intrinsic::fshr:
        return {funnel_shift(call.getIntrinsicID())};
      case llvm::Intrinsic::ptrmask:
        return {apply(Op::bit_and, operand(0), writer_.resize(operand(1), operand_bits()))};
      case llvm::Intrinsic::fabs:
        return {magnitude()};
      case llvm::Intrinsic::copysign: {
        const support::Index sign = apply(Op::bit_and, operand(1), number(sign_bit()));
        return {apply(Op::bit_or, magnitude(), sign)};
      }
      case llvm::Intrinsic::fmuladd:
        return {native(Native::float_add,
                       {native(Native::float_multiply, {operand(0), operand(1)}), operand(2)})};
      case llvm::Intrinsic::is_fpclass:
        return {is_in_classes(llvm::cast<llvm::ConstantInt>(call.getArgOperand(1))->getZExtValue())};
      case llvm::Intrinsic::get_rounding:
        return {writer_.constant(32, static_cast<int>(llvm::RoundingMode::NearestTiesToEven))};
      case llvm::Intrinsic::frameaddress:
      case llvm::Intrinsic::stacksave:
        return {
            writer_.emit(Op::stack_slot, writer_.pointer_bits, {writer_.constant(writer_.pointer_bits, 0)})};
      case llvm::Intrinsic::stackrestore:
        writer_.call("memcontract_restore_stack", 0, {operand(0)});
        return {};
      case llvm::Intrinsic::returnaddress:
        return writer_.unknown(call.getType(), Op::undefined);
      case llvm::Intrinsic::eh_typeid_for:
        return {writer_.resize(operand(0), 32)};
      case llvm::Intrinsic::vastart:
        start_variadic();
        return {};
      case llvm::Intrinsic::vacopy: {
        const std::array lists = {operand(0), operand(1)};
        const int bytes = is_for("x86_64")    ? 8 + writer_.pointer_bits / 4
                          : is_for("aarch64") ? 32
                                              : writer_.pointer_bits / 8;
        call_on_bytes("memmove", lists[0], lists[1], writer_.constant(8, bytes));
        return {};
      }
      default:
        return writer_.unknown(call.getType());
    }
  }

  Scalars real() {
    using Kind = llvm::Instruction;
    static const std::map<unsigned, Native> kinds = {
        {Kind::FAdd, Native::float_add},      {Kind::FSub, Native::float_subtract},
        {Kind::FMul, Native::float_multiply}, {Kind::FDiv, Native::float_divide},
        {Kind::FPExt, Native::float_resize},  {Kind::FPTrunc, Native::float_resize},
        {Kind::SIToFP, Native::from_signed},  {Kind::UIToFP, Native::from_unsigned},
        {Kind::FPToSI, Native::to_signed},    {Kind::FPToUI, Native::to_unsigned}};
    if (!has_plain_types()) return writer_.unknown(instruction_.getType());
    if (const auto* test = llvm::dyn_cast<llvm::FCmpInst>(&instruction_)) return {compare_reals(*test)};
    if (instruction_.getOpcode() == Kind::FNeg) return {apply(Op::bit_xor, operand(0), number(sign_bit()))};
    if (instruction_.getOpcode() == Kind::FRem) return {call_maths("fmod", 2)};
    const auto kind = kinds.find(instruction_.getOpcode());
    if (kind == kinds.end()) return writer_.unknown(instruction_.getType());
    Scalars operands;
    for (unsigned i = 0; i < instruction_.getNumOperands(); ++i) operands.push_back(operand(i));
    return {native(kind->second, operands)};
  }

 private:
  static const char* maths_function(llvm::Intrinsic::ID id) {
    using namespace llvm::Intrinsic;
    namespace ids = llvm::Intrinsic;
    static const std::map<ID, const char*> names = {
        {ids::floor, "floor"},    {ids::ceil, "ceil"},      {ids::trunc, "trunc"},     {ids::rint, "rint"},
        {ids::nearbyint, "rint"}, {ids::roundeven, "rint"}, {ids::round, "round"},     {ids::lrint, "lrint"},
        {ids::llrint, "llrint"},  {ids::lround, "lround"},  {ids::llround, "llround"}, {ids::minnum, "fmin"},
        {ids::maxnum, "fmax"},    {ids::sqrt, "sqrt"},      {ids::fma, "fma"},         {ids::pow, "pow"},
        {ids::exp, "exp"},        {ids::exp2, "exp2"},      {ids::log, "log"},         {ids::log2, "log2"},
        {ids::log10, "log10"},    {ids::sin, "sin"},        {ids::cos, "cos"},         {ids::tan, "tan"},
        {ids::asin, "asin"},      {ids::acos, "acos"},      {ids::atan, "atan"},       {ids::sinh, "sinh"},
        {ids::cosh, "cosh"},      {ids::tanh, "tanh"},      {ids::ldexp, "ldexp"}};
    const auto found = names.find(id);
    return found == names.end() ? nullptr : found->second;
  }

  [[nodiscard]] bool has_plain_types() const {
    const auto is_plain = [&](llvm::Type* type) {
      const bool is_other_real = type->isFloatingPointTy() && !type->isFloatTy() && !type->isDoubleTy();
      return !is_other_real && !type->isVectorTy() && !writer_.is_too_wide(type);
    };
    return is_plain(instruction_.getType()) &&
           (instruction_.getNumOperands() == 0 || is_plain(instruction_.getOperand(0)->getType()));
  }

  [[nodiscard]] bool is_for(llvm::StringRef architecture) const {
    return llvm::StringRef(instruction_.getModule()->getTargetTriple()).starts_with(architecture);
  }

  support::Index operand(unsigned position) { return writer_.scalar(instruction_.getOperand(position)); }
  int operand_bits() { return writer_.bits_of(operand(0)); }
  [[nodiscard]] int result_bits() const { return writer_.parts_of(instruction_.getType()).front().bits; }
  /// These three are as wide as the first operand.
  support::Index number(std::uint64_t value) { return writer_.constant(operand_bits(), value); }
  std::uint64_t sign_bit() { return std::uint64_t{1} << (operand_bits() - 1); }
  support::Index apply(Op op, support::Index left, support::Index right) {
    return writer_.emit(op, operand_bits(), {left, right});
  }

  support::Index magnitude() { return apply(Op::bit_and, operand(0), number(sign_bit() - 1)); }

  support::Index native(Native kind, llvm::ArrayRef<support::Index> operands) {
    return writer_.emit(Op::native, result_bits(), operands, static_cast<std::uint64_t>(kind));
  }

  support::Index call_maths(const std::string& name, unsigned count) {
    Scalars arguments;
    for (unsigned i = 0; i < count; ++i) arguments.push_back(operand(i));
    return writer_.call(operand_bits() == 32 ? name + 'f' : name, result_bits(), arguments);
  }

  void call_on_bytes(const char* name, support::Index destination, support::Index source,
                     support::Index length) {
    const support::Index callee = writer_.address(writer_.unit.library_function(name));
    writer_.emit(Op::call, 0, {callee, destination, source, writer_.resize(length, writer_.pointer_bits)});
  }

  /// A predicate's four bits say whether it holds for equal, for greater, for less and for a NaN.
  support::Index compare_reals(const llvm::FCmpInst& test) {
    const std::array sides = {operand(0), operand(1)};
    const bool holds_for_nan = (test.getPredicate() & 8) != 0;
    const unsigned cases = holds_for_nan ? test.getInversePredicate() : test.getPredicate();
    support::Index holds = writer_.constant(1, 0);
    const auto add_case = [&](unsigned bit, Native relation, support::Index left, support::Index right) {
      if ((cases & bit) != 0) holds = writer_.emit(Op::bit_or, 1, {holds, native(relation, {left, right})});
    };
    add_case(1, Native::float_equal, sides[0], sides[1]);
    add_case(2, Native::float_less, sides[1], sides[0]);
    add_case(4, Native::float_less, sides[0], sides[1]);
    return holds_for_nan ? writer_.negate(holds) : holds;
  }

  /// Each class of floating-point numbers is one range of bit patterns.
  support::Index is_in_classes(std::uint64_t classes) {
    const std::uint64_t least_normal = std::uint64_t{1} << (operand_bits() == 32 ? 23 : 52);
    const std::uint64_t infinity = sign_bit() - least_normal;
    const std::uint64_t quiet = infinity + least_normal / 2;
    support::Index holds = writer_.constant(1, 0);
    const auto add_range = [&](unsigned wanted, support::Index value, std::uint64_t first,
                               std::uint64_t end) {
      if ((classes & wanted) == 0) return;
      const support::Index distance = apply(Op::subtract, value, number(first));
      holds =
          writer_.emit(Op::bit_or, 1, {holds, writer_.emit(Op::less, 1, {distance, number(end - first)})});
    };
    const auto add_signed = [&](unsigned positive, unsigned negative, std::uint64_t first,
                                std::uint64_t end) {
      add_range(positive, operand(0), first, end);
      add_range(negative, operand(0), sign_bit() + first, sign_bit() + end);
    };
    add_signed(llvm::fcPosZero, llvm::fcNegZero, 0, 1);
    add_signed(llvm::fcPosSubnormal, llvm::fcNegSubnormal, 1, least_normal);
    add_signed(llvm::fcPosNormal, llvm::fcNegNormal, least_normal, infinity);
    add_signed(llvm::fcPosInf, llvm::fcNegInf, infinity, infinity + 1);
    add_range(llvm::fcSNan, magnitude(), infinity + 1, quiet);
    add_range(llvm::fcQNan, magnitude(), quiet, sign_bit());
    return holds;
  }

  /// A shift by the whole width gives 0, so a distance of 0 needs no case of its own.
  support::Index funnel_shift(llvm::Intrinsic::ID direction) {
    const support::Index width = number(operand_bits());
    support::Index left = apply(Op::remainder, operand(2), width);
    support::Index right = apply(Op::subtract, width, left);
    if (direction == llvm::Intrinsic::fshr) std::swap(left, right);
    const support::Index high = apply(Op::shift_left, operand(0), left);
    return apply(Op::bit_or, high, apply(Op::shift_right, operand(1), right));
  }

  Scalars checked_arithmetic(const llvm::BinaryOpIntrinsic& call) {
    const support::Index left = writer_.scalar(call.getLHS());
    const support::Index right = writer_.scalar(call.getRHS());
    const int bits = writer_.bits_of(left);
    if (call.getBinaryOp() == llvm::Instruction::Mul) {
      const Op test = call.isSigned() ? Op::signed_multiply_overflows : Op::multiply_overflows;
      return {writer_.emit(Op::multiply, bits, {left, right}), writer_.emit(test, 1, {left, right})};
    }
    const bool adds = call.getBinaryOp() == llvm::Instruction::Add;
    const support::Index value = writer_.emit(adds ? Op::add : Op::subtract, bits, {left, right});
    const Op less = call.isSigned() ? Op::signed_less : Op::less;
    const support::Index moved_back =
        adds ? writer_.emit(less, 1, {value, left}) : writer_.emit(less, 1, {left, value});
    if (!call.isSigned()) return {value, moved_back};
    const support::Index is_negative = writer_.emit(Op::signed_less, 1, {right, writer_.constant(bits, 0)});
    return {value, writer_.emit(Op::bit_xor, 1, {moved_back, is_negative})};
  }

  support::Index saturated(const llvm::SaturatingInst& call) {
    const Scalars checked = checked_arithmetic(call);
    support::Index limit = number(call.getBinaryOp() == llvm::Instruction::Add ? ~std::uint64_t{0} : 0);
    if (call.isSigned())
      limit = apply(Op::bit_xor, apply(Op::signed_shift_right, checked[0], number(operand_bits() - 1)),
                    number(sign_bit()));
    return writer_.choose(checked[1], limit, checked[0]);
  }

  /// On x86-64 and AArch64 a `va_list` also counts the registers that are left, and none is. Elsewhere it is
  /// just a pointer.
  void start_variadic() {
    support::Index list = operand(0);
    if (is_for("x86_64")) {
      writer_.emit(Op::store, 0, {list, writer_.constant(32, 48)});
      writer_.emit(Op::store, 0, {writer_.offset_by(list, 4), writer_.constant(32, 176)});
      list = writer_.offset_by(list, 8);
    }
    if (is_for("aarch64")) writer_.emit(Op::store, 0, {writer_.offset_by(list, 24), writer_.constant(64, 0)});
    writer_.emit(Op::store, 0, {list, writer_.emit(Op::variadic_area, writer_.pointer_bits)});
  }

  const llvm::Instruction& instruction_;
  SymbolWriter& writer_;
};

}  // namespace

Scalars lower_intrinsic(const llvm::CallBase& call, SymbolWriter& writer) {
  return IntrinsicLowering(call, writer).intrinsic();
}

Scalars lower_real(const llvm::Instruction& instruction, SymbolWriter& writer) {
  return IntrinsicLowering(instruction, writer).real();
}

}  // namespace memcontract::scan
