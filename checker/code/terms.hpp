// Expressions over a program's inputs, in machine arithmetic.
//
// Each distinct expression exists once, so equal pointers mean equal values. Sums and products are kept as
// sorted polynomials, so `w * h * 2` and `h * (w * 2)` are one term, and a block that is freed cancels out of
// a total. That settles most questions before a solver is asked.
#pragma once

#include <deque>
#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "checker/code/arithmetic.hpp"

namespace memcontract::code {

/// Where the value of a variable comes from, which also says what its `value` and operands are.
enum class Source : std::uint8_t {
  input,      ///< a number that its maker hands out
  parameter,  ///< its number
  address,    ///< the symbol
  slot,       ///< the stack slot, as Evaluator packs it
  type_size,  ///< the entry of Program::sizes
  layout,     ///< the number of bytes, as for Op::layout_offset
  load,       ///< the place; the operand is the address
  result,     ///< the function, or no_index; the operands are its arguments
  native,     ///< the operation, with its operands
  computed,   ///< a digest of the code that works it out; the operands are the sizes and parameters in that
              ///< code
};

struct Node;
using Term = const Node*;
using TermList = std::vector<Term>;

struct Node {
  enum class Kind : std::uint8_t { constant, variable, sum, product, operation };

  Kind kind = Kind::constant;
  Op op = Op::constant;
  Source source = Source::input;
  bool is_pointer = false;  ///< of a variable
  int bits = 0;
  std::uint64_t value = 0;  ///< of a sum, the constant that is added
  TermList operands;
  std::vector<std::uint64_t> factors;  ///< of a sum, one for each operand

  support::Index id = 0;  ///< in the order of making
  int depth = 0;
  std::uint16_t sources = 0;  ///< one bit for each Source that occurs in it

  [[nodiscard]] bool is_constant() const { return kind == Kind::constant; }
  [[nodiscard]] bool is(std::uint64_t number) const { return is_constant() && value == number; }
  [[nodiscard]] bool is(Op wanted) const { return kind == Kind::operation && op == wanted; }
  [[nodiscard]] bool is(Source wanted) const { return kind == Kind::variable && source == wanted; }
  [[nodiscard]] bool has(Source wanted) const { return (sources >> static_cast<int>(wanted) & 1) != 0; }
  /// Whether its variables are all of these kinds, or stand for numbers that the compiler knows.
  [[nodiscard]] bool has_only(std::initializer_list<Source> allowed) const;
  /// Whether it is a number once the sizes of types are filled in.
  [[nodiscard]] bool is_fixed() const { return has_only({}); }
};

/// Makes terms and owns them.
class Terms {
 public:
  Term constant(int bits, std::uint64_t value);
  Term truth(bool holds) { return constant(1, holds ? 1 : 0); }
  Term variable(Source source, int bits, std::uint64_t value, TermList operands = {});
  /// The same variable, known to be a pointer.
  Term pointer(Term variable);
  /// Any arithmetic operation. `b` is null for those with one operand.
  Term apply(Op op, int bits, Term a, Term b = nullptr);
  Term select(Term condition, Term if_true, Term if_false);

  Term add(Term a, Term b) { return apply(Op::add, a->bits, a, b); }
  Term subtract(Term a, Term b) { return apply(Op::subtract, a->bits, a, b); }
  Term multiply(Term a, Term b) { return apply(Op::multiply, a->bits, a, b); }
  Term equal(Term a, Term b) { return apply(Op::equal, 1, a, b); }
  Term less(Term a, Term b) { return apply(Op::less, 1, a, b); }
  Term negate(Term condition) { return apply(Op::bit_xor, 1, condition, truth(true)); }
  Term both(Term a, Term b) { return apply(Op::bit_and, 1, a, b); }
  Term either(Term a, Term b) { return apply(Op::bit_or, 1, a, b); }
  Term all(const TermList& conditions);
  /// Cuts it, or extends it with zeros.
  Term resize(Term term, int bits);
  /// A term like `shape`, which may be another maker's, with other operands.
  Term rebuild(Term shape, TermList operands);

 private:
  struct Hash {
    std::size_t operator()(Term term) const;
  };
  struct Same {
    bool operator()(Term a, Term b) const;
  };
  struct Polynomial;

  Term intern(Node node);
  Term operation(Op op, int bits, TermList operands);
  Term from_polynomial(Polynomial polynomial, int bits);
  Term product(Term a, Term b);
  Term multiply_out(Term a, Term b);
  Term simplify_cast(Op op, int bits, Term a);
  Term simplify_bitwise(Op op, Term a, Term b);
  Term simplify_equal(Term a, Term b);

  std::deque<Node> nodes_;
  std::unordered_set<Term, Hash, Same> known_;
};

/// Copies terms into a maker, with some of their parts replaced. It remembers what it has done.
class Rewriter {
 public:
  /// Gives the replacement of a term, or null to go on with its operands.
  using Rule = std::function<Term(Term, Rewriter&)>;

  Rewriter(Terms& into, Rule rule) : terms(into), rule_(std::move(rule)) {}

  Term operator()(Term term);
  TermList operator()(const TermList& list);

  Terms& terms;

 private:
  Rule rule_;
  std::unordered_map<Term, Term> done_;
};

/// Works out terms for given values of their variables. It remembers what it has done.
class Valuation {
 public:
  explicit Valuation(std::function<std::uint64_t(Term)> of_variable) : of_variable_(std::move(of_variable)) {}

  std::uint64_t operator()(Term term);

 private:
  std::function<std::uint64_t(Term)> of_variable_;
  std::unordered_map<Term, std::uint64_t> done_;
};

/// Visits each distinct part once, outer ones first. The visitor says whether to go on into a part's
/// operands.
void walk(const TermList& terms, const std::function<bool(Term)>& visit);

/// The variables, in the order of their first use, without those inside other variables.
TermList variables_in(const TermList& terms);

/// As C would write it, and cut short if it is very long.
std::string term_text(Term term, const std::function<std::string(Term)>& name_variable);

}  // namespace memcontract::code
