// Which files the firmware's compiler has to compile. Together these *witnesses* see every type as clang
// fingerprints it. The choice never depends on the cache.
#pragma once

#include <unordered_map>
#include <vector>

#include "checker/extract/source_build.hpp"

namespace memcontract::extract {

class Witnesses {
 public:
  enum class Choice { fewest, all_cxx };

  Witnesses() = default;
  /// Of the scanned files, which are sorted by name.
  Witnesses(std::vector<SourceFile>& files, Choice choice);

  /// By name.
  [[nodiscard]] const std::vector<SourceFile*>& all() const { return all_; }
  /// The one that vouches for a type which the file sees.
  [[nodiscard]] const SourceFile* of(const SourceFile& file, support::Digest fingerprint) const;

 private:
  struct Sighting {
    SourceFile* first = nullptr;
    bool is_shared = false;  ///< another file sees it too
    const SourceFile* witness = nullptr;
  };

  void add(SourceFile& file);
  void add_needed(std::vector<SourceFile*>& files, Choice choice);
  void add_greedily(const std::vector<SourceFile*>& files);
  [[nodiscard]] std::size_t count_unseen(const SourceFile& file) const;

  std::vector<SourceFile*> all_;
  std::unordered_map<support::Digest, Sighting> sightings_;  ///< by fingerprint and toolchain
};

}  // namespace memcontract::extract
