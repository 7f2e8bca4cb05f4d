// A program's symbols: their names, and the way from an address to its function and line.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace memcontract::extract {

struct CodePlace {
  std::string function;  ///< empty if there is no symbol
  std::string file;      ///< empty without debug information
  int line = 0;
};

/// For one thread at a time.
class ProgramSymbols {
 public:
  /// Source files below `root` are named relative to it. Throws InputError if the file is no linked program.
  ProgramSymbols(const std::filesystem::path& file, std::filesystem::path root);
  ~ProgramSymbols();

  [[nodiscard]] const std::filesystem::path& file() const;
  /// In hex; empty if it has none.
  [[nodiscard]] const std::string& build_id() const;
  /// The address that lies `offset` bytes after the start of the loaded program, if that is in its code.
  [[nodiscard]] std::optional<std::uint64_t> code_address(std::uint64_t offset) const;
  /// The call that returns to `address`, which is as the file has it. Where that call is in inlined code, the
  /// calls that were inlined follow, from the inside out. It is never empty.
  [[nodiscard]] std::vector<CodePlace> calls_at(std::uint64_t address) const;

 private:
  struct Content;
  std::unique_ptr<Content> content_;
};

}  // namespace memcontract::extract
