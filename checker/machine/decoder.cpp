// The first half of decoding: chooses the steps for each instruction. A step may look through the
// instructions that give its operands; assemble() drops those if nothing else needs them.
#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <set>

#include "checker/code/arithmetic.hpp"
#include "checker/machine/draft.hpp"
#include "checker/machine/library.hpp"

namespace memcontract::machine {
namespace {

using code::Instruction;
using code::Native;
using code::Op;
using support::Index;

class Decoder {
 public:
  Decoder(const Image& image, const code::Symbol& function)
      : image_(image), function_(function), same_as_(function.instructions.size()) {
    draft_.constants = image.constants_of(function);
    draft_.is_traced = image.is_traced();
    draft_.parameter_count = function.parameters.size();
    draft_.blocks.resize(function.blocks.size());
    std::iota(same_as_.begin(), same_as_.end(), 0);
  }

  Draft run() {
    for (Index index = 0; index < same_as_.size(); ++index) find_alias(index);
    find_moves();
    for (Index index = 0; index < function_.first_executed() && !draft_.is_traced; ++index) add(index);
    draft_.prologue = std::exchange(steps_, {});
    for (block_ = 0; block_ < function_.blocks.size(); ++block_) {
      for (Index index = function_.blocks[block_].first; index <= function_.last_of(block_); ++index)
        draft_.is_traced ? add_traced(index) : add(index);
      draft_.blocks[block_] = std::exchange(steps_, {});
    }
    return std::move(draft_);
  }

 private:
  struct Move {
    Index to = 0;
    Index from = 0;
  };

  [[nodiscard]] const Instruction& at(Index value) const { return function_.instructions[value]; }
  [[nodiscard]] Index operand(Index value, std::size_t position) const {
    return same_as_[function_.operands(value)[position]];
  }
  [[nodiscard]] std::optional<Word> known(Index value) const { return draft_.constants[value]; }
  /// Whether a step may look through a value that is such an operation.
  [[nodiscard]] bool is(Index value, Op op) const {
    return !draft_.is_traced && value < same_as_.size() && !known(value) && at(value).op == op;
  }
  [[nodiscard]] bool is_negation(Index value) const {
    return is(value, Op::bit_xor) && at(value).bits == 1 && known(operand(value, 1)) == 1;
  }

  Index new_value(std::optional<Word> constant = std::nullopt) {
    draft_.constants.push_back(constant);
    return draft_.constants.size() - 1;
  }

  void emit(Kind kind, Index a, Index b = 0, Index c = 0, Index d = 0) {
    steps_.push_back({kind, 0, a, b, c, d});
  }

  /// Values are kept zero-extended, so widening one is no step.
  void find_alias(Index index) {
    if (is(index, Op::zero_extend)) same_as_[index] = operand(index, 0);
    if (is(index, Op::bit_or) && known(operand(index, 0)) == 0) same_as_[index] = operand(index, 1);
  }

  void find_moves() {
    for (Index index = function_.first_executed(); index < same_as_.size(); ++index) {
      if (at(index).op != Op::phi) continue;
      const Index block = function_.block_of(index);
      for (std::size_t position = 0; position < at(index).operand_count; position += 2) {
        std::vector<Move>& moves = moves_[{function_.operands(index)[position], block}];
        const Index from = operand(index, position + 1);
        if (from != index && (moves.empty() || moves.back().to != index)) moves.push_back({index, from});
      }
    }
  }

  /// The moves of an edge happen at once, so a source that is also a destination is put aside first.
  void add_jump(Index target) {
    std::vector<Move> moves = std::exchange(moves_[{block_, target}], {});
    if (draft_.is_traced && !moves.empty()) {
      for (const Move& move : moves) add_unplaced({move.from});
      emit(Kind::trace, 0, 0, 0, moves.front().to);
    }
    for (Move& move : moves) {
      if (at(move.from).op != Op::phi || function_.block_of(move.from) != target) continue;
      const Index aside = new_value();
      emit(Kind::move, aside, std::exchange(move.from, aside));
    }
    for (const Move& move : moves) emit(Kind::move, move.to, move.from);
    emit(Kind::jump, 0, 0, target);
  }

