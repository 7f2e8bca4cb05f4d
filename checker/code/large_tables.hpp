// Images and fonts can be most of a firmware's bytes, and a baseline need not hold them all.
#pragma once

#include <set>

#include "checker/code/program.hpp"

namespace memcontract::code {

/// Leaves a large public array with its digest in Symbol::omitted, which shows any change, and with its first
/// bytes, where a header gives dimensions. One that a function indexes by name stays whole up to a higher
/// limit, and those in `needed` at any size.
void shorten_large_tables(Program& program, const std::set<support::Index>& needed = {});

}  // namespace memcontract::code
