// Lets two branches that both accept something merge.
#pragma once

#include <filesystem>

namespace memcontract::accept {

/// Sorting keeps most entries apart, but git still stops at two that are neighbours, or at two new files.
/// Each entry is one line, so its `union` driver is right for them. Gives the file that it changed, or
/// nothing.
std::filesystem::path ask_git_for_union(const std::filesystem::path& waivers_file);

}  // namespace memcontract::accept
