// Which of a build's files the project's repository does not hold: those outside it, and those that git
// ignores. Without a repository, the contract's folder stands for it.
#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace memcontract::extract {

struct PrivateFiles {
  std::set<std::string> names;
  bool is_git_silent = false;  ///< it could not say what it ignores, so its files are all among `names`
};

/// `names` are as a snapshot has them.
PrivateFiles find_private_files(const std::filesystem::path& root, const std::set<std::string>& names);

/// How many folders above the project its repository begins.
int depth_in_repository(const std::filesystem::path& root);

}  // namespace memcontract::extract
