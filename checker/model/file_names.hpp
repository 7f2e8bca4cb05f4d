// What can be told of a file from the name that a snapshot has for it.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace memcontract::model {

/// Begins a baseline's name for a file outside the repository.
inline constexpr std::string_view elided_folders = ".../";

inline bool is_outside_project(std::string_view name) {
  return name.starts_with('/') || name.starts_with("../") || name.starts_with(elided_folders);
}

/// Whether the name is that of a C or C++ file that is no header.
inline bool is_source_file(std::string_view name) {
  constexpr std::array endings = {".c", ".C", ".cc", ".cpp", ".cxx", ".c++"};
  return std::ranges::any_of(endings, [&](const char* ending) { return name.ends_with(ending); });
}

}  // namespace memcontract::model
