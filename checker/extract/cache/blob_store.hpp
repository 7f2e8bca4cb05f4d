// The bulk of the cache: byte strings in a file that is only appended to, so that saving one changed source
// file does not rewrite the scans of two thousand others. A reference holds the digest of its bytes, so
// damage or another run's writes can make a blob go missing but never make it wrong.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "checker/support/hash.hpp"
#include "checker/support/process.hpp"

namespace memcontract::extract {

struct BlobRef {
  std::int64_t offset = 0;
  std::int64_t size = 0;  ///< 0: not stored
  support::Digest digest = 0;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(offset, size, digest);
  }
};

class BlobStore {
 public:
  explicit BlobStore(std::filesystem::path file);

  [[nodiscard]] std::optional<std::string> read(const BlobRef& ref) const;
  /// An empty reference if the bytes could not be written.
  BlobRef append(std::string_view bytes);
  [[nodiscard]] std::int64_t size() const;
  /// Starts a new file. A run that is reading the old one keeps it.
  void clear();

 private:
  std::filesystem::path file_;
  support::Descriptor reader_;
  std::optional<support::Descriptor> writer_;
};

}  // namespace memcontract::extract
