#include "checker/compare/labels.hpp"

#include <algorithm>

#include "checker/code/arithmetic.hpp"

namespace memcontract::compare {
namespace {

using code::Instruction;
using code::Op;

/// A macro that spans lines gives its last.
constexpr std::uint64_t longest_macro_call = 8;

bool has_value(const Instruction& constant, std::int64_t value) {
  return constant.op == Op::constant && constant.bits > 1 &&
         constant.value == (static_cast<std::uint64_t>(value) & code::all_ones(constant.bits));
}

bool is_line(const code::Symbol& function, const Instruction& user, const Instruction& constant) {
  if (user.op != Op::call || constant.value < user.line || constant.value > user.line + longest_macro_call)
    return false;
  const auto is_address = [&](support::Index operand) {
    return function.instructions[operand].op == Op::address;
  };
  return constant.value == user.line || std::ranges::any_of(function.operands(user).subspan(1), is_address);
}

/// A count at the end of an enumeration is never tested for, and is no case.
bool is_tested_for(const code::Symbol& function, std::int64_t value) {
  return std::ranges::any_of(function.instructions, [&](const Instruction& x) {
    const auto operands = function.operands(x);
    for (std::size_t position = 0; (x.op == Op::equal || x.op == Op::branch) && position < operands.size();
         ++position) {
      if (!code::is_block_operand(x.op, position) &&
          has_value(function.instructions[operands[position]], value))
        return true;
    }
    return false;
  });
}

}  // namespace

Labels::Labels(const Builds& builds) : builds_(builds) {
  std::map<std::string_view, std::int64_t> then;
  for (const code::Symbol& symbol : builds.program(Side::then).symbols) {
    for (const auto& [name, value] : symbol.enumerators) then.emplace(name, value);
  }
  for (const code::Symbol& symbol : builds.program(Side::now).symbols) {
    for (const auto& [name, value] : symbol.enumerators) {
      const auto was = then.find(name);
      if ((was != then.end() && was->second == value) || released_.contains(name) ||
          !is_tested_for(symbol, value))
        continue;
      released_[name] = was != then.end() ? was->second : ~value;
      has_renumbered_ = has_renumbered_ || was != then.end();
    }
  }
}

bool Labels::may_have_moved(Both<support::Index> functions) const {
  const code::Symbol& now = builds_.symbol(Side::now, functions.now);
  const auto passes_its_line = [&](const Instruction& x) {
    return x.op == Op::call && std::ranges::any_of(now.operands(x), [&](support::Index operand) {
             return now.instructions[operand].op == Op::constant &&
                    is_line(now, x, now.instructions[operand]);
           });
  };
  const auto is_renumbered = [&](const code::Enumerator& each) { return released_.contains(each.name); };
  return (has_renumbered_ && std::ranges::any_of(now.enumerators, is_renumbered)) ||
         std::ranges::any_of(now.instructions, passes_its_line);
}

std::uint64_t Labels::relabel(Side side, const code::Symbol& function, const Instruction& user,
                              const Instruction& constant) const {
  if (is_line(function, user, constant)) return ~(constant.value - user.line);
  const bool is_quantity = code::is_arithmetic(user.op) && user.op != Op::equal;
  if (side == Side::then || is_quantity || !has_renumbered_) return constant.value;
  for (const auto& [name, value] : function.enumerators) {
    if (has_value(constant, value) && released_.contains(name)) return released_.at(name);
  }
  return constant.value;
}

}  // namespace memcontract::compare
