// The git program, run so that it starts no hook and looks at no other repository than the one meant.
#pragma once

#include <optional>

#include "checker/support/process.hpp"

namespace memcontract::support {

/// The top of the work tree that holds a path; empty if there is none.
std::filesystem::path work_tree_of(const std::filesystem::path& path);

/// The variables with which a git hook would point every git command at the user's repository.
std::vector<std::string> git_variables();

Outcome try_git(const std::filesystem::path& folder, std::vector<std::string> arguments,
                std::string_view input = {});

std::vector<std::string> git_records(const std::string& output, char end = '\0');

/// Those of a work tree's paths, given from its top, that git ignores and does not track. Nothing if git
/// cannot say.
std::optional<std::vector<std::string>> ignored_paths(const std::filesystem::path& top,
                                                      std::vector<std::string> paths);

}  // namespace memcontract::support
