// Opens ELF files and archives. elfutils reads a file that is cut short as one with fewer sections or
// members, and says nothing, so the lengths are checked here.
#pragma once

#include <elfutils/libdwfl.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "checker/model/snapshot.hpp"

namespace memcontract::extract {

/// One ELF file, alone or out of an archive.
struct ElfObject {
  std::string member;       ///< its name in an archive
  std::vector<char> bytes;  ///< of a member, which libdwfl relocates in place
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session{nullptr, dwfl_end};
  Dwfl_Module* module = nullptr;
  Elf* elf = nullptr;
  model::Abi abi;
};

/// Throws InputError with the cause.
std::vector<ElfObject> open_objects(const std::filesystem::path& file);

/// Whether an object file defines something that a C or C++ compiler made.
bool holds_compiled_code(const ElfObject& object);

}  // namespace memcontract::extract
