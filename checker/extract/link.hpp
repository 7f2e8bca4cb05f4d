// Reads from a program's symbols which entries of a compile database went into it. The linker names each
// object's source file there, and where two sources share a name, the sizes in their object files tell them
// apart. An entry is only left out on evidence: with none, all stay.
#pragma once

#include <span>

#include "checker/extract/build/compilation.hpp"
#include "checker/extract/ram/image.hpp"
#include "checker/model/link.hpp"

namespace memcontract::extract {

/// None for a file that cannot be read as an ELF file.
std::vector<Image> images_if_readable(const std::filesystem::path& file);

model::Link symbols_of(std::span<const Image> images);
/// The same, but nothing unless all the images are linked programs, and have symbols for their functions.
std::optional<model::Link> link_of(std::span<const Image> images);

/// The entries that are of other programs. If the database is newer than the program, `stale_since` is
/// when that was linked: a source that is newer still, and unbuilt, may have been added to it.
std::vector<const Compilation*> entries_of_other_programs(
    std::span<const Compilation> entries, std::span<const Image> images,
    std::optional<std::filesystem::file_time_type> stale_since);

/// The linked programs in a build's folder and near it, the nearest first, without CMake's probes.
std::vector<std::filesystem::path> programs_in(const std::filesystem::path& folder, int depth);

}  // namespace memcontract::extract
