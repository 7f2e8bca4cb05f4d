#include "checker/code/size_forms.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "checker/support/sorting.hpp"

#include "checker/code/limits.hpp"

namespace memcontract::code {
namespace {

constexpr std::size_t most_alternatives = 64;
/// Clang asks for this much or more when the size of an array overflows, so that the request fails.
constexpr Bytes impossible_request = 0x7fffffff;

/// The first choice that is decided at run time and decides the term's value.
Term first_choice(Term term) {
  Term found = nullptr;
  walk({term}, [&](Term part) {
    if (found == nullptr && part->is(Op::select) && !part->operands[0]->is_fixed()) found = part;
    return found == nullptr && part->kind != Node::Kind::variable && part->bits > 1;
  });
  return found;
}

}  // namespace

TermList alternatives(Terms& terms, Term size) {
  TermList done;
  for (TermList pending = {size}; !pending.empty();) {
    const Term term = pending.back();
    pending.pop_back();
    const Term choice = done.size() + pending.size() < most_alternatives ? first_choice(term) : nullptr;
    if (choice == nullptr) {
      if (std::ranges::count(done, term) == 0) done.push_back(term);
      continue;
    }
    for (const bool holds : {false, true}) {
      pending.push_back(Rewriter(terms, [&](Term part, Rewriter&) -> Term {
        if (part == choice->operands[0]) return terms.truth(holds);
        return part->kind == Node::Kind::variable ? part : nullptr;
      })(term));
    }
  }
  return done;
}

namespace {

/// How often a type's size counts.
struct Share {
  std::int64_t fixed = 0;
  std::int64_t per_item = 0;
  bool is_part = false;  ///< it is part of the sum, even if rounding hides how often
};

class FormBuilder {
 public:
  FormBuilder(Evaluator& evaluator, support::Index function) : evaluator_(evaluator), function_(function) {}

  model::Allocation describe(Term size) {
    add(without_rounding(size), 1);
    const bool is_bare =
        form_.fixed == 0 && strides_.size() == 1 && strides_.begin()->second.second == 1 &&
        std::ranges::none_of(shares_, [](const auto& entry) { return entry.second.is_part; });
    const bool is_known_only_at_run_time = is_bare && !size->has_only({Source::parameter, Source::input});
    form_.known = !is_irreducible_ && !is_known_only_at_run_time;
    if (form_.known) {
      finish_numbers();
    } else {
      form_ = {.known = false,
               .reason = is_irreducible_ ? "a type's size goes through arithmetic that has no linear form"
                                         : "the size is " + evaluator_.text(size, function_) +
                                               ", known only at run time"};
    }
    if (!size->is_fixed()) form_.size = evaluator_.text(size, function_);
    finish_types();
    return std::move(form_);
  }

 private:
  [[nodiscard]] const TypeSize& size_of(Term variable) const {
    return evaluator_.program.sizes[variable->value];
  }

  [[nodiscard]] Bytes number(Term fixed) const {
    return as_signed(evaluator_.with_sizes(fixed)->value, fixed->bits);
  }

  /// Takes off a rounding up that is the last step of a variable size.
  Term without_rounding(Term size) {
    while (size->kind == Node::Kind::operation && is_cast(size->op)) size = size->operands[0];
    if (size->is_fixed() || size->kind != Node::Kind::sum || size->operands.size() != 1) return size;
    const Term quotient = size->operands[0];
    const std::uint64_t unit = size->factors[0];
    const bool divides = quotient->is(Op::divide) || quotient->is(Op::signed_divide);
    if (!divides || !quotient->operands[1]->is(unit) || unit > impossible_request || size->value % unit != 0)
      return size;
    form_.round_to = static_cast<Bytes>(unit);
    Terms& terms = evaluator_.terms;
    return terms.add(quotient->operands[0], terms.constant(size->bits, size->value - (unit - 1)));
  }

  void add(Term term, std::int64_t times) {
    if (term->kind == Node::Kind::operation && is_cast(term->op)) return add(term->operands[0], times);
    if (term->is_constant() || term->kind == Node::Kind::sum) {
      form_.fixed += scaled(as_signed(term->value, term->bits), times);
      for (std::size_t i = 0; i < term->operands.size(); ++i)
        add(term->operands[i], scaled(as_signed(term->factors[i], term->bits), times));
    } else if (term->is(Source::type_size)) {
      form_.fixed += scaled(number(term), times);
      shares_[term->value].fixed += times;
      shares_[term->value].is_part = true;
    } else if (term->is_fixed()) {
      form_.fixed += scaled(number(term), times);
      mention(term, Role::in_sum);
    } else {
      add_variable(term, times);
    }
  }

