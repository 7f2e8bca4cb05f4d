// The terms of both builds' Evaluators over one set of inputs, so that they can be set side by side.
//
// A parameter is the same input in both builds if it is the same parameter of whichever function, a load if
// it reads the same field of the same thing, and a call's result if the same function gets the same
// arguments.
#pragma once

#include "checker/compare/builds.hpp"
#include "checker/compare/solver.hpp"

namespace memcontract::compare {

class CommonTerms {
 public:
  explicit CommonTerms(const Builds& builds) : builds_(builds) {}

  /// A term of one of a build's functions.
  Term import(Side side, support::Index function, Term term, TypeSizes sizes = TypeSizes::released);
  TermList import(Side side, support::Index function, const TermList& list,
                  TypeSizes sizes = TypeSizes::released);
  /// Of guards, those that bear on the sizes, directly or through one another.
  static TermList bearing_on(const TermList& sizes, TermList guards);

  /// As the function that it was imported from calls it.
  [[nodiscard]] std::string label(Term input, Side side, support::Index function) const;
  /// Whether it is a number that the function is given.
  [[nodiscard]] bool is_parameter(Term input) const;
  /// Whether the firmware's own code decides which values an input can have, in a way that its term does not
  /// show.
  [[nodiscard]] bool is_opaque(Term input) const;

  Terms terms;

 private:
  struct Origin {
    Side side = Side::then;
    support::Index function = 0;
    Term variable = nullptr;
    Term input = nullptr;
  };

  Term input_for(support::Digest identity, Origin origin);
  Term without_layout(Term sum, code::Rewriter& import);
  Term import_variable(Side side, support::Index function, Term variable, code::Rewriter& import);

  const Builds& builds_;
  std::map<std::tuple<Side, support::Index, TypeSizes>, code::Rewriter> rewriters_;
  std::unordered_map<support::Digest, support::Index> known_;
  std::vector<Origin> origins_;
  std::map<std::tuple<support::Index, Side, support::Index>, Term>
      variables_;  ///< by input, side and function
};

}  // namespace memcontract::compare
