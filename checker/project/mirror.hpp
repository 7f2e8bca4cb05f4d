// A copy of a build's sources in a temporary folder, in which some files may differ. It is compiled by the
// build's own commands, and starts from the build's cache.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "checker/extract/measure.hpp"
#include "checker/support/files.hpp"

namespace memcontract::project {

/// By absolute path: other bytes, or none for a file that is gone.
using FileChanges = std::map<std::filesystem::path, std::optional<std::string>>;

bool is_inside(const std::filesystem::path& path, const std::filesystem::path& folder);

class Mirror {
 public:
  /// `top` is the repository's folder. It points into the contract and the snapshot.
  Mirror(const contract::Contract& contract, const std::filesystem::path& top, const model::Snapshot& build);

  /// Whether it is a file that the build reads, or a folder above one.
  [[nodiscard]] bool is_read(const std::filesystem::path& path) const { return read_.contains(path); }

  /// Makes the copy, once. Only the files named here may change later. False if one lies behind a link.
  bool lay_out(const FileChanges& changes);
  void change(const std::filesystem::path& file, std::string_view bytes) const;

  /// Measures the copy, without all that needs a link. The build's own link stands for the copy's.
  [[nodiscard]] extract::MeasureRequest request(const contract::Target& target) const;
  /// Where a path of the copy, or a text that names one, is in the original.
  [[nodiscard]] std::string unmirrored(const std::string& text) const;

 private:
  void copy_folder(const std::filesystem::path& folder, const FileChanges& changes) const;
  [[nodiscard]] std::filesystem::path mirrored(const std::filesystem::path& path) const;
  [[nodiscard]] std::filesystem::path mirrored_database() const;
  void write_database(const FileChanges& changes) const;

  const contract::Contract& contract_;
  const model::Provenance& original_;
  std::shared_ptr<const model::Link> link_;
  std::filesystem::path workspace_;
  std::set<std::filesystem::path> read_;  ///< in the workspace, with the folders above them
  support::TemporaryFolder scratch_;
};

}  // namespace memcontract::project
