#include "checker/code/terms.hpp"

#include <algorithm>
#include <bit>

namespace memcontract::code {

using Kind = Node::Kind;

bool Node::has_only(std::initializer_list<Source> allowed) const {
  unsigned others = sources;
  for (const auto list : {allowed, {Source::type_size, Source::layout, Source::native}}) {
    for (const Source source : list) others &= ~(1U << static_cast<int>(source));
  }
  return others == 0;
}

/// A constant and a list of monomials with their factors, in no order.
struct Terms::Polynomial {
  std::uint64_t constant = 0;
  std::vector<std::pair<Term, std::uint64_t>> monomials;

  void add(Term term, std::uint64_t factor) {
    if (term->kind == Kind::constant || term->kind == Kind::sum) {
      constant += term->value * factor;
      for (std::size_t i = 0; i < term->operands.size(); ++i)
        monomials.emplace_back(term->operands[i], term->factors[i] * factor);
    } else {
      monomials.emplace_back(term, factor);
    }
  }
};

std::size_t Terms::Hash::operator()(Term term) const {
  constexpr std::uint64_t mixer = 0x9e3779b97f4a7c15;
  std::uint64_t hash = term->value * mixer + static_cast<std::uint64_t>(term->op) * 977 +
                       static_cast<std::uint64_t>(term->source) * 131 + term->bits;
  for (const Term operand : term->operands) hash = std::rotl(hash, 23) * mixer + operand->id;
  for (const std::uint64_t factor : term->factors) hash = std::rotl(hash, 23) * mixer + factor;
  return hash;
}

bool Terms::Same::operator()(Term a, Term b) const {
  const auto identity = [](Term t) {
    return std::tie(t->kind, t->op, t->source, t->is_pointer, t->bits, t->value, t->operands, t->factors);
  };
  return identity(a) == identity(b);
}

Term Terms::intern(Node node) {
  if (const auto known = known_.find(&node); known != known_.end()) return *known;
  node.id = nodes_.size();
  if (node.kind == Kind::variable) node.sources = 1U << static_cast<int>(node.source);
  for (const Term operand : node.operands) {
    node.depth = std::max(node.depth, operand->depth + 1);
    node.sources |= operand->sources;
  }
  return *known_.insert(&nodes_.emplace_back(std::move(node))).first;
}

Term Terms::constant(int bits, std::uint64_t value) {
  return intern({.bits = bits, .value = value & all_ones(bits)});
}

Term Terms::variable(Source source, int bits, std::uint64_t value, TermList operands) {
  if (source == Source::native && std::ranges::all_of(operands, &Node::is_constant)) {
    return constant(bits, calculate(static_cast<Native>(value), {operands.front()->bits, bits},
                                    operands.front()->value, operands.back()->value));
  }
  return intern({.kind = Kind::variable,
                 .source = source,
                 .bits = bits,
                 .value = value,
                 .operands = std::move(operands)});
}

Term Terms::pointer(Term variable) {
  if (variable->kind != Kind::variable) return variable;
  Node marked = *variable;
  marked.is_pointer = true;
  return intern(std::move(marked));
}

Term Terms::operation(Op op, int bits, TermList operands) {
  return intern({.kind = Kind::operation, .op = op, .bits = bits, .operands = std::move(operands)});
}

Term Terms::from_polynomial(Polynomial polynomial, int bits) {
  std::ranges::sort(polynomial.monomials, {}, [](const auto& entry) { return entry.first->id; });
  Node sum{.kind = Kind::sum, .bits = bits, .value = polynomial.constant & all_ones(bits)};
  for (auto at = polynomial.monomials.begin(); at != polynomial.monomials.end();) {
    const Term monomial = at->first;
    std::uint64_t factor = 0;
    for (; at != polynomial.monomials.end() && at->first == monomial; ++at) factor += at->second;
    if ((factor & all_ones(bits)) == 0) continue;
    sum.operands.push_back(monomial);
    sum.factors.push_back(factor & all_ones(bits));
  }
  if (sum.operands.empty()) return constant(bits, sum.value);
  if (sum.operands.size() == 1 && sum.factors.front() == 1 && sum.value == 0) return sum.operands.front();
  return intern(std::move(sum));
}

Term Terms::product(Term a, Term b) {
  constexpr std::size_t highest_degree = 8;
  Node node{.kind = Kind::product, .bits = a->bits};
  for (const Term side : {a, b}) {
    const bool is_opened = side->kind == Kind::product && side->operands.size() < highest_degree;
    const TermList own = is_opened ? side->operands : TermList{side};
    node.operands.insert(node.operands.end(), own.begin(), own.end());
  }
  std::ranges::sort(node.operands, {}, &Node::id);
  return intern(std::move(node));
}

Term Terms::multiply_out(Term a, Term b) {
  constexpr std::size_t most_monomials = 16;
  Polynomial left;
  Polynomial right;
  left.add(a, 1);
  right.add(b, 1);
  if (left.monomials.size() * right.monomials.size() > most_monomials) return product(a, b);
  Polynomial whole;
  whole.add(a, right.constant);
  for (const auto& [monomial, factor] : right.monomials) {
    whole.monomials.emplace_back(monomial, factor * left.constant);
    for (const auto& [other, times] : left.monomials)
      whole.monomials.emplace_back(product(monomial, other), factor * times);
  }
  return from_polynomial(std::move(whole), a->bits);
}

Term Terms::simplify_cast(Op op, int bits, Term a) {
  if (bits == a->bits) return a;
  if (bits < a->bits) op = Op::truncate;
  if (bits > a->bits && op == Op::truncate) op = Op::zero_extend;
  const bool is_extended = a->is(Op::zero_extend) || a->is(Op::sign_extend);
  const bool casts_merge = a->is(op) || a->is(Op::zero_extend) || (is_extended && op == Op::truncate);
  return casts_merge ? apply(a->op, bits, a->operands.front()) : operation(op, bits, {a});
}

/// Null if there is nothing simpler. A constant is in `b`.
Term Terms::simplify_bitwise(Op op, Term a, Term b) {
  const int bits = a->bits;
  if (a == b) return op == Op::bit_xor ? constant(bits, 0) : a;
  const auto is_inverse_of = [bits](Term one, Term other) {
    return one->is(Op::bit_xor) && one->operands[0] == other && one->operands[1]->is(all_ones(bits));
  };
  if (is_inverse_of(a, b) || is_inverse_of(b, a))
    return constant(bits, op == Op::bit_and ? 0 : all_ones(bits));
  if (!b->is_constant()) return nullptr;
  if (b->is(0)) return op == Op::bit_and ? b : a;
  if (b->is(all_ones(bits)) && op != Op::bit_xor) return op == Op::bit_and ? a : b;
  if (a->is(op) && a->operands[1]->is_constant())
    return apply(op, bits, a->operands[0], apply(op, bits, a->operands[1], b));
  // Rounding down has one form, however it was written.
  if (const Term unit = constant(bits, 0 - b->value); op == Op::bit_and && std::has_single_bit(unit->value))
    return multiply(apply(Op::divide, bits, a, unit), unit);
  return nullptr;
}

/// Null if there is nothing simpler. A constant is in `b`.
Term Terms::simplify_equal(Term a, Term b) {
  if (a == b) return truth(true);
  if (a->bits == 1) return negate(apply(Op::bit_xor, 1, a, b));
  if (a->kind == Kind::sum || b->kind == Kind::sum) {
    if (const Term difference = subtract(a, b); difference->is_constant()) return truth(difference->is(0));
  }
  if (!b->is_constant()) return nullptr;
  if (a->is(Op::zero_extend)) {
    const Term narrow = a->operands.front();
    return b->value > all_ones(narrow->bits) ? truth(false) : equal(narrow, constant(narrow->bits, b->value));
  }
  if (a->is(Op::select) && (a->operands[1]->is_constant() || a->operands[2]->is_constant()))
    return select(a->operands[0], equal(a->operands[1], b), equal(a->operands[2], b));
  return nullptr;
}

Term Terms::apply(Op op, int bits, Term a, Term b) {
  if (b != nullptr) b = resize(b, a->bits);
  if (a->is_constant() && (b == nullptr || b->is_constant()))
    return constant(bits, calculate(op, {a->bits, bits}, a->value, b != nullptr ? b->value : 0));
  if (is_cast(op)) return simplify_cast(op, bits, a);
  const bool is_test = op >= Op::equal && op <= Op::signed_multiply_overflows;
  if (const int natural = is_test ? 1 : a->bits; bits != natural)
    return resize(apply(op, natural, a, b), bits);
  if (b == nullptr) return operation(op, bits, {a});
  const bool is_bitwise = op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor;
  const bool is_out_of_order = a->is_constant() || (!b->is_constant() && a->id > b->id);
  if ((is_bitwise || op == Op::equal) && is_out_of_order) std::swap(a, b);
  const bool is_plain_shift = b->is_constant() && b->value < static_cast<std::uint64_t>(bits);
  Term simpler = nullptr;
  if (op == Op::add || op == Op::subtract) {
    Polynomial sum;
    sum.add(a, 1);
    sum.add(b, op == Op::add ? 1 : all_ones(64));
    simpler = from_polynomial(std::move(sum), bits);
  } else if (op == Op::multiply) {
    simpler = multiply_out(a, b);
  } else if ((op == Op::shift_left || op == Op::shift_right) && is_plain_shift) {
    simpler = apply(op == Op::shift_left ? Op::multiply : Op::divide, bits, a,
                    constant(bits, std::uint64_t{1} << b->value));
  } else if ((op == Op::divide || op == Op::signed_divide) && b->is(1)) {
    simpler = a;
  } else if (is_bitwise) {
    simpler = simplify_bitwise(op, a, b);
  } else if (op == Op::equal) {
    simpler = simplify_equal(a, b);
  } else if ((op == Op::less && (a == b || b->is(0))) || (op == Op::signed_less && a == b)) {
    simpler = truth(false);
  }
  return simpler != nullptr ? simpler : operation(op, bits, {a, b});
}

Term Terms::select(Term condition, Term if_true, Term if_false) {
  condition = resize(condition, 1);
  if_false = resize(if_false, if_true->bits);
  if (condition->is_constant()) return condition->is(1) ? if_true : if_false;
  if (if_true == if_false) return if_true;
  if (condition->is(Op::bit_xor) && condition->operands[1]->is(1))
    return select(condition->operands[0], if_false, if_true);
  if (if_true->bits == 1) return either(both(condition, if_true), both(negate(condition), if_false));
  return operation(Op::select, if_true->bits, {condition, if_true, if_false});
}

Term Terms::all(const TermList& conditions) {
  // A balanced tree, since there may be thousands and every walk of a term is recursive.
  if (conditions.size() <= 1) return conditions.empty() ? truth(true) : conditions.front();
  const auto middle = conditions.begin() + std::ssize(conditions) / 2;
  const Term first_half = all({conditions.begin(), middle});
  return both(first_half, all({middle, conditions.end()}));
}

Term Terms::resize(Term term, int bits) {
  return term->bits == bits ? term : apply(Op::zero_extend, bits, term);
}

Term Terms::rebuild(Term shape, TermList operands) {
  switch (shape->kind) {
    case Kind::constant:
      return constant(shape->bits, shape->value);
    case Kind::variable: {
      const Term made = variable(shape->source, shape->bits, shape->value, std::move(operands));
      return shape->is_pointer ? pointer(made) : made;
    }
    case Kind::sum: {
      Polynomial sum{.constant = shape->value};
      for (std::size_t i = 0; i < operands.size(); ++i) sum.add(operands[i], shape->factors[i]);
      return from_polynomial(std::move(sum), shape->bits);
    }
    case Kind::product: {
      Term whole = constant(shape->bits, 1);
      for (const Term operand : operands) whole = multiply(whole, operand);
      return whole;
    }
    case Kind::operation:
      break;
  }
  if (shape->op == Op::select) return select(operands[0], operands[1], operands[2]);
  return apply(shape->op, shape->bits, operands[0], operands.size() > 1 ? operands[1] : nullptr);
}

Term Rewriter::operator()(Term term) {
  if (const auto known = done_.find(term); known != done_.end()) return known->second;
  Term result = rule_(term, *this);
  if (result == nullptr && term->is(Op::select)) {
    // The side that is not taken may be large, so it is not looked at.
    const Term condition = (*this)(term->operands[0]);
    if (condition->is_constant()) result = (*this)(term->operands[condition->is(1) ? 1 : 2]);
  }
  if (result == nullptr) result = terms.rebuild(term, (*this)(term->operands));
  return done_[term] = terms.resize(result, term->bits);
}

TermList Rewriter::operator()(const TermList& list) {
  TermList rewritten;
  rewritten.reserve(list.size());
  for (const Term term : list) rewritten.push_back((*this)(term));
  return rewritten;
}

std::uint64_t Valuation::operator()(Term term) {
  if (term->is_constant()) return term->value;
  if (const auto known = done_.find(term); known != done_.end()) return known->second;
  const auto operand = [&](std::size_t i) { return (*this)(term->operands[i]); };
  const std::size_t count = term->operands.size();
  std::uint64_t value = term->kind == Kind::product ? 1 : term->value;
  if (term->is(Source::native)) {
    value = calculate(static_cast<Native>(value), {term->operands[0]->bits, term->bits}, operand(0),
                      operand(count - 1));
  } else if (term->kind == Kind::variable) {
    value = of_variable_(term);
  } else if (term->is(Op::select)) {
    value = operand(operand(0) != 0 ? 1 : 2);
  } else if (term->kind == Kind::operation) {
    value = calculate(term->op, {term->operands[0]->bits, term->bits}, operand(0), operand(count - 1));
  } else {
    for (std::size_t i = 0; i < count; ++i)
      value = term->kind == Kind::sum ? value + operand(i) * term->factors[i] : value * operand(i);
  }
  return done_[term] = value & all_ones(term->bits);
}

void walk(const TermList& terms, const std::function<bool(Term)>& visit) {
  std::unordered_set<Term> seen;
  for (TermList pending(terms.rbegin(), terms.rend()); !pending.empty();) {
    const Term term = pending.back();
    pending.pop_back();
    if (seen.insert(term).second && visit(term))
      pending.insert(pending.end(), term->operands.rbegin(), term->operands.rend());
  }
}

TermList variables_in(const TermList& terms) {
  TermList found;
  walk(terms, [&](Term term) {
    if (term->kind == Kind::variable) found.push_back(term);
    return term->kind != Kind::variable;
  });
  return found;
}

}  // namespace memcontract::code
