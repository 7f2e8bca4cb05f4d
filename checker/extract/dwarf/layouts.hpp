// Turns DWARF's structs, unions and classes into the model's types. Members of anonymous structs and unions
// become fields of the containing type, and the macros' padding is kept apart from the fields.
#pragma once

#include <span>

#include "checker/extract/dwarf/types.hpp"
#include "checker/extract/dwarf/units.hpp"

namespace memcontract::extract {

/// FirmwareReading describes how the firmware's own DWARF is read unlike a probe's.
enum class DwarfOrigin { probe, firmware };

/// Adds the types of units that may refer to each other. `found.abi` is already set. Throws DwarfError.
void read_layouts(std::span<const DwarfUnit* const> units, SourcePaths& paths, DebugTypes& found,
                  DwarfOrigin origin);

}  // namespace memcontract::extract
