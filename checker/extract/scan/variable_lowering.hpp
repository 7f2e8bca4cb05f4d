// A global variable's initial value: plain bytes, and the parts that are addresses or sizes of types.
#pragma once

#include "checker/extract/scan/place_names.hpp"
#include "checker/extract/scan/symbol_writer.hpp"

namespace memcontract::scan {

/// `declaration` is null for a variable that the compiler made, such as a literal or a virtual table.
void lower_variable(const llvm::GlobalVariable& variable, const clang::VarDecl* declaration,
                    const UnitTables& unit, SizeFormulas& formulas, PlaceNames& places, code::Symbol& symbol);

}  // namespace memcontract::scan
