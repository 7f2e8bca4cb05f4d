#include "checker/support/git.hpp"

#include <set>
#include <sstream>

#include "checker/support/files.hpp"
#include "checker/support/watch.hpp"

namespace memcontract::support {
namespace {

void watch_ignore_rules(const fs::path& top, const std::vector<std::string>& paths) {
  std::set<fs::path> folders = {{}};
  for (const std::string& path : paths) {
    for (fs::path folder = fs::path(path).parent_path(); folders.insert(folder).second;)
      folder = folder.parent_path();
  }
  for (const fs::path& folder : folders) watched(top / folder / ".gitignore");
  for (const char* file : {".git/index", ".git/info/exclude"}) watched(top / file);
}

}  // namespace

fs::path work_tree_of(const fs::path& path) {
  std::error_code unreadable;
  for (fs::path folder = path; folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::exists(watched(folder / ".git"), unreadable)) return folder;
  }
  return {};
}

std::vector<std::string> git_variables() {
  return {"GIT_DIR",        "GIT_WORK_TREE",        "GIT_INDEX_FILE",
          "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"};
}

Outcome try_git(const fs::path& folder, std::vector<std::string> arguments, std::string_view input) {
  arguments.insert(arguments.begin(),
                   {"git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"});
  return run_command({std::move(arguments), folder, git_variables()}, std::chrono::hours(1), input);
}

std::vector<std::string> git_records(const std::string& output, char end) {
  std::vector<std::string> records;
  std::istringstream stream(output);
  for (std::string record; std::getline(stream, record, end);) records.push_back(record);
  return records;
}

std::optional<std::vector<std::string>> ignored_paths(const fs::path& top, std::vector<std::string> paths) {
  watch_ignore_rules(top, paths);
  // Git holds each path against the whole index, so that is done only for those that a rule matches.
  for (const char* index : {"--no-index", "--index"}) {
    if (paths.empty()) break;
    std::string input;
    for (const std::string& path : paths) input += "./" + path + '\0';
    const Outcome outcome =
        try_git(top, {"--git-dir=.git", "--work-tree=.", "check-ignore", "-z", "--stdin", index}, input);
    if (!outcome.failure.empty() && outcome.failure != "exited with code 1") return std::nullopt;
    paths = git_records(outcome.output);
    for (std::string& path : paths) path.erase(0, 2);
  }
  return paths;
}

}  // namespace memcontract::support
