#include "checker/extract/private_files.hpp"

#include <map>

#include "checker/code/private_data.hpp"
#include "checker/extract/source_paths.hpp"
#include "checker/support/files.hpp"
#include "checker/support/git.hpp"
#include "checker/support/watch.hpp"

namespace memcontract::extract {

PrivateFiles find_private_files(const fs::path& root, const std::set<std::string>& names) {
  const fs::path top = support::work_tree_of(root);
  PrivateFiles found;
  // By work tree and path in it, the names that are private if that path is ignored there.
  std::map<fs::path, std::map<std::string, std::vector<std::string>>> questions;
  std::map<fs::path, fs::path> tree_of_folder;
  for (const std::string& name : names) {
    std::error_code missing;
    fs::path path = fs::weakly_canonical(support::watched(absolute_name(name, root)), missing);
    if (name == code::command_line || support::project_path(path, top.empty() ? root : top) == path) {
      found.names.insert(name);
      continue;
    }
    // A submodule has its own rules, and a clone that the build fetched is ignored as a whole.
    while (!top.empty() && path != top) {
      const auto [tree, is_new] = tree_of_folder.try_emplace(path.parent_path());
      if (is_new) tree->second = support::work_tree_of(tree->first);
      questions[tree->second][support::project_path(path, tree->second)].push_back(name);
      path = tree->second;
    }
  }
  for (auto& [tree, asked] : questions) {
    std::vector<std::string> paths;
    paths.reserve(asked.size());
    for (const auto& [path, files] : asked) paths.push_back(path);
    const auto ignored = support::ignored_paths(tree, paths);
    found.is_git_silent = found.is_git_silent || !ignored;
    for (const std::string& path : ignored.value_or(paths))
      found.names.insert(asked[path].begin(), asked[path].end());
  }
  if (found.is_git_silent) support::spoil_watch();
  return found;
}

int depth_in_repository(const fs::path& root) {
  const fs::path top = support::work_tree_of(root);
  return top.empty() ? 0
                     : static_cast<int>(std::distance(root.begin(), root.end()) -
                                        std::distance(top.begin(), top.end()));
}

}  // namespace memcontract::extract
