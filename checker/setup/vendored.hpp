// Which of a project's folders hold other people's libraries.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "checker/support/files.hpp"
#include "contract/contract.hpp"

namespace memcontract::setup {

/// A folder is vendored if it is a repository of its own, has its own licence, or is named after a platform
/// or as such folders usually are. One that holds `main()` never is.
class VendoredFolders {
 public:
  VendoredFolders(fs::path root, const std::vector<contract::Platform>& platforms,
                  std::set<std::string> main_files);

  /// The outermost one around a file of the project, with its final slash; empty if the file is its own.
  [[nodiscard]] std::string around(const std::string& file) const;
  [[nodiscard]] bool holds_main(const std::string& folder) const;

 private:
  [[nodiscard]] bool is_vendored(const std::string& folder) const;

  fs::path root_;
  std::vector<std::string> platform_names_;
  std::set<std::string> main_files_;
  mutable std::map<std::string, bool> known_;
};

}  // namespace memcontract::setup
