// A release whose code another edition of the reader gave. Its instructions can differ from today's for the
// very same source, so "this looks different" says nothing. A finding stands only if it has a witness, and
// the function that it blames was edited. All else is not covered.
#pragma once

#include "checker/compare/builds.hpp"

namespace memcontract::compare {

/// Whether a difference in one of today's functions can be laid to its source.
bool is_known_to_be_edited(const Builds& builds, support::Index function);

/// Moves what may be no more than a difference between the readers to CodeChanges::set_aside. Grown sites are
/// sorted out as they are found, since APIs refer to them.
void set_aside_reader_differences(const Builds& builds, CodeChanges& changes);

}  // namespace memcontract::compare
