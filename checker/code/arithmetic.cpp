#include "checker/code/arithmetic.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace memcontract::code {
namespace {

std::uint64_t unmasked(Op op, int bits, std::uint64_t a, std::uint64_t b) {
  const std::int64_t signed_a = as_signed(a, bits);
  const std::int64_t signed_b = as_signed(b, bits);
  const auto width = static_cast<std::uint64_t>(bits);
  std::uint64_t product = 0;
  std::int64_t signed_product = 0;
  switch (op) {
    case Op::add:
      return a + b;
    case Op::subtract:
      return a - b;
    case Op::multiply:
      return a * b;
    case Op::divide:
      return b == 0 ? all_ones(bits) : a / b;
    case Op::remainder:
      return b == 0 ? a : a % b;
    case Op::signed_divide:
      if (b == 0) return signed_a < 0 ? 1 : all_ones(bits);
      return signed_b == -1 ? 0 - a : signed_a / signed_b;
    case Op::signed_remainder:
      if (b == 0) return a;
      return signed_b == -1 ? 0 : signed_a % signed_b;
    case Op::shift_left:
      return b >= width ? 0 : a << b;
    case Op::shift_right:
      return b >= width ? 0 : a >> b;
    case Op::signed_shift_right:
      return signed_a >> std::min(b, width - 1);
    case Op::bit_and:
      return a & b;
    case Op::bit_or:
      return a | b;
    case Op::bit_xor:
      return a ^ b;
    case Op::equal:
      return a == b;
    case Op::less:
      return a < b;
    case Op::signed_less:
      return signed_a < signed_b;
    case Op::multiply_overflows:
      return __builtin_mul_overflow(a, b, &product) || product > all_ones(bits);
    case Op::signed_multiply_overflows:
      return __builtin_mul_overflow(signed_a, signed_b, &signed_product) ||
             as_signed(signed_product, bits) != signed_product;
    case Op::sign_extend:
      return signed_a;
    case Op::leading_zeros:
      return std::countl_zero(a) - (64 - bits);
    default:
      return a;
  }
}

double to_real(std::uint64_t value, int bits) {
  return bits == 32 ? std::bit_cast<float>(static_cast<std::uint32_t>(value)) : std::bit_cast<double>(value);
}

std::uint64_t from_real(double value, int bits) {
  return bits == 32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                    : std::bit_cast<std::uint64_t>(value);
}

}  // namespace

std::uint64_t calculate(Op op, Widths bits, std::uint64_t a, std::uint64_t b) {
  return unmasked(op, bits.operand, a, b) & all_ones(bits.result);
}

std::uint64_t calculate(Native op, Widths bits, std::uint64_t a, std::uint64_t b) {
  const double x = to_real(a, bits.operand);
  const double y = to_real(b, bits.operand);
  switch (op) {
    case Native::float_add:
      return from_real(x + y, bits.result);
    case Native::float_subtract:
      return from_real(x - y, bits.result);
    case Native::float_multiply:
      return from_real(x * y, bits.result);
    case Native::float_divide:
      return from_real(y == 0 ? std::copysign(HUGE_VAL, x) : x / y, bits.result);
    case Native::float_less:
      return x < y;
    case Native::float_equal:
      return x == y;
    case Native::float_resize:
      return from_real(x, bits.result);
    case Native::from_signed:
      return from_real(static_cast<double>(as_signed(a, bits.operand)), bits.result);
    case Native::from_unsigned:
      return from_real(static_cast<double>(a), bits.result);
    case Native::to_signed:
    case Native::to_unsigned:
      return (std::abs(x) < 0x1p63 ? static_cast<std::int64_t>(x) : 0) & all_ones(bits.result);
    case Native::trailing_zeros:
      return std::min(std::countr_zero(a), bits.operand);
    case Native::count_ones:
      return std::popcount(a);
    case Native::byte_swap:
      return __builtin_bswap64(a) >> (64 - bits.operand);
  }
  return 0;
}

}  // namespace memcontract::code
