// Every limit on reading and comparing code, with what reaching it gives up. None of them gives a pass: past
// a limit, the answer is Unknown, or the outcome is not covered. They count work and never time, so a verdict
// is the same on every machine. The limits of a single run are in machine/limits.hpp.
#pragma once

#include <cstddef>
#include <cstdint>

namespace memcontract::code::limits {

// Values, calls and sites.

// Changed functions.

// API runs.

// The solver.

}  // namespace memcontract::code::limits
