// One LLVM function as the instructions, blocks and loops of a Symbol.
#pragma once

#include "checker/extract/scan/place_names.hpp"
#include "checker/extract/scan/simplifier.hpp"
#include "checker/extract/scan/symbol_writer.hpp"

namespace memcontract::scan {

/// Fills in the code of `symbol`, and its parameters with their names.
void lower_function(llvm::Function& function, const Shape& shape, const UnitTables& unit, PlaceNames& places,
                    code::Symbol& symbol);

}  // namespace memcontract::scan
