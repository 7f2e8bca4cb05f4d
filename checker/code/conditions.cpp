#include "checker/code/conditions.hpp"

#include <algorithm>

namespace memcontract::code {

std::size_t Conditions::KeyHash::operator()(const Key& key) const {
  constexpr std::uint64_t mixer = 0x9e3779b97f4a7c15;
  const std::uint64_t mixed = ((key[0] * mixer + key[1]) * mixer + key[2]) * mixer;
  return mixed ^ mixed >> 32;
}

Condition Conditions::of(Term truth) {
  if (truth->is_constant()) return truth->is(0) ? never : always;
  if (const auto known = of_term_.find(truth); known != of_term_.end()) return known->second;
  const bool is_logic = truth->is(Op::bit_and) || truth->is(Op::bit_or) || truth->is(Op::bit_xor);
  if (!is_logic) return of_term_[truth] = of_test(truth);
  const Condition a = of(truth->operands[0]);
  const Condition b = of(truth->operands[1]);
  return of_term_[truth] = truth->is(Op::bit_and)  ? both(a, b)
                           : truth->is(Op::bit_or) ? either(a, b)
                                                   : choose(a, negate(b), b);
}

Condition Conditions::of_test(Term test) {
  const bool is_of_number = test->is(Op::equal) && test->operands[1]->is_constant();
  const Term tested = is_of_number ? test->operands[0] : test;
  const std::uint32_t group = groups_.try_emplace(tested, groups_.size() + 1).first->second;
  return decision({.term = test, .group = group, .number = is_of_number ? test->operands[1]->value : 0},
                  always, never);
}

Term Conditions::term(Condition condition) {
  if (condition <= always) return terms_.truth(condition == always);
  if (const auto known = as_term_.find(condition); known != as_term_.end()) return known->second;
  const Decision own = decisions_[condition];
  const Term if_true = term(own.if_true);
  const Term if_false = term(own.if_false);
  const Term made = own.if_true == always    ? terms_.either(own.test.term, if_false)
                    : own.if_false == always ? terms_.either(terms_.negate(own.test.term), if_true)
                                             : terms_.select(own.test.term, if_true, if_false);
  of_term_.try_emplace(made, condition);
  return as_term_[condition] = made;
}

Condition Conditions::when_true(Condition condition, const Test& test) const {
  while (decisions_[condition].test.group == test.group) {
    const Decision& own = decisions_[condition];
    condition = own.test.term == test.term ? own.if_true : own.if_false;
  }
  return condition;
}

Condition Conditions::when_false(Condition condition, const Test& test) const {
  return decisions_[condition].test.term == test.term ? decisions_[condition].if_false : condition;
}

Condition Conditions::decision(Test test, Condition if_true, Condition if_false) {
  if (if_true == when_true(if_false, test)) return if_false;
  const auto [entry, added] = known_.try_emplace({test.term->id, if_true, if_false}, decisions_.size());
  if (added) decisions_.push_back({test, if_true, if_false});
  return entry->second;
}

Condition Conditions::choose(Condition condition, Condition if_true, Condition if_false) {
  if (if_true == condition) if_true = always;
  if (if_false == condition) if_false = never;
  if (condition == always || if_true == if_false) return if_true;
  if (condition == never) return if_false;
  if (if_true == always && if_false == never) return condition;
  const Key key = {condition, if_true, if_false};
  if (const auto known = chosen_.find(key); known != chosen_.end()) return known->second;
  if (decisions_.size() > most_nodes_) throw LimitReached("its conditions are too intricate");
  if (chosen_.size() > limits::condition_nodes) chosen_.clear();
  Test top = decisions_[condition].test;
  for (const Condition other : {if_true, if_false}) {
    if (decisions_[other].test.is_above(top)) top = decisions_[other].test;
  }
  const Condition high = choose(when_true(condition, top), when_true(if_true, top), when_true(if_false, top));
  const Condition low =
      choose(when_false(condition, top), when_false(if_true, top), when_false(if_false, top));
  const Condition made = decision(top, high, low);
  return chosen_[key] = made;
}

/// This is the `restrict` of Coudert and Madre.
Condition Conditions::given(Condition condition, Condition known) {
  if (condition <= always || known <= always) return condition;
  if (condition == known) return always;
  const Key key = {condition, known, 0};
  if (const auto done = simplified_.find(key); done != simplified_.end()) return done->second;
  const Test own = decisions_[condition].test;
  const Decision other = decisions_[known];
  Condition made = never;
  if (other.test.group > own.group) {
    made = given(condition, either(other.if_true, other.if_false));
  } else {
    const Test top = other.test.is_above(own) ? other.test : own;
    const Condition known_high = when_true(known, top);
    const Condition known_low = when_false(known, top);
    const Condition high = known_high == never ? never : given(when_true(condition, top), known_high);
    const Condition low = known_low == never ? never : given(when_false(condition, top), known_low);
    made = known_high == never ? low : known_low == never ? high : decision(top, high, low);
  }
  return simplified_[key] = made;
}

Condition Conditions::regardless_of(Condition condition, const std::function<bool(Term)>& is_chosen) {
  std::unordered_map<Condition, Condition> done = {{never, never}, {always, always}};
  const std::function<Condition(Condition)> visit = [&](Condition at) {
    if (const auto known = done.find(at); known != done.end()) return known->second;
    const Decision own = decisions_[at];
    const Condition high = visit(own.if_true);
    const Condition low = visit(own.if_false);
    return done[at] = is_chosen(own.test.term) ? both(high, low) : choose(of(own.test.term), high, low);
  };
  return visit(condition);
}

TermList Conditions::tests_in(Condition condition) const {
  TermList tests;
  std::unordered_set<Condition> seen = {never, always};
  for (std::vector<Condition> pending = {condition}; !pending.empty();) {
    const Condition at = pending.back();
    pending.pop_back();
    if (!seen.insert(at).second) continue;
    tests.push_back(decisions_[at].test.term);
    pending.insert(pending.end(), {decisions_[at].if_true, decisions_[at].if_false});
  }
  std::ranges::sort(tests, {}, &Node::id);
  tests.erase(std::unique(tests.begin(), tests.end()), tests.end());
  return tests;
}

std::vector<Turn> Conditions::path(Condition condition, Valuation& value_of) const {
  std::vector<Turn> turns;
  for (std::uint32_t group = 0; condition > always;) {
    const Decision& own = decisions_[condition];
    const bool holds = value_of(own.test.term) != 0;
    // That a value is 3 says that it is no other number.
    while (holds && own.test.group == group && !turns.empty() && turns.back().test->is(Op::equal) &&
           turns.back().test->operands.front() == own.test.term->operands.front())
      turns.pop_back();
    group = own.test.term->is(Op::equal) ? own.test.group : 0;
    turns.push_back({own.test.term, holds});
    condition = holds ? own.if_true : own.if_false;
  }
  std::ranges::reverse(turns);
  return turns;
}

}  // namespace memcontract::code
