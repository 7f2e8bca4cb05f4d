#pragma once

#include <filesystem>

#include "checker/extract/dwarf/types.hpp"

namespace memcontract {

/// The types in a linked program, an object file or an archive; none if it has no DWARF.
/// Throws InputError if it is no ELF file.
DebugTypes read_debug_file(const std::filesystem::path& file, SourcePaths& paths);

}  // namespace memcontract
