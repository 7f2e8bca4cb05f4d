// Finds values for inputs that make conditions hold, or shows that there are none.
//
// Effort is counted in steps and never in seconds, so that a verdict is the same on every machine. Most
// questions are settled by trying the constants in them; the rest go to Z3, which is only started then.
#pragma once

#include <map>
#include <memory>

#include "checker/code/terms.hpp"

namespace memcontract::compare {

using code::Term;
using code::TermList;
using code::Terms;

/// The work that is left. One step is about one instruction of the firmware.
class Budget {
 public:
  explicit Budget(std::int64_t steps) : left_(steps) {}

  void spend(std::int64_t steps) { left_ -= steps; }
  [[nodiscard]] std::int64_t left() const { return left_; }
  [[nodiscard]] bool is_spent() const { return left_ <= 0; }

 private:
  std::int64_t left_;
};

/// Values by the number of a variable of Source::input.
using Assignment = std::map<std::uint64_t, std::uint64_t>;
/// The value of an input that an assignment leaves out.
using Defaults = std::function<std::uint64_t(std::uint64_t input)>;

enum class Answer { found, impossible, unknown };

class Solver {
 public:
  Solver(Terms& terms, Budget& budget, Defaults defaults);
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  ~Solver();

  /// Changes `values` as little as is easy, so that the goals and the facts hold. The facts hold already.
  Answer solve(const TermList& goals, const TermList& facts, Assignment& values);
  /// Makes the values of a solution small, so that people can follow it.
  void shrink(const TermList& conditions, Assignment& values);
  [[nodiscard]] code::Valuation valuation(const Assignment& values) const;

 private:
  class Z3;

  bool holds(const TermList& conditions, const Assignment& values);
  bool guess(const TermList& goals, const TermList& conditions, Assignment& values);
  TermList related_facts(const TermList& goals, const TermList& facts);
  const std::vector<std::uint64_t>& inputs_of(Term condition);

  Terms& terms_;
  Budget& budget_;
  Defaults defaults_;
  std::unordered_map<Term, std::vector<std::uint64_t>> inputs_;
  std::unique_ptr<Z3> z3_;
};

}  // namespace memcontract::compare