  /// The block to which a branch goes for `target`: one of its own, if the edge has moves.
  Index edge_to(Index target) {
    const auto [edge, is_new] = edges_.try_emplace({block_, target}, target);
    if (!is_new || moves_[{block_, target}].empty()) return edge->second;
    std::vector<Step> outer = std::exchange(steps_, {});
    add_jump(target);
    draft_.blocks.push_back(std::exchange(steps_, std::move(outer)));
    return edge->second = draft_.blocks.size() - 1;
  }

  void add_test(Index condition, Index if_true, Index if_false) {
    for (; is_negation(condition); condition = operand(condition, 0)) std::swap(if_true, if_false);
    const bool is_signed_less32 =
        is(condition, Op::signed_less) && at(function_.operands(condition)[0]).bits == 32;
    if (!is(condition, Op::equal) && !is(condition, Op::less) && !is_signed_less32)
      return emit(Kind::if_no_bits, condition, condition, if_false, if_true);
    const Index left = operand(condition, 0);
    const Index right = operand(condition, 1);
    if (!is(condition, Op::equal))
      return emit(is_signed_less32 ? Kind::if_signed_less32 : Kind::if_less, left, right, if_true, if_false);
    if (known(right) == 0 && is(left, Op::bit_and))
      return emit(Kind::if_no_bits, operand(left, 0), operand(left, 1), if_true, if_false);
    emit(Kind::if_equal, left, right, if_true, if_false);
  }

  void add_branch(Index index) {
    const auto operands = function_.operands(index);
    const Index value = operand(index, 0);
    const Index otherwise = edge_to(operands[1]);
    std::map<Word, Index> cases;
    for (std::size_t position = 2; position < operands.size(); position += 2)
      cases.emplace(known(operands[position]).value_or(0), edge_to(operands[position + 1]));
    if (cases.empty()) return emit(Kind::jump, 0, 0, otherwise);
    const auto [first, first_target] = *cases.begin();
    if (cases.size() == 1 && first == 1 && at(operands[0]).bits == 1)
      return add_test(value, first_target, otherwise);
    if (cases.size() == 1) return emit(Kind::if_equal, value, new_value(first), first_target, otherwise);
    const bool is_dense = cases.rbegin()->first - first < 64 + 8 * cases.size();
    Switch choice = {.first = first};
    for (const auto& [number, target] : cases) {
      if (is_dense) choice.targets.resize(number - first, otherwise);
      if (!is_dense) choice.values.push_back(number);
      choice.targets.push_back(target);
    }
    choice.targets.push_back(otherwise);
    emit(is_dense ? Kind::switch_table : Kind::switch_search, value, 0, draft_.switches.size());
    draft_.switches.push_back(std::move(choice));
  }

  /// `first` is the kind for one byte, which those for 2, 4, 8 and any other size follow.
  void add_access(Kind first, Index index, Index value, int bits) {
    constexpr int deepest_sum = 8;
    Index base = operand(index, 0);
    Index offset = 0;
    for (int depth = 0; depth < deepest_sum && is(base, Op::add) && at(base).bits >= 32; ++depth) {
      const std::size_t fixed = known(operand(base, 1)) ? 1 : 0;
      if (!known(operand(base, fixed))) break;
      offset += static_cast<Index>(*known(operand(base, fixed)));
      base = operand(base, 1 - fixed);
    }
    const bool is_usual = bits >= 8 && std::has_single_bit(static_cast<unsigned>(bits));
    const int size_class = is_usual ? std::countr_zero(static_cast<unsigned>(bits / 8)) : 4;
    emit(static_cast<Kind>(static_cast<int>(first) + size_class), value, base, offset, index);
  }

  /// Scalars from number `first` on go by way of the machine.
  void pass_on(std::span<const Index> values, std::size_t first) {
    if (values.size() > limits::arguments) throw Stop("passes too many values at once");
    for (std::size_t i = first; i < values.size(); ++i) emit(Kind::pass, same_as_[values[i]], 0, i);
  }

