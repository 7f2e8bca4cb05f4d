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

bool differs_only_in_lines(const Builds& builds, Both<support::Index> functions) {
  const code::Symbol& was = builds.symbol(Side::then, functions.then);
  const code::Symbol& now = builds.symbol(Side::now, functions.now);
  const auto is_alike = [&](const Instruction& then_user, const Instruction& now_user, std::size_t position) {
    const support::Index before = was.operands(then_user)[position];
    const support::Index after = now.operands(now_user)[position];
    if (code::is_block_operand(now_user.op, position)) return before == after;
    if (before >= was.first_executed() || after >= now.first_executed())
      return before - was.first_executed() == after - now.first_executed();
    const Instruction& x = was.instructions[before];
    const Instruction& y = now.instructions[after];
    if (x.op != y.op || x.operand_count > 0) return false;
    if (x.op == Op::type_size)
      return builds.program(Side::then).sizes[x.value].value ==
             builds.program(Side::now).sizes[y.value].value;
    if (x.op != Op::address)
      return x.value == y.value || (is_line(was, then_user, x) && is_line(now, now_user, y));
    const code::Symbol& named = builds.symbol(Side::now, y.value);
    const bool is_same = builds.matching.counterpart(Side::now, y.value) == x.value &&
                         (named.is_function() || !builds.matching.is_changed(Side::now, y.value));
    // A log's text can have the line in it.
    return is_same || (now_user.op == Op::call &&
                       named.bytes.find(':' + std::to_string(now_user.line) + ':') != std::string::npos);
  };
  return std::ranges::equal(
      std::span(was.instructions).subspan(was.first_executed()),
      std::span(now.instructions).subspan(now.first_executed()),
      [&](const Instruction& x, const Instruction& y) {
        const bool has_own_number = x.op != Op::load && x.op != Op::store && x.op != Op::call;
        bool is_same = x.op == y.op && x.bits == y.bits && x.operand_count == y.operand_count &&
                       (!has_own_number || x.value == y.value) && was.assembly == now.assembly;
        for (std::size_t position = 0; is_same && position < x.operand_count; ++position)
          is_same = is_alike(x, y, position);
        return is_same;
      });
}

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
