// What is known of libraries whose source is in no build. The files in `libraries/` are part of the program.
#pragma once

#include <span>
#include <string_view>

namespace memcontract::contract {

/// A C file whose functions stand in for a library's.
struct LibraryModel {
  std::string_view name;
  std::string_view text;
};

/// The `.c` files, and the headers that they include.
std::span<const LibraryModel> library_models();

/// Names and patterns of functions that never touch the heap, apart by blanks. A comment starts with `#`.
std::string_view allocation_free_functions();

}  // namespace memcontract::contract
