// Whether one request can cost more than another, and on which input.
#pragma once

#include "checker/compare/changes.hpp"
#include "checker/compare/common_terms.hpp"

namespace memcontract::compare {

/// A request over common inputs.
struct Sized {
  Term size = nullptr;
  TermList guards;
  support::Index function = support::no_index;  ///< that it was imported from
  CodePlace place;
};

class SizeComparison {
 public:
  explicit SizeComparison(CommonTerms& common);

  /// Compares them on the inputs on which both are made.
  Verdict compare(const Sized& was, const Sized& now, const Both<contract::HeapModel>& heap);
  Verdict compare(const Sized& was, const Sized& now, const contract::HeapModel& heap) {
    return compare(was, now, {heap, heap});
  }
  /// Whether, whenever `now` is made, one of the others is made too that costs no less.
  bool is_covered(const std::vector<Sized>& others, const Sized& now, const contract::HeapModel& heap);
  /// The size with every input 1, to put requests in order.
  Bytes typical_size(Term size) const;

 private:
  [[nodiscard]] TermList tests_of_state(Term size, Term other) const;
  Answer solve(const TermList& conditions, Assignment& values);

  CommonTerms& common_;
  Terms& terms_;
  Budget budget_;
  Solver solver_;
};

}  // namespace memcontract::compare