  static std::int64_t scaled(std::int64_t value, std::int64_t times) {
    constexpr double most = 0x1p50;
    return static_cast<std::int64_t>(
        std::clamp(static_cast<double>(value) * static_cast<double>(times), -most, most));
  }

  void add_variable(Term term, std::int64_t times) {
    TermList fixed;
    Term variable = evaluator_.terms.constant(term->bits, 1);
    for (Term factor : term->kind == Node::Kind::product ? term->operands : TermList{term}) {
      if (!factor->is_fixed()) variable = evaluator_.terms.multiply(variable, factor);
      while (factor->kind == Node::Kind::operation && is_cast(factor->op)) factor = factor->operands[0];
      if (factor->is_fixed()) fixed.push_back(factor);
    }
    if (fixed.size() == 1 && fixed[0]->is(Source::type_size)) {
      shares_[fixed[0]->value].per_item += times;
      shares_[fixed[0]->value].is_part = true;
    }
    for (const Term factor : fixed) {
      times = scaled(number(factor), times);
      mention(factor, Role::in_sum);
    }
    is_irreducible_ = is_irreducible_ || has_type_as_operand(variable);
    mention(variable, Role::influence);
    auto& [own, stride] = strides_[variable->id];
    own = variable;
    stride += times;
  }

  static bool has_type_as_operand(Term term) {
    bool found = false;
    walk({term}, [&](Term part) {
      found = found || part->is(Source::type_size);
      const bool is_count =
          (part->is(Op::divide) || part->is(Op::signed_divide)) && part->operands[1]->has(Source::type_size);
      return part->kind != Node::Kind::variable && part->bits > 1 && !is_count;
    });
    return found;
  }

  /// Whether a size is added into the request, or only bears on it, as a count of elements does.
  enum class Role { in_sum, influence };

  /// Lists the types that feed a term in a way that is no plain multiple.
  void mention(Term term, Role role, int hops = 2) {
    const bool follows_loads = hops > 0 && term->has(Source::load);
    if (!follows_loads && !term->has(Source::type_size)) return;
    const bool is_part = role == Role::in_sum;
    walk({term}, [&](Term part) {
      if (part->is(Source::type_size)) shares_[part->value].is_part |= is_part;
      // One size divided by another is a count of elements.
      if (is_part && part->is(Op::divide) && part->operands[1]->has(Source::type_size)) {
        mention(part, Role::influence, hops);
        return false;
      }
      if (part->is(Source::load) && hops > 0 && followed_.insert(part).second) {
        for (const Feed& feed : evaluator_.feeds(part, limits::stores_of_a_form))
          mention_stored(feed.value, feed.origin.symbol, hops - 1);
      }
      for (const Term argument : part->is(Source::result) ? part->operands : TermList()) {
        if (argument->is_fixed()) mention(argument, Role::influence, 0);
      }
      const bool is_test = part->bits == 1 && !part->is_fixed();
      return !part->is(Source::load) && !part->is(Source::result) && !is_test;
    });
  }

  void mention_stored(Term value, support::Index function, int hops) {
    constexpr std::size_t most_callers = 64;
    const bool is_plain_copy = value->is(Source::load);
    mention(value, Role::influence, is_plain_copy ? hops : 0);
    const auto& callers = evaluator_.graph.callers(function);
    if (callers.size() > most_callers || !depends_on_integer_parameter(value)) return;
    const TermList& bound = evaluator_.in_callers(value, function);
    for (std::size_t i = 0; i < callers.size(); ++i) {
      if (hops > 0) {
        mention_stored(bound[i], callers[i].symbol, hops - 1);
      } else {
        mention(bound[i], Role::influence, 0);
      }
    }
  }

  void finish_numbers() {
    for (const auto& [id, entry] : strides_) {
      form_.per_item = std::gcd(form_.per_item, entry.second);
      if (strides_.size() > 1) form_.strides.push_back(std::abs(entry.second));
    }
    std::ranges::sort(form_.strides);
    // `(n - 1) * 8` asks for the same sizes as `n * 8`.
    if (form_.fixed < 0 && form_.per_item != 0)
      form_.fixed = (form_.fixed % form_.per_item + form_.per_item) % form_.per_item;
  }

