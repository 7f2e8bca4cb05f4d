// The sections and symbols of a program, as the linker placed them. It needs no debug information.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "checker/support/units.hpp"

namespace memcontract::extract {

/// One that takes memory when the program runs.
struct ImageSection {
  std::string name;
  Bytes address = 0;
  Bytes size = 0;
  Bytes align = 1;
  bool is_writable = false;
  bool is_executable = false;
  bool is_zeroed = false;    ///< the file holds none of its bytes
  bool is_copied = false;    ///< it runs at another address than the one that it is loaded at
  bool is_run_list = false;  ///< constructors or destructors, which are marked writable even in flash

  [[nodiscard]] Bytes end() const { return address + size; }
};

struct ImageSymbol {
  std::string name;
  std::string file;  ///< the source file's base name, for a static one
  Bytes value = 0;
  Bytes size = 0;
  std::optional<std::size_t> section;  ///< in Image::sections
  bool is_common = false;              ///< only in an object file; the linker puts these in .bss
  bool is_function = false;
  bool is_weak = false;
};

struct Image {
  std::string architecture;
  bool is_linked = false;  ///< otherwise it is an object file, and addresses mean nothing
  std::vector<ImageSection> sections;
  std::vector<ImageSymbol> symbols;    ///< those that it defines
  std::multiset<std::string> sources;  ///< the base name of each source file that the symbol table names
};

/// One for each file, or each member of an archive. Throws InputError for a file that cannot be read.
std::vector<Image> read_images(const std::vector<std::filesystem::path>& files);

/// The name in the source: demangled, and without what compilers add to a static variable's.
std::string source_name(const ImageSymbol& symbol);

}  // namespace memcontract::extract