  void add_call(Index index) {
    const auto arguments = function_.arguments(index);
    pass_on(arguments, direct_arguments);
    const Index callee = image_.function_at(known(operand(index, 0)).value_or(0));
    if (callee == support::no_index) {
      emit(Kind::call_pointer, index, operand(index, 0), arguments.size(), index);
    } else {
      emit(Kind::call, index, callee, arguments.size(), index);
      draft_.returns_twice = draft_.returns_twice || returns_twice(image_.program.symbols[callee]);
    }
    const auto argument = [&](std::size_t i) {
      return i < arguments.size() ? same_as_[arguments[i]] : new_value(0);
    };
    emit(Kind::arguments, argument(0), argument(1), argument(2), argument(3));
  }

  /// Unset where there is no step for that operation and width.
  static std::optional<Kind> kind_of(Op op, int bits) {
    static const std::map<std::pair<Op, int>, Kind> of_one_width = {
        {{Op::add, 32}, Kind::add32},
        {{Op::add, 64}, Kind::add64},
        {{Op::subtract, 32}, Kind::subtract32},
        {{Op::subtract, 64}, Kind::subtract64},
        {{Op::multiply, 32}, Kind::multiply32},
        {{Op::multiply, 64}, Kind::multiply64},
        {{Op::shift_left, 32}, Kind::shift_left32},
        {{Op::shift_left, 64}, Kind::shift_left64},
        {{Op::signed_shift_right, 32}, Kind::signed_shift_right32},
        {{Op::signed_less, 32}, Kind::signed_less32}};
    static const std::map<Op, Kind> of_any_width = {
        {Op::bit_and, Kind::bit_and},         {Op::bit_or, Kind::bit_or}, {Op::bit_xor, Kind::bit_xor},
        {Op::shift_right, Kind::shift_right}, {Op::equal, Kind::equal},   {Op::less, Kind::less}};
    if (const auto found = of_any_width.find(op); found != of_any_width.end()) return found->second;
    const auto found = of_one_width.find({op, bits});
    return found == of_one_width.end() ? std::nullopt : std::optional(found->second);
  }

  static std::optional<Kind> kind_of(Native op, int bits) {
    static const std::map<Native, Kind> of_doubles = {{Native::float_add, Kind::float_add64},
                                                      {Native::float_subtract, Kind::float_subtract64},
                                                      {Native::float_multiply, Kind::float_multiply64},
                                                      {Native::float_less, Kind::float_less64},
                                                      {Native::float_equal, Kind::float_equal64}};
    const auto found = of_doubles.find(op);
    return bits != 64 || found == of_doubles.end() ? std::nullopt : std::optional(found->second);
  }

  void add_masked(Index index, Index value, Index mask) {
    const std::optional<Word> shift = is(value, Op::shift_right) ? known(operand(value, 1)) : std::nullopt;
    if (shift && *shift < 64)
      return emit(Kind::extract, index, operand(value, 0), static_cast<Index>(*shift), mask);
    emit(Kind::bit_and, index, value, mask);
  }

  void add_operation(Index index) {
    const Instruction& x = at(index);
    const std::uint8_t bits = at(function_.operands(index)[0]).bits;
    const Index a = operand(index, 0);
    const Index b = operand(index, x.operand_count - 1);
    if (x.op == Op::truncate) return add_masked(index, a, new_value(code::all_ones(x.bits)));
    if (x.op == Op::bit_and) return add_masked(index, a, b);
    if (x.op == Op::sign_extend)
      return emit(Kind::sign_extend, index, a, bits, new_value(code::all_ones(x.bits)));
    if (is_negation(index) && is(a, Op::equal))
      return emit(Kind::unequal, index, operand(a, 0), operand(a, 1));
    if (x.op == Op::add && bits == 32 && is(b, Op::multiply) && at(b).bits == 32 && known(operand(b, 1)))
      return emit(Kind::index32, index, a, operand(b, 0), static_cast<Index>(*known(operand(b, 1))));
    const bool is_native = x.op == Op::native;
    const std::optional<Kind> kind =
        is_native ? kind_of(static_cast<Native>(x.value), bits) : kind_of(x.op, bits);
    const Operation operation = {
        is_native ? static_cast<std::uint8_t>(x.value) : static_cast<std::uint8_t>(x.op), bits, x.bits};
    emit(kind.value_or(is_native ? Kind::native : Kind::arithmetic), index, a, b,
         std::bit_cast<Index>(operation));
  }

