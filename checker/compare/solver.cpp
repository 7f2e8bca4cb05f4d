#include "checker/compare/solver.hpp"

#include <z3++.h>

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

#include "checker/code/limits.hpp"
#include "checker/support/sorting.hpp"

namespace memcontract::compare {
namespace {

using code::Node;
using code::Op;

/// Z3 counts its own work, in units that take about as long as this many steps.
constexpr std::int64_t steps_per_z3_unit = 4;
constexpr std::int64_t steps_per_gate = 20;
constexpr std::int64_t steps_to_ask_z3 = 8000;

/// Roughly how many adders and comparators of one bit the conditions make.
std::int64_t gates_of(const TermList& conditions) {
  std::int64_t gates = 0;
  code::walk(conditions, [&](Term part) {
    const std::int64_t bits = part->operands.empty() ? 0 : part->operands.back()->bits;
    const bool divides =
        part->kind == Node::Kind::operation && part->op >= Op::divide && part->op <= Op::signed_remainder;
    const bool is_shift =
        divides && std::has_single_bit(part->operands[1]->value) && part->operands[1]->is_constant();
    const bool is_square = part->kind == Node::Kind::product || (divides && !is_shift) ||
                           part->is(Op::multiply_overflows) || part->is(Op::signed_multiply_overflows);
    gates += bits * std::ssize(part->operands) * (is_square ? bits / 2 : 1);
    for (const std::uint64_t factor : part->factors)
      gates +=
          bits *
          (std::min(std::popcount(factor), std::popcount((0 - factor) & code::all_ones(part->bits))) - 1);
    return gates <= code::limits::gates;
  });
  return gates;
}

}  // namespace

class Solver::Z3 {
 public:
  Answer solve(const TermList& conditions, Budget& budget, Assignment& values) {
    z3::solver solver(context_, z3::solver::simple());
    solver.set("rlimit", static_cast<unsigned>(std::clamp(budget.left() / steps_per_z3_unit, std::int64_t{1},
                                                          code::limits::z3_units)));
    solver.set("relevancy", 0U);
    for (const Term condition : conditions) solver.add(test(condition));
    const z3::check_result result = solver.check();
    budget.spend(steps_to_ask_z3 + units_since_last(solver) * steps_per_z3_unit);
    if (result != z3::sat) return result == z3::unsat ? Answer::impossible : Answer::unknown;
    const z3::model model = solver.get_model();
    for (const Term input : code::variables_in(conditions)) {
      if (const z3::expr value = model.eval(number(input)); value.is_numeral())
        values[input->value] = value.get_numeral_uint64();
    }
    return Answer::found;
  }

 private:
  std::int64_t units_since_last(const z3::solver& solver) {
    const z3::stats figures = solver.statistics();
    for (unsigned i = 0; i < figures.size(); ++i) {
      if (figures.key(i) != "rlimit count") continue;
      const auto total =
          figures.is_uint(i) ? figures.uint_value(i) : static_cast<std::int64_t>(figures.double_value(i));
      return static_cast<std::int64_t>(total) - std::exchange(units_, total);
    }
    return 0;
  }

  z3::expr test(Term term) {
    const z3::expr value = translate(term);
    return value.is_bool() ? value : value == context_.bv_val(1, 1);
  }

  z3::expr number(Term term) {
    const z3::expr value = translate(term);
    return value.is_bool() ? z3::ite(value, context_.bv_val(1, 1), context_.bv_val(0, 1)) : value;
  }

  z3::expr translate(Term term) {
    if (const auto known = translated_.find(term); known != translated_.end()) return known->second;
    const z3::expr made = term->kind == Node::Kind::operation ? operation(term) : polynomial(term);
    return translated_.emplace(term, made).first->second;
  }

