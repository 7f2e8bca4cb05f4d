// `TARGET.code`, the file beside a baseline with all that nobody reads in a review.
//
// Git cannot share what is compressed, and a firmware's code is too large to leave as it is. So each section
// is a stack of Zstandard layers. The lower ones are copied, byte for byte, from an earlier release or
// another board, and git stores them once; the top one holds only what differs from them. Each file is still
// whole.
//
//   file = "memcontract code\0", a protocol buffer, and the XXH3 digest of both in 8 bytes, little-endian
//     1  the layers of the measurements, lowest first; each has what the one below unpacks to as its prefix
//     2  the layers of the program
//     3  the engine's private data, which is not compressed, so that no later release inherits it
//     4  zeros, where a section would otherwise unpack to more than a reader allows a file of this size
#pragma once

#include <string>
#include <vector>

#include "checker/support/hash.hpp"

namespace memcontract::formats {

inline constexpr std::size_t most_code_mebibytes = 256;

struct CodeSections {
  std::string measurements;
  std::string program;
  std::string engine_data;
};

/// Throws InputError with the file's name and the cause.
[[noreturn]] void refuse_code(const std::string& name, std::string_view cause);

class CodeFile {
 public:
  /// All of these throw InputError if it is damaged or too large.
  CodeFile(std::string bytes, std::string name);
  [[nodiscard]] std::string measurements() const { return unpack(measurements_); }
  [[nodiscard]] std::string program() const { return unpack(program_); }
  [[nodiscard]] const std::string& engine_data() const { return engine_data_; }
  [[nodiscard]] support::Digest digest() const { return digest_; }
  [[nodiscard]] const std::string& name() const { return name_; }

  /// The bytes of a file, which shares what it can with `base`. That may be null.
  static std::string pack(const CodeSections& sections, const CodeFile* base);

 private:
  using Layers = std::vector<std::string>;

  [[nodiscard]] std::string unpack(const Layers& layers) const;
  static Layers stacked(const std::string& section, const CodeFile* base, Layers CodeFile::* own);

  std::string name_;
  support::Digest digest_ = 0;
  std::size_t most_unpacked_ = 0;
  Layers measurements_;
  Layers program_;
  std::string engine_data_;
};

}  // namespace memcontract::formats
