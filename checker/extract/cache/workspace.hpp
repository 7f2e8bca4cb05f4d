// Where the project lies. The cache says everything without it, so that it still serves after it was restored
// in another place, as on a fresh CI runner.
#pragma once

#include <string>
#include <vector>

#include "checker/extract/source_paths.hpp"
#include "checker/support/hash.hpp"

namespace memcontract::extract {

class Workspace {
 public:
  explicit Workspace(std::string root);

  [[nodiscard]] const std::string& root() const { return folders_.front().path; }

  /// A path or a flag with marks in the place of the workspace's folders. A macro's value becomes part of the
  /// program, so a `-D` flag that names the workspace is the same only in this place.
  [[nodiscard]] std::string portable(std::string word) const;
  [[nodiscard]] std::vector<std::string> portable(std::vector<std::string> words) const;
  /// Where a path of another workspace is in this one.
  [[nodiscard]] std::string moved(const std::string& path, const Workspace& from) const;

  /// Of a file's text. One that uses an absolute path into the workspace as a value is the same only in this
  /// place.
  [[nodiscard]] support::Digest portable_digest(std::string_view text) const;
  /// Whether a layout may depend on such a path, as in `char name[sizeof __FILE__]`. That of the C library's
  /// `assert` cannot.
  [[nodiscard]] bool may_shape_types(std::string_view preprocessed) const;

  /// Equal for a text that means the same in two workspaces, and for any other only in one.
  [[nodiscard]] support::Digest place_of(std::string_view text) const;

 private:
  [[nodiscard]] bool is_named_in(std::string_view text) const;

  std::vector<WorkspaceFolder> folders_;  ///< the project's own first, and none ends in a slash
};

}  // namespace memcontract::extract
