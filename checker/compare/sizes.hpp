// Requests as a solver must see them: priced by a heap model, and within the range that a device can meet.
#pragma once

#include "checker/compare/solver.hpp"
#include "contract/heap_model.hpp"

namespace memcontract::compare {

/// Totals are at least this wide, so that they do not wrap on a 16-bit target.
constexpr int total_bits(int pointer_bits) {
  return pointer_bits < 32 ? 32 : pointer_bits;
}

/// HeapModel::cost() of a request, as wide as a total.
Term heap_cost(Terms& terms, const contract::HeapModel& heap, Term request);

/// Whether one total is larger than another, given that no size overflows.
Term exceeds(Terms& terms, Term total, Term other);

/// Conditions that keep the sizes from being negative or wrapping round. A request that wraps is smaller than
/// any honest one, and would make every change look like growth.
TermList without_overflow(Terms& terms, const TermList& sizes);

}  // namespace memcontract::compare
