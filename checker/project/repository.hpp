// A git repository, read through the git program. Nothing here changes it, though git fetches what a
// partial clone or Git LFS has left on the server.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "checker/support/git.hpp"

namespace memcontract::project {

/// One commit of the repository that holds a folder. Paths are absolute, as they would be in the work tree.
class Commit {
 public:
  /// Throws InputError, with the command that fetches the ref, if the repository lacks it.
  Commit(const std::filesystem::path& folder, std::string ref);

  [[nodiscard]] const std::filesystem::path& top() const { return top_; }
  /// "REF:PATH", for messages.
  [[nodiscard]] std::string name_of(const std::filesystem::path& file) const;

  /// These follow links, and read() follows a pointer into Git LFS. A path that the commit lacks gives
  /// nothing.
  [[nodiscard]] std::optional<std::string> read(const std::filesystem::path& file) const;
  [[nodiscard]] std::vector<std::string> list(const std::filesystem::path& folder) const;

  /// The commit's name for a file that has been renamed since; otherwise the file.
  [[nodiscard]] std::filesystem::path former_path(const std::filesystem::path& file) const;
  [[nodiscard]] bool is_merged() const;
  /// Those that may differ in the work tree, with the new ones that git does not ignore.
  [[nodiscard]] std::vector<std::filesystem::path> changed_files() const;

  /// Makes a clone at this commit, with the submodules that the work tree has.
  void check_out(const std::filesystem::path& folder) const;

 private:
  struct Object {
    std::string id;
    std::string kind;
    std::string bytes;
  };
  [[nodiscard]] Object object(const std::filesystem::path& path) const;

  std::filesystem::path top_;
  std::string ref_;
  std::string id_;
};

}  // namespace memcontract::project
