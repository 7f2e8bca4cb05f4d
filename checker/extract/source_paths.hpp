// The one name that a snapshot has for each file. A file in the project or beside it is named from the
// project's folder, so that its name is the same wherever the workspace lies.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace memcontract::extract {

struct SourcePath {
  std::string name;  ///< relative to the project if it is in its workspace, otherwise absolute
  bool system = false;
};

/// A folder above the project that moves together with it.
struct WorkspaceFolder {
  std::string path;    ///< absolute, and ending in a slash
  std::string way_up;  ///< from the project, such as `../../`
};

/// The project's parent, and the folders above it short of one that holds unrelated things, such as a home
/// folder. The nearest comes first.
std::vector<WorkspaceFolder> workspace_folders(const std::string& root);

/// An absolute path or pattern from the project's folder; unchanged if it is not in the workspace.
std::string workspace_name(const std::string& path, const std::vector<WorkspaceFolder>& workspace);

std::string absolute_name(const std::string& name, const std::string& root);

/// Gives one name to a file, however a compiler spelled it.
///
/// A system header is one outside the project and below a system folder. The compiler's own marks cannot
/// decide that: CMake's precompiled headers mark everything that they include. A source file is never one,
/// though CMake makes an imported library's whole folder a system folder.
class SourcePaths {
 public:
  SourcePaths(std::string root, const std::vector<std::string>& system_folders);

  /// `file` may be relative to `folder`.
  const SourcePath& find(const std::string& folder, const std::string& file);

 private:
  std::string root_;
  std::vector<WorkspaceFolder> workspace_;
  std::vector<std::string> system_folders_;
  std::unordered_map<std::string, SourcePath> known_;
};

}  // namespace memcontract::extract
