// LLVM's intrinsics and floating point, in terms of the few operations that are stored. What the C library
// has a function for becomes a call of it, so that each has one definition however the source spelt it.
#pragma once

#include <llvm/IR/InstrTypes.h>

#include "checker/extract/scan/symbol_writer.hpp"

namespace memcontract::scan {

Scalars lower_intrinsic(const llvm::CallBase& call, SymbolWriter& writer);

/// An instruction on `float` or `double`. Any other is opaque.
Scalars lower_real(const llvm::Instruction& instruction, SymbolWriter& writer);

}  // namespace memcontract::scan
