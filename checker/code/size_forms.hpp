// A size in the snapshot's terms: `fixed + n * per_item`, and the types that it is made of.
//
// This form prices a type's growth and is what people read. It is an approximation wherever a size divides or
// has several lengths, so a verdict on a site rests on the term itself.
#pragma once

#include "checker/code/evaluator.hpp"

namespace memcontract::code {

/// The sizes that a term chooses between, as far as they are few.
TermList alternatives(Terms& terms, Term size);

/// One form for each size that the term can choose. Their places are left for the caller to fill.
std::vector<model::Allocation> describe_size(Evaluator& evaluator, Term size, support::Index function);

/// The most that a term can be, if that follows from its constants, its minimums and its masks.
std::optional<std::uint64_t> largest_value(Term term);

/// Whether an integer parameter is part of the term, other than inside an address.
bool depends_on_integer_parameter(Term term);

}  // namespace memcontract::code
