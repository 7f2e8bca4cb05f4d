#pragma once

#include <string>
#include <unordered_map>
#include <vector>

namespace memcontract::extract {

struct SourcePath {
  std::string name;  ///< relative to the project if it is inside, otherwise absolute
  bool system = false;
};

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
  std::vector<std::string> system_folders_;
  std::unordered_map<std::string, SourcePath> known_;
};

}  // namespace memcontract::extract
