// Guards against DWARF that libdw would skip or misread without an error: it is repaired here, or refused.
#pragma once

#include <libelf.h>

#include <string_view>

namespace memcontract::extract {

bool has_section(Elf* elf, std::string_view name);

/// Throws DwarfError for DWARF that libdw would pass over in silence.
bool has_debug_info(Elf* elf);

/// Applies the relocations of an object file's DWARF that libdwfl left. It knows neither AVR nor Xtensa, and
/// says nothing: every name then reads as the first string.
void finish_relocations(Elf* elf);

}  // namespace memcontract::extract
