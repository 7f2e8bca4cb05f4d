// What each operation gives for plain numbers: the one definition, for terms, the solver's runs and the
// machine. Values are kept zero-extended to 64 bits, and the edge cases are those of the solver, so that a
// run and a formula always agree. It is all inline, so that with a constant operation and width only that
// case is left.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "checker/code/program.hpp"

namespace memcontract::code {

constexpr std::uint64_t all_ones(int bits) {
  return bits >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << bits) - 1;
}

constexpr std::int64_t as_signed(std::uint64_t value, int bits) {
  return static_cast<std::int64_t>(value << (64 - bits)) >> (64 - bits);
}

struct Widths {
  int operand = 0;
  int result = 0;
};

inline double to_real(std::uint64_t value, int bits) {
  return bits == 32 ? std::bit_cast<float>(static_cast<std::uint32_t>(value)) : std::bit_cast<double>(value);
}

/// Processors differ in the NaN that an operation gives. Here it is always Arm's default one.
inline std::uint64_t from_real(double value, int bits) {
  if (std::isnan(value)) return bits == 32 ? 0x7fc0'0000 : 0x7ff8'0000'0000'0000;
  return bits == 32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                    : std::bit_cast<std::uint64_t>(value);
}

// C leaves a conversion undefined if the number does not fit. These saturate, as Arm and RISC-V do.
inline std::uint64_t real_to_unsigned(double x, int bits) {
  return x >= 0x1p64 ? all_ones(bits) : x > 0 ? std::min(static_cast<std::uint64_t>(x), all_ones(bits)) : 0;
}

inline std::uint64_t real_to_signed(double x, int bits) {
  const std::uint64_t most = all_ones(bits - 1);
  return (x < 0 ? 0 - std::min(real_to_unsigned(-x, 64), most + 1)
                : std::min(real_to_unsigned(x, 64), most)) &
         all_ones(bits);
}

[[gnu::always_inline]] inline std::uint64_t calculate_unmasked(Op op, int bits, std::uint64_t a,
                                                               std::uint64_t b) {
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

[[gnu::always_inline]] inline std::uint64_t calculate(Op op, Widths bits, std::uint64_t a, std::uint64_t b) {
  return calculate_unmasked(op, bits.operand, a, b) & all_ones(bits.result);
}

[[gnu::always_inline]] inline std::uint64_t calculate(Native op, Widths bits, std::uint64_t a,
                                                      std::uint64_t b) {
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
      return from_real(x / y, bits.result);
    case Native::float_less:
      return x < y;
    case Native::float_equal:
      return x == y;
    case Native::float_resize:
      return from_real(x, bits.result);
    // By way of a double, a 64-bit number would be rounded twice on its way to a float.
    case Native::from_signed: {
      const std::int64_t whole = as_signed(a, bits.operand);
      return from_real(bits.result == 32 ? static_cast<float>(whole) : static_cast<double>(whole),
                       bits.result);
    }
    case Native::from_unsigned:
      return from_real(bits.result == 32 ? static_cast<float>(a) : static_cast<double>(a), bits.result);
    case Native::to_signed:
      return real_to_signed(x, bits.result);
    case Native::to_unsigned:
      return real_to_unsigned(x, bits.result);
    case Native::trailing_zeros:
      return std::min(std::countr_zero(a), bits.operand);
    case Native::count_ones:
      return std::popcount(a);
    case Native::byte_swap:
      return __builtin_bswap64(a) >> (64 - bits.operand);
    case Native::bit_reverse: {
      std::uint64_t reversed = 0;
      for (int bit = 0; bit < bits.operand; ++bit) reversed = reversed << 1 | (a >> bit & 1);
      return reversed;
    }
  }
  return 0;
}

}  // namespace memcontract::code
