// C spellings of the types that DWARF describes, so that a probe can ask the compiler for their alignment.
#pragma once

#include "checker/extract/build/command_line.hpp"
#include "checker/extract/dwarf/types.hpp"

namespace memcontract::extract {

/// How source at the end of a file can name the project's types, those with neither tag nor typedef included.
Words spellings_to_mark(const DebugTypes& found);

}  // namespace memcontract::extract