  void finish_types() {
    std::tuple<bool, bool> best_rank;
    for (const auto& [index, share] : shares_) {
      const TypeSize& size = evaluator_.program.sizes[index];
      if (size.sized_by == SizedBy::cookie) form_.overhead = size.value;
      if (size.sized_by >= SizedBy::cookie || !size.certified) continue;
      const std::tuple rank{share.is_part, share.fixed > 0 || share.per_item == 0};
      const bool names_site = share.is_part || (!form_.known && shares_.size() == 1);
      if (names_site && (form_.type.empty() || rank > best_rank)) {
        form_.type = size.type.name;
        best_rank = rank;
      }
      form_.uses.push_back({.type = size.type,
                            .member = size.member,
                            .fixed = form_.known ? share.fixed : 0,
                            .per_item = form_.known ? share.per_item : 0,
                            .promised = size.sized_by == SizedBy::promise,
                            .exact = size.sized_by == SizedBy::exact});
    }
    support::sort_distinct(form_.uses);
  }

  Evaluator& evaluator_;
  support::Index function_;
  model::Allocation form_;
  std::map<support::Index, std::pair<Term, Bytes>> strides_;  ///< by the id of each variable part
  std::map<std::uint64_t, Share> shares_;                     ///< by entry of Program::sizes
  std::set<Term> followed_;
  bool is_irreducible_ = false;
};

}  // namespace

std::vector<model::Allocation> describe_size(Evaluator& evaluator, Term size, support::Index function) {
  std::vector<model::Allocation> forms;
  for (const Term option : alternatives(evaluator.terms, size))
    forms.push_back(FormBuilder(evaluator, function).describe(option));
  // Zero and negative values are initial values and error codes.
  std::vector<model::Allocation> real = forms;
  std::erase_if(real, [](const model::Allocation& form) {
    return form.known && form.per_item == 0 && (form.fixed <= 0 || form.fixed >= impossible_request);
  });
  if (real.empty()) real = {forms.front()};
  if (real.front().fixed < 0) real.front().fixed = 0;
  support::sort_distinct(real);
  return real;
}

std::optional<std::uint64_t> largest_value(Term term) {
  constexpr int deepest = 12;
  if (term->is_constant()) return term->value;
  if (term->depth > deepest || term->kind == Node::Kind::variable) return std::nullopt;
  std::vector<std::optional<std::uint64_t>> largest;
  for (const Term operand : term->operands) largest.push_back(operand->bits > 1 ? largest_value(operand) : 1);
  if (term->is(Op::zero_extend)) return largest[0];
  if (term->is(Op::divide) && term->operands[1]->is_constant() && largest[0] && largest[1] > 0U)
    return *largest[0] / *largest[1];
  if (term->is(Op::remainder) && term->operands[1]->is_constant() && largest[1] > 0U) return *largest[1] - 1;
  if (term->is(Op::bit_and)) return largest[1] ? largest[1] : largest[0];
  if (term->is(Op::select)) {
    const Term test = term->operands[0];
    const bool is_minimum =
        test->is(Op::less) && test->operands == TermList{term->operands[1], term->operands[2]};
    if (largest[1] && largest[2])
      return is_minimum ? std::min(largest[1], largest[2]) : std::max(largest[1], largest[2]);
    return !is_minimum ? std::nullopt : largest[1] ? largest[1] : largest[2];
  }
  if (term->kind != Node::Kind::sum) return std::nullopt;
  std::uint64_t sum = term->value;
  for (std::size_t i = 0; i < largest.size(); ++i) {
    if (!largest[i] || std::max({sum, *largest[i], term->factors[i]}) > impossible_request)
      return std::nullopt;
    sum += *largest[i] * term->factors[i];
  }
  return sum <= all_ones(term->bits) ? std::optional(sum) : std::nullopt;
}

bool depends_on_integer_parameter(Term term) {
  bool found = false;
  walk({term}, [&](Term part) {
    found = found || (part->is(Source::parameter) && !part->is_pointer);
    return !found && part->has(Source::parameter) && !part->is(Source::load);
  });
  return found;
}

}  // namespace memcontract::code
