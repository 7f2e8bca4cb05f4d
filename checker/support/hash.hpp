// 64-bit digests, for telling whether something changed. They are the same from run to run, and no defence
// against a forger.
#pragma once

#include <xxhash.h>

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace memcontract::support {

using Digest = std::uint64_t;

/// A digest of a sequence of values, in which the boundaries between values count.
class Hasher {
 public:
  Hasher& add(std::string_view bytes) {
    digest_ = XXH3_64bits_withSeed(bytes.data(), bytes.size(), digest_);
    return *this;
  }
  Hasher& add(std::integral auto number) {
    const auto wide = static_cast<std::uint64_t>(number);
    digest_ = XXH3_64bits_withSeed(&wide, sizeof wide, digest_);
    return *this;
  }
  Hasher& add(const std::vector<std::string>& words) {
    for (const std::string& word : words) add(word);
    return add(words.size());
  }

  [[nodiscard]] Digest digest() const { return digest_; }

 private:
  Digest digest_ = 0;
};

inline Digest digest_of(std::string_view bytes) {
  return Hasher().add(bytes).digest();
}

}  // namespace memcontract::support
