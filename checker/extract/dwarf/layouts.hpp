#pragma once

#include <span>

#include "checker/extract/dwarf/die.hpp"
#include "checker/extract/dwarf/types.hpp"

namespace memcontract {

/// Adds the types of units that may refer to each other. `found.abi` is already set. Throws DwarfError.
void read_layouts(std::span<const Die> units, const std::string& folder, SourcePaths& paths,
                  DebugTypes& found);

}  // namespace memcontract
