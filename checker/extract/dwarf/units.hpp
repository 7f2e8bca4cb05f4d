// The units of one ELF file's DWARF, those in split files and a dwz file included.
#pragma once

#include <string>
#include <vector>

#include "checker/extract/dwarf/die.hpp"

namespace memcontract::extract {

struct DwarfUnit {
  Die die;
  std::string folder;  ///< where it was compiled
  std::string source;  ///< with the folder; empty for a unit that only holds types for others
  std::string fault;   ///< why it cannot be read
};

struct UnitGroup {
  std::vector<DwarfUnit> units;
  bool shares_types = false;  ///< they refer to each other's types, and must be read together
};

/// Throws DwarfError.
std::vector<UnitGroup> list_units(Dwarf* dwarf);

/// Whether the compiler was told to leave the unit's types out.
bool lacks_types(const DwarfUnit& unit);

/// A file that DWARF names, below its unit's folder. `C:\fw\a.c` becomes `/C:/fw/a.c`.
std::string joined_path(const std::string& folder, std::string file);

}  // namespace memcontract::extract
