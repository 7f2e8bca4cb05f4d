#include "checker/code/unknowns.hpp"

#include <algorithm>

#include "checker/code/limits.hpp"

namespace memcontract::code {

Unknowns::Unknowns(std::size_t most_condition_nodes)
    : conditions(terms, most_condition_nodes),
      without_layout_(terms,
                      [this](Term term, Rewriter& rewrite) {
                        if (!term->has(Source::layout)) return term;
                        if (term->is(Source::layout)) return terms.constant(term->bits, 0);
                        return term->kind == Node::Kind::sum ? drop_layout(term, rewrite) : nullptr;
                      }),
      with_layout_(terms, [this](Term term, Rewriter&) {
        if (term->is(Source::layout)) return terms.constant(term->bits, 1);
        return term->has(Source::layout) ? nullptr : term;
      }) {}

Term Unknowns::layout_distance(int bits, std::uint64_t bytes) {
  return terms.multiply(terms.variable(Source::layout, bits, 0), terms.constant(bits, bytes));
}

/// `p + i * sizeof(*p) + offsetof(T, x)` becomes `p + i`.
Term Unknowns::drop_layout(Term sum, Rewriter& rewrite) {
  Term rest = terms.constant(sum->bits, sum->value);
  for (std::size_t i = 0; i < sum->operands.size(); ++i) {
    const Term part = sum->operands[i];
    const bool is_stride = part->kind == Node::Kind::product && part->has(Source::layout);
    rest = terms.add(rest, is_stride
                               ? with_layout(part)
                               : terms.multiply(rewrite(part), terms.constant(sum->bits, sum->factors[i])));
  }
  return rest;
}

Term Unknowns::stand_in(Term term, support::Hasher identity) {
  return find(Source::computed, term->bits, identity.add(without_layout(term)->id), [&] {
    constexpr std::size_t longest_name = 60;
    const std::string whole = text(term);
    return Unknown{.name = whole.size() > longest_name ? whole.substr(0, longest_name) + "..." : whole};
  });
}

Term Unknowns::object_of(Term pointer) {
  if (pointer->kind != Node::Kind::sum) return pointer;
  Term found = pointer;
  int candidates = 0;
  for (std::size_t i = 0; i < pointer->operands.size(); ++i) {
    const Term part = pointer->operands[i];
    if (pointer->factors[i] != 1 || part->is(Source::layout) || part->kind == Node::Kind::product) continue;
    if (part->kind == Node::Kind::variable && (*this)[part].is_pointer) return part;
    found = part;
    ++candidates;
  }
  return candidates == 1 ? found : pointer;
}

std::vector<Alternative> Unknowns::alternatives(Term term, Condition when) {
  std::vector<Alternative> found;
  for (std::vector<Alternative> pending = {{when, term}}; !pending.empty();) {
    const auto [condition, value] = pending.back();
    pending.pop_back();
    if (condition == never) continue;
    const Term choice = object_of(value);
    if (!choice->is(Op::select)) {
      const auto same = std::ranges::find(found, value, &Alternative::value);
      if (same == found.end())
        found.push_back({condition, value});
      else
        same->when = conditions.either(same->when, condition);
    } else if (found.size() + pending.size() >= limits::alternatives) {
      return {{when, stand_in(term, {})}};
    } else {
      const Condition test = conditions.of(choice->operands[0]);
      const Term offset = terms.subtract(value, choice);
      pending.push_back({conditions.without(condition, test), terms.add(choice->operands[2], offset)});
      pending.push_back({conditions.both(condition, test), terms.add(choice->operands[1], offset)});
    }
  }
  return found;
}

Term Unknowns::merge(std::vector<Alternative> options) {
  // The order of the branches in the source must not matter.
  std::ranges::stable_sort(options, {},
                           [&](const Alternative& each) { return without_layout(each.value)->id; });
  Term merged = options.front().value;
  Condition covered = never;
  for (auto at = options.begin(); at != options.end();) {
    const Term value = at->value;
    Condition when = never;
    for (; at != options.end() && at->value == value; ++at) when = conditions.either(when, at->when);
    covered = conditions.either(covered, when);
    if (value != merged)
      merged = terms.select(conditions.term(conditions.given(when, covered)), value, merged);
  }
  return merged;
}

Term Unknowns::is_null(Term value) {
  const auto test = [&](Term plain) {
    const Term object = object_of(plain);
    const bool is_there = object->kind == Node::Kind::variable && (*this)[object].is_never_null;
    return is_there ? terms.truth(false) : terms.equal(plain, terms.constant(plain->bits, 0));
  };
  if (!object_of(value)->is(Op::select)) return test(value);
  Condition null = never;
  for (const auto& [when, plain] : alternatives(value, always))
    null = conditions.either(null, conditions.both(when, conditions.of(test(plain))));
  return conditions.term(null);
}

std::string Unknowns::text(Term term) {
  return term_text(without_layout(term), [&](Term variable) { return (*this)[variable].name; });
}

std::string Unknowns::text(Turn turn) {
  const bool is_comparison =
      turn.test->is(Op::equal) || turn.test->is(Op::less) || turn.test->is(Op::signed_less);
  if (!is_comparison) return text(turn.holds ? turn.test : terms.negate(turn.test));
  const char* const sign = turn.test->is(Op::equal) ? (turn.holds ? " == " : " != ")
                           : turn.holds             ? " < "
                                                    : " >= ";
  const auto side = [&](Term term) {
    while (term->kind == Node::Kind::operation && is_cast(term->op)) term = term->operands[0];
    const bool binds_loosely = term->kind == Node::Kind::operation && !term->is(Op::select);
    return binds_loosely ? '(' + text(term) + ')' : text(term);
  };
  return side(turn.test->operands[0]) + sign + side(turn.test->operands[1]);
}

}  // namespace memcontract::code
