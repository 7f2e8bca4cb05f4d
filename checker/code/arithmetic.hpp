// What each operation gives for plain numbers. Values are kept zero-extended to 64 bits, and the edge cases
// are those of the solver, so that a run and a formula always agree.
#pragma once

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

std::uint64_t calculate(Op op, Widths bits, std::uint64_t a, std::uint64_t b);
std::uint64_t calculate(Native op, Widths bits, std::uint64_t a, std::uint64_t b);

}  // namespace memcontract::code
