// The conditions under which code runs, as decision diagrams over the tests that it makes.
//
// Each condition has one number however it was written: an early return and a nested `if` agree, and after
// `if (a) log();` the condition is the one from before. The diagrams know that `x == 1` and `x == 2` exclude
// each other, and nothing else of what a test means. That is left to the solver.
#pragma once

#include <tsl/robin_map.h>

#include <stdexcept>

#include "checker/code/limits.hpp"
#include "checker/code/terms.hpp"

namespace memcontract::code {

/// Ends the reading of a function. Its text says which of limits.hpp was reached.
class LimitReached : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

using Condition = std::uint32_t;
inline constexpr Condition never = 0;
inline constexpr Condition always = 1;

/// A test with the outcome that a path needs.
struct Turn {
  Term test = nullptr;
  bool holds = false;
};

class Conditions {
 public:
  explicit Conditions(Terms& terms, std::size_t most_nodes = limits::condition_nodes)
      : terms_(terms), most_nodes_(most_nodes) {}

  /// Of a term that is one bit wide, and back.
  Condition of(Term truth);
  Term term(Condition condition);

  Condition both(Condition a, Condition b) { return choose(a, b, never); }
  Condition either(Condition a, Condition b) { return choose(a, always, b); }
  Condition without(Condition a, Condition b) { return choose(b, never, a); }
  Condition negate(Condition a) { return choose(a, never, always); }
  bool implies(Condition a, Condition b) { return without(a, b) == never; }
  bool overlap(Condition a, Condition b) { return both(a, b) != never; }

  /// A simpler condition that is the same wherever `known` holds.
  Condition given(Condition condition, Condition known);
  /// Where it holds whichever way the chosen tests go.
  Condition regardless_of(Condition condition, const std::function<bool(Term)>& is_chosen);
  [[nodiscard]] TermList tests_in(Condition condition) const;
  /// The tests that decide it for some values, in the order in which they were first made.
  [[nodiscard]] std::vector<Turn> path(Condition condition, Valuation& value_of) const;

 private:
  /// Later tests lie nearer the root, so that adding one to a path takes one step. Those that compare one
  /// value with different numbers lie together.
  struct Test {
    Term term = nullptr;
    std::uint32_t group = 0;
    std::uint64_t number = 0;

    [[nodiscard]] bool is_above(const Test& other) const {
      return std::pair(group, number) > std::pair(other.group, other.number);
    }
  };
  struct Decision {
    Test test;
    Condition if_true = never;
    Condition if_false = never;
  };
  using Key = std::array<std::uint32_t, 3>;
  struct KeyHash {
    std::size_t operator()(const Key& key) const;
  };

  Condition of_test(Term test);
  Condition choose(Condition condition, Condition if_true, Condition if_false);
  Condition decision(Test test, Condition if_true, Condition if_false);
  [[nodiscard]] Condition when_true(Condition condition, const Test& test) const;
  [[nodiscard]] Condition when_false(Condition condition, const Test& test) const;

  Terms& terms_;
  std::size_t most_nodes_;
  std::vector<Decision> decisions_ = {{}, {}};
  tsl::robin_map<Key, Condition, KeyHash> known_;
  tsl::robin_map<Key, Condition, KeyHash> chosen_;
  tsl::robin_map<Key, Condition, KeyHash> simplified_;
  std::unordered_map<Term, std::uint32_t> groups_;
  std::unordered_map<Term, Condition> of_term_;
  std::unordered_map<Condition, Term> as_term_;
};

}  // namespace memcontract::code
