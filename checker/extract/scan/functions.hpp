#pragma once

#include "checker/extract/scan/code_writer.hpp"

namespace memcontract {

/// Writes the calls and stores of a function definition, or of a global variable's initialiser.
void read_definition(CXCursor definition, CodeWriter& writer);

}  // namespace memcontract
