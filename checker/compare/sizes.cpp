#include "checker/compare/sizes.hpp"

#include <algorithm>
#include <cmath>

namespace memcontract::compare {
namespace {

using code::Node;
using code::Op;

/// Hands a limit on a term down to the inputs that it is computed from.
class InputLimits {
 public:
  void limit(Term term, double most) {
    if (term->is_constant() || term->bits == 1) return;
    const auto [entry, added] = limits_.try_emplace(term->id, term, most);
    if (!added && entry->second.second <= most) return;
    entry->second.second = most;
    const TermList& operands = term->operands;
    if (term->kind == Node::Kind::sum) {
      for (std::size_t i = 0; i < operands.size(); ++i)
        limit(operands[i],
              most / std::abs(static_cast<double>(code::as_signed(term->factors[i], term->bits))));
    } else if (term->kind == Node::Kind::product) {
      for (const Term operand : operands)
        limit(operand, std::pow(most, 1.0 / static_cast<double>(operands.size())));
    } else if (term->is(Op::shift_left)) {
      limit(operands[0], std::sqrt(most));
      limit(operands[1], std::log2(most) * (operands[0]->is_constant() ? 1 : 0.5));
    } else if (term->is(Op::divide) || term->is(Op::signed_divide)) {
      // What is divided must not wrap either, unless it is a plain word whose upper bits are wanted.
      const bool is_upper_part = operands[0]->kind == Node::Kind::variable && operands[1]->is_constant();
      limit(operands[0], is_upper_part ? most * static_cast<double>(operands[1]->value) : most);
    } else if (term->kind == Node::Kind::operation && !is_cut_down(term)) {
      for (const Term operand : operands) limit(operand, most);
    }
  }

  void add_conditions(Terms& terms, TermList& conditions) const {
    constexpr double lowest_limit = 16;
    for (const auto& [id, entry] : limits_) {
      const auto& [term, most] = entry;
      if (term->kind != Node::Kind::variable || most >= std::ldexp(1, term->bits)) continue;
      conditions.push_back(terms.less(
          term, terms.constant(term->bits, static_cast<std::uint64_t>(std::max(most, lowest_limit)))));
    }
  }

 private:
  /// Whether it is small whatever its operands are.
  static bool is_cut_down(Term term) {
    return term->is(Op::remainder) || (term->is(Op::bit_and) && term->operands[1]->is_constant());
  }

  std::map<support::Index, std::pair<Term, double>> limits_;
};

/// Given that no size overflows.
bool is_never_negative(Term part) {
  constexpr int deepest = 8;
  if (part->depth > deepest) return false;
  if (part->is_constant()) return code::as_signed(part->value, part->bits) >= 0;
  if (part->is(Op::select))
    return is_never_negative(part->operands[1]) && is_never_negative(part->operands[2]);
  if (part->kind == Node::Kind::product) return std::ranges::all_of(part->operands, is_never_negative);
  return part->kind == Node::Kind::variable || part->is(Op::zero_extend) || part->is(Op::divide) ||
         part->is(Op::remainder);
}

}  // namespace

Term heap_cost(Terms& terms, const contract::HeapModel& heap, Term request) {
  const int bits = total_bits(request->bits);
  const auto number = [&](Bytes bytes) { return terms.constant(bits, bytes); };
  const Term padded = terms.add(terms.resize(request, bits), number(heap.header + heap.unit - 1));
  Term block = terms.multiply(terms.apply(Op::divide, bits, padded, number(heap.unit)), number(heap.unit));
  if (heap.minimum > 0)
    block = terms.select(terms.less(block, number(heap.minimum)), number(heap.minimum), block);
  if (heap.classes != 0) {
    const Term usable = terms.subtract(block, number(heap.header));
    const Term below_top_bit =
        terms.apply(Op::shift_right, bits, number(static_cast<Bytes>(~std::uint64_t{0} >> (65 - bits))),
                    terms.apply(Op::leading_zeros, bits, usable));
    const Term within_class = terms.apply(Op::divide, bits, below_top_bit, number(heap.classes));
    block = terms.add(terms.apply(Op::bit_or, bits, terms.subtract(usable, number(1)), within_class),
                      number(heap.header + 1));
  }
  if (!heap.power_of_two) return block;
  const Term zeros = terms.apply(Op::leading_zeros, bits, terms.subtract(block, number(1)));
  return terms.apply(Op::shift_left, bits, number(1), terms.subtract(number(bits), zeros));
}

Term exceeds(Terms& terms, Term total, Term other) {
  const Term difference = terms.subtract(total, other);
  if (difference->kind == Node::Kind::sum && std::ranges::all_of(difference->operands, is_never_negative)) {
    const auto is_negative = [&](std::uint64_t number) { return code::as_signed(number, total->bits) < 0; };
    const bool starts_above = difference->value != 0 && !is_negative(difference->value);
    if (!starts_above && std::ranges::all_of(difference->factors, is_negative)) return terms.truth(false);
    if (starts_above && std::ranges::none_of(difference->factors, is_negative)) return terms.truth(true);
  }
  return terms.apply(Op::signed_less, 1, terms.constant(total->bits, 0), difference);
}

TermList without_overflow(Terms& terms, const TermList& sizes) {
  // No device that this is for has a heap of 16 MiB, and a hundred such blocks still add up without wrapping.
  constexpr double largest_part = 1 << 24;
  constexpr std::uint64_t largest_request = 1 << 27;
  InputLimits limits;
  TermList conditions;
  for (const Term size : sizes) {
    if (size->is_constant()) continue;
    const bool is_narrow = size->bits <= 16;
    limits.limit(size, is_narrow ? 1 << 14 : largest_part);
    conditions.push_back(terms.less(size, terms.constant(size->bits, is_narrow ? 1 << 15 : largest_request)));
  }
  limits.add_conditions(terms, conditions);
  return conditions;
}

}  // namespace memcontract::compare
