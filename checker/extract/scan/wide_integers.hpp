// Integers of more than 64 bits, as several words with the lowest first. Clang reads a long run of bit-fields
// as one.
#pragma once

#include <llvm/IR/Instruction.h>

#include <optional>

#include "checker/extract/scan/symbol_writer.hpp"

namespace memcontract::scan {

/// Masks, casts and shifts by a constant. Unset for any other instruction.
std::optional<Scalars> lower_wide_integer(const llvm::Instruction& instruction, SymbolWriter& writer);

}  // namespace memcontract::scan