  z3::expr polynomial(Term term) {
    const auto bits = static_cast<unsigned>(term->bits);
    if (term->kind == Node::Kind::variable)
      return context_.constant(context_.int_symbol(static_cast<int>(term->id)), context_.bv_sort(bits));
    z3::expr value = context_.bv_val(term->kind == Node::Kind::product ? 1 : term->value, bits);
    for (std::size_t i = 0; i < term->operands.size(); ++i) {
      const z3::expr operand = number(term->operands[i]);
      if (term->kind == Node::Kind::product) {
        value = value * operand;
      } else if (code::as_signed(term->factors[i], term->bits) < 0) {
        // A negative factor has nearly all of its bits set, and each would be an addition.
        value = value - operand * context_.bv_val((0 - term->factors[i]) & code::all_ones(term->bits), bits);
      } else {
        value = value + operand * context_.bv_val(term->factors[i], bits);
      }
    }
    return value;
  }

  z3::expr leading_zeros(const z3::expr& value, unsigned bits) {
    z3::expr count = context_.bv_val(bits, bits);
    for (unsigned bit = 0; bit < bits; ++bit)
      count = z3::ite(value.extract(bit, bit) == 1, context_.bv_val(bits - 1 - bit, bits), count);
    return count;
  }

  z3::expr operation(Term term) {
    const Term first = term->operands.front();
    const Term last = term->operands.back();
    if (term->is(Op::select)) return z3::ite(test(first), number(term->operands[1]), number(last));
    if (term->bits == 1 && term->is(Op::bit_and)) return test(first) && test(last);
    if (term->bits == 1 && term->is(Op::bit_or)) return test(first) || test(last);
    if (term->bits == 1 && term->is(Op::bit_xor)) return test(first) != test(last);
    const z3::expr a = number(first);
    const z3::expr b = number(last);
    const auto bits = static_cast<unsigned>(term->bits);
    const bool by_power_of_two = last->is_constant() && std::has_single_bit(last->value);
    switch (term->op) {
      case Op::divide:
        return by_power_of_two ? z3::lshr(a, std::countr_zero(last->value)) : z3::udiv(a, b);
      case Op::signed_divide:
        return a / b;
      case Op::remainder:
        return by_power_of_two ? a & (b - 1) : z3::urem(a, b);
      case Op::signed_remainder:
        return z3::srem(a, b);
      case Op::shift_left:
        return z3::shl(a, b);
      case Op::shift_right:
        return z3::lshr(a, b);
      case Op::signed_shift_right:
        return z3::ashr(a, b);
      case Op::bit_and:
        return a & b;
      case Op::bit_or:
        return a | b;
      case Op::bit_xor:
        return a ^ b;
      case Op::equal:
        return a == b;
      case Op::less:
        return z3::ult(a, b);
      case Op::signed_less:
        return a < b;
      case Op::multiply_overflows:
        return !z3::bvmul_no_overflow(a, b, false);
      case Op::signed_multiply_overflows:
        return z3::sext(a, first->bits) * z3::sext(b, first->bits) != z3::sext(a * b, first->bits);
      case Op::zero_extend:
        return z3::zext(a, bits - first->bits);
      case Op::sign_extend:
        return z3::sext(a, bits - first->bits);
      case Op::leading_zeros:
        return leading_zeros(a, bits);
      default:
        return a.extract(bits - 1, 0);
    }
  }

