// The program that a build's sources went into: the target's `elf`, or else the only one beside the database.
#pragma once

#include <span>
#include "checker/extract/measure.hpp"
#include "checker/extract/ram/image.hpp"
#include "checker/extract/source_paths.hpp"

namespace memcontract::extract {

class LinkedProgram {
 public:
  /// Throws InputError for a file that cannot be read, if heaps or static RAM need it.
  explicit LinkedProgram(const MeasureRequest& request);

  /// Removes the entries of other programs, and notes them in the link.
  void keep_linked(std::vector<Compilation>& entries, const std::filesystem::path& database,
                   SourcePaths& paths);

  /// Of the target's `elf`.
  [[nodiscard]] const std::vector<Image>& images() const { return images_; }
  /// Says where the link came from, and what the sources outside it name.
  void add_provenance(model::Provenance& provenance) const;
  /// Null if there is no linked program with symbols.
  [[nodiscard]] std::shared_ptr<const model::Link> link() const { return link_; }

 private:
  void find_beside(std::span<const Compilation> entries, const std::filesystem::path& folder);

  const MeasureRequest& request_;
  std::vector<Image> images_;
  std::shared_ptr<model::Link> link_;
  std::filesystem::path found_;  ///< empty if the target names its program
  std::set<std::filesystem::path> other_files_;
};

struct FoundPrograms {
  std::filesystem::path chosen;  ///< the one that has the most of the build's files; empty unless it has half
  std::vector<std::filesystem::path> others;
};

/// The programs in a database's folder and below that are made of its sources.
FoundPrograms programs_of(const std::filesystem::path& build);

}  // namespace memcontract::extract