  void add(Index index) {
    const Instruction& x = at(index);
    if (known(index) || same_as_[index] != index) return;
    switch (x.op) {
      case Op::parameter:
        if (const Index bytes = function_.parameters[index].copied_bytes)
          emit(Kind::own_copy, index, index, bytes);
        return;
      case Op::phi:
        return;
      case Op::opaque:
        return emit(Kind::opaque, index, 0, 0, index);
      case Op::raised:
        return emit(Kind::raised, index);
      case Op::variadic_area:
        draft_.prologue.push_back({.kind = Kind::variadic_area, .a = index});  // before any call replaces it
        return;
      case Op::stack_slot:
        return emit(Kind::stack_slot, index,
                    x.operand_count == 0 ? new_value(std::max<Word>(x.value, 1)) : operand(index, 0));
      case Op::load:
        return add_access(Kind::load8, index, index, x.bits);
      case Op::store:
        return add_access(Kind::store8, index, operand(index, 1), at(function_.operands(index)[1]).bits);
      case Op::call:
        return add_call(index);
      case Op::result:
        return emit(Kind::result, index, 0, std::min<Word>(x.value, limits::arguments - 1));
      case Op::select:
        return emit(Kind::select, index, operand(index, 0), operand(index, 1), operand(index, 2));
      case Op::jump:
        return add_jump(function_.operands(index)[0]);
      case Op::branch:
        return add_branch(index);
      case Op::leave:
        pass_on(function_.operands(index), 1);
        return emit(Kind::leave, x.operand_count == 0 ? new_value(0) : operand(index, 0));
      case Op::unreachable:
        return emit(Kind::unreachable, 0, 0, 0, index);
      default:
        return add_operation(index);
    }
  }

  /// What comes before the first block is traced where it is used, so that a run names only the symbols and
  /// sizes that it needs, and makes only their terms. Gives those that the block did not have yet.
  std::set<Index> add_unplaced(std::vector<Index> pending) {
    std::set<Index> needed;
    while (!pending.empty()) {
      const Index value = pending.back();
      pending.pop_back();
      if (value < draft_.parameter_count || value >= function_.first_executed() || known(value)) continue;
      const auto added = added_in_.find(value);
      const bool is_there = added != added_in_.end() && function_.dominates(added->second, block_);
      if (!is_there && needed.insert(value).second)
        std::ranges::copy(function_.operands(value), std::back_inserter(pending));
    }
    for (const Index value : needed) add_with_trace(value);
    return needed;
  }

  void add_with_trace(Index index) {
    const Op op = at(index).op;
    const bool is_calculated = op == Op::raised || (op >= Op::call && op <= Op::native);
    if (is_calculated) add(index);
    emit(Kind::trace, 0, 0, 0, index);
    if (code::ends_block(op)) add(index);
  }

  void add_traced(Index index) {
    const Op op = at(index).op;
    if (known(index) || op == Op::phi) return;
    const auto operands = function_.operands(index);
    const bool names_callee = op == Op::call && function_.direct_callee(index) != support::no_index;
    std::vector<Index> used;
    for (std::size_t position = names_callee ? 1 : 0; position < operands.size(); ++position) {
      if (!code::is_block_operand(op, position)) used.push_back(operands[position]);
    }
    for (const Index value : add_unplaced(std::move(used))) added_in_[value] = block_;
    add_with_trace(index);
  }

  const Image& image_;
  const code::Symbol& function_;
  Draft draft_;
  std::vector<Index> same_as_;
  // Both are by the two blocks of an edge.
  std::map<std::pair<Index, Index>, std::vector<Move>> moves_;
  std::map<std::pair<Index, Index>, Index> edges_;
  std::map<Index, Index> added_in_;  ///< by a value from before the first block, the last block that has it
  Index block_ = 0;
  std::vector<Step> steps_;  ///< of that block
};

}  // namespace

Routine decode(const Image& image, const code::Symbol& function) {
  Routine routine = assemble(Decoder(image, function).run());
  routine.block_steps.resize(function.blocks.size());
  routine.is_variadic = std::ranges::count(function.instructions, Op::variadic_area, &Instruction::op) > 0;
  return routine;
}

}  // namespace memcontract::machine
