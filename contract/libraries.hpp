// The data that is part of the program: models of libraries whose source is in no build, platforms and
// probes.
#pragma once

#include <span>
#include <string_view>

namespace memcontract::contract {

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

/// The files in `platforms/`.
std::span<const EmbeddedFile> platform_files();

/// The `.c` files whose functions stand in for a library's, and the headers that they include.
std::span<const EmbeddedFile> library_models();

/// The rest of the machine's C library, in `runtime/`.
std::span<const EmbeddedFile> runtime_files();

/// Those in `platforms/drivers/`, and `driver.h`.
std::span<const EmbeddedFile> driver_files();

/// The built-in scripts: those in `scripts/`, and the apps below it.
std::span<const EmbeddedFile> script_files();

/// `<memcontract/memcontract.h>`.
std::string_view macros_header();

/// `probes.yaml`.
std::string_view probes_file();

/// Names and patterns of functions that never touch the heap, apart by blanks. A comment starts with `#`.
std::string_view allocation_free_functions();

}  // namespace memcontract::contract
