// What goes wrong when a compile database is recorded from one run of a build, as Bear does: it holds the
// trials of any build system that was configured on the way, and lacks whatever was up to date.
#pragma once

#include <filesystem>
#include <string>

#include "checker/extract/build/database.hpp"

namespace memcontract::extract {

/// Whether CMake, Meson or Autoconf compiled the file in that folder only to learn about the compiler.
bool is_configure_probe(const std::filesystem::path& folder, const std::filesystem::path& file);

/// The sources below `root` that a recording does not list, though their object files lie among those of its
/// entries. Absolute and sorted.
Words unrecorded_sources(const Database& database, const std::filesystem::path& root);

}  // namespace memcontract::extract