  z3::context context_;
  std::unordered_map<Term, z3::expr> translated_;
  std::int64_t units_ = 0;
};

Solver::Solver(Terms& terms, Budget& budget, Defaults defaults)
    : terms_(terms), budget_(budget), defaults_(std::move(defaults)) {}

Solver::~Solver() = default;

code::Valuation Solver::valuation(const Assignment& values) const {
  return code::Valuation([this, &values](Term input) {
    const auto given = values.find(input->value);
    return given != values.end() ? given->second : defaults_(input->value);
  });
}

const std::vector<std::uint64_t>& Solver::inputs_of(Term condition) {
  const auto [entry, added] = inputs_.try_emplace(condition);
  for (const Term input : added ? code::variables_in({condition}) : TermList())
    entry->second.push_back(input->value);
  return entry->second;
}

/// The facts that share an input with the goals, directly or through other facts.
TermList Solver::related_facts(const TermList& goals, const TermList& facts) {
  std::multimap<std::uint64_t, std::size_t> by_input;
  for (std::size_t i = 0; i < facts.size(); ++i) {
    for (const std::uint64_t input : inputs_of(facts[i])) by_input.emplace(input, i);
  }
  budget_.spend(std::ssize(by_input));
  std::set<std::size_t> related;
  for (TermList pending = goals; !pending.empty();) {
    const Term condition = pending.back();
    pending.pop_back();
    for (const std::uint64_t input : inputs_of(condition)) {
      for (auto entry = by_input.extract(input); entry; entry = by_input.extract(input)) {
        if (related.insert(entry.mapped()).second) pending.push_back(facts[entry.mapped()]);
      }
    }
  }
  TermList found;
  for (const std::size_t index : related) found.push_back(facts[index]);
  return found;
}

bool Solver::holds(const TermList& conditions, const Assignment& values) {
  code::Valuation value_of = valuation(values);
  return std::ranges::all_of(conditions, [&](Term condition) {
    budget_.spend(4 + 4 * condition->depth);
    return value_of(condition) != 0;
  });
}

/// Tries small numbers, and those next to the goals' constants, for one input at a time.
bool Solver::guess(const TermList& goals, const TermList& conditions, Assignment& values) {
  std::vector<std::uint64_t> numbers = {0, 1, 2, 3, 16, 100};
  code::walk(goals, [&](Term part) {
    if (part->is_constant() && numbers.size() < code::limits::guessed_numbers)
      numbers.insert(numbers.end(), {part->value, part->value + 1, part->value - 1});
    return true;
  });
  TermList inputs = code::variables_in(goals);
  inputs.resize(std::min(inputs.size(), code::limits::guessed_inputs));
  std::vector<std::uint64_t> current;
  for (const Term input : inputs) current.push_back(valuation(values)(input));
  numbers.insert(numbers.end(), current.begin(), current.end());
  for (const std::uint64_t value : current) numbers.push_back(value + 1);
  support::sort_distinct(numbers);
  for (const std::uint64_t number : numbers) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      values[inputs[i]->value] = number & code::all_ones(inputs[i]->bits);
      if (holds(conditions, values)) return true;
      values[inputs[i]->value] = current[i];
    }
  }
  return false;
}

Answer Solver::solve(const TermList& goals, const TermList& facts, Assignment& values) {
  if (std::ranges::any_of(goals, [](Term goal) { return goal->is(0); })) return Answer::impossible;
  if (holds(goals, values)) return Answer::found;
  TermList conditions = goals;
  std::ranges::copy(related_facts(goals, facts), std::back_inserter(conditions));
  const std::unordered_set<Term> distinct(conditions.begin(), conditions.end());
  if (std::ranges::any_of(goals, [&](Term goal) { return distinct.contains(terms_.negate(goal)); }))
    return Answer::impossible;
  if (guess(goals, conditions, values)) return Answer::found;
  const std::int64_t gates = gates_of(conditions);
  if (gates > code::limits::gates || budget_.is_spent()) return Answer::unknown;
  budget_.spend(steps_per_gate * gates);
  if (!z3_) z3_ = std::make_unique<Z3>();
  const Answer answer = z3_->solve(conditions, budget_, values);
  if (answer == Answer::found) shrink(conditions, values);
  return answer;
}

void Solver::shrink(const TermList& conditions, Assignment& values) {
  TermList inputs = code::variables_in(conditions);
  inputs.resize(std::min(inputs.size(), code::limits::shrunk_inputs));
  for (const Term input : inputs) {
    std::uint64_t best = valuation(values)(input);
    const auto accept = [&](std::uint64_t number) {
      values[input->value] = number;
      if (holds(conditions, values)) best = number;
      return best == number;
    };
    const std::uint64_t usual = defaults_(input->value) & code::all_ones(input->bits);
    bool is_settled = best == usual || accept(usual);
    for (std::uint64_t number = 1; !is_settled && number < std::min<std::uint64_t>(best, 5); ++number)
      is_settled = accept(number);
    // Bisection finds a boundary, if not always the lowest.
    for (std::uint64_t low = 4; !is_settled && best > low + 1;) {
      const std::uint64_t middle = best / 4 > low ? low * 2 : low + (best - low) / 2;
      if (!accept(middle)) low = middle;
    }
    values[input->value] = best;
  }
}

}  // namespace memcontract::compare
