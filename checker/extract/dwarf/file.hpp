// Reads the types of an ELF file, be it the firmware or a compiler probe. A compilation unit that cannot be
// read is recorded as a fault.
#pragma once

#include <filesystem>
#include <memory>

#include "checker/extract/dwarf/types.hpp"

namespace memcontract::extract {

/// A linked program, an object file or an archive. Its units are listed before any is read, so that a caller
/// can learn where they were built and pass over the C library's.
class DebugFile {
 public:
  /// Throws InputError if it is no ELF file, or is cut short.
  explicit DebugFile(const std::filesystem::path& file);
  DebugFile(DebugFile&&) noexcept;
  ~DebugFile();

  /// The source file of each unit, as it was called where it was compiled.
  [[nodiscard]] std::vector<std::string> sources() const;
  /// Why it has no DWARF at all; empty if it has some.
  [[nodiscard]] std::string lack() const;

  /// Adds its types and faults, and sets the ABI.
  void read(SourcePaths& paths, DebugTypes& found, const FirmwareReading* firmware = nullptr) const;

 private:
  struct Content;
  std::unique_ptr<Content> content_;
};

/// The types of a compiler probe; none if it has no DWARF. Throws InputError if it is no ELF file.
DebugTypes read_debug_file(const std::filesystem::path& file, SourcePaths& paths);

}  // namespace memcontract::extract
