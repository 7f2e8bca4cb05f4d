#pragma once

#include <span>

#include "checker/extract/dwarf/types.hpp"
#include "checker/extract/dwarf/units.hpp"

namespace memcontract::extract {

/// Adds the types of units that may refer to each other. `found.abi` is already set. `firmware` is as
/// FirmwareReading describes. Throws DwarfError.
void read_layouts(std::span<const DwarfUnit* const> units, SourcePaths& paths, DebugTypes& found,
                  bool firmware);

}  // namespace memcontract::extract
