#include "checker/cli/repository.hpp"

#include <fmt/core.h>

#include <sstream>

#include "checker/cli/console.hpp"
#include "checker/report/words.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"

namespace memcontract::cli {
namespace {

support::Outcome try_git(const fs::path& folder, std::vector<std::string> arguments,
                         std::string_view input = {}) {
  arguments.insert(arguments.begin(), {"git", "-c", "core.hooksPath=/dev/null"});
  return support::run_command({std::move(arguments), folder, git_variables()}, std::chrono::hours(1), input);
}

std::string git(const fs::path& folder, const std::vector<std::string>& arguments,
                std::string_view input = {}) {
  support::Outcome outcome = try_git(folder, arguments, input);
  if (outcome.failure.empty()) return std::move(outcome.output);
  throw InputError(report::printable(
      fmt::format("{}: git {} {}\n{}", folder.string(), arguments.front(), outcome.failure, outcome.errors)));
}

std::vector<std::string> git_records(const std::string& output, char end = '\0') {
  std::vector<std::string> records;
  std::istringstream stream(output);
  for (std::string record; std::getline(stream, record, end);) records.push_back(record);
  return records;
}

std::string fetch_advice(const fs::path& top, const std::string& ref) {
  const bool shallow = git(top, {"rev-parse", "--is-shallow-repository"}).starts_with("true");
  const std::string fetch = shallow ? "git fetch --depth=1" : "git fetch";
  std::string command;
  for (const std::string& remote : git_records(git(top, {"remote"}), '\n')) {
    if (ref.starts_with(remote + '/'))
      command =
          fmt::format("`{0} {1} {2}:refs/remotes/{1}/{2}`", fetch, remote, ref.substr(remote.size() + 1));
  }
  if (ref.find_first_of("~^") != std::string::npos) {
    if (!shallow) return {};
    command = "`git fetch --unshallow`";
  } else if (ref.size() >= 40 && ref.find_first_not_of("0123456789abcdef") == std::string::npos) {
    command = fmt::format("`{} origin {}`", fetch, ref);
  } else if (command.empty()) {
    command = fmt::format("`{0} origin tag {1}` for a tag, or `{0} origin {1}:{1}` for a branch", fetch, ref);
  }
  return shallow ? fmt::format(
                       ". This clone is shallow: get it with {}, or clone in full (`fetch-depth: 0` on "
                       "GitHub, `GIT_DEPTH: 0` on GitLab)",
                       command)
                 : "; if the remote has it, get it with " + command;
}

void clone_at(const fs::path& source, const std::string& id, const fs::path& folder) {
  git(source, {"clone", "--quiet", "--shared", "--no-checkout", "--template=", "--", source, folder});
  // A shallow repository cannot be shared, and its clone has only what its branches and tags reach.
  if (!try_git(folder, {"cat-file", "-e", id}).failure.empty())
    git(folder, {"fetch", "--quiet", "--update-shallow", "--", source, id});
  git(folder, {"-c", "submodule.recurse=false", "checkout", "--quiet", "--detach", id});
  for (const std::string& record : git_records(git(folder, {"ls-tree", "-r", "-z", id}))) {
    constexpr std::string_view submodule = "160000 commit ";
    if (!record.starts_with(submodule)) continue;
    const std::size_t tab = record.find('\t');
    const std::string commit = record.substr(submodule.size(), tab - submodule.size());
    const std::string path = record.substr(tab + 1);
    if (!fs::exists(source / path / ".git")) {
      tell(report::printable(
          fmt::format("memcontract: note: submodule {} is not checked out here, so it stays empty\n", path)));
    } else if (try_git(source / path, {"cat-file", "-e", commit}).failure.empty()) {
      clone_at(source / path, commit, folder / path);
    } else {
      throw InputError(report::printable(
          fmt::format("submodule {0} lacks commit {1}; get it with `git -C {0} fetch origin {1}`",
                      (source / path).string(), commit)));
    }
  }
}

}  // namespace

fs::path work_tree_of(const fs::path& path) {
  std::error_code unreadable;
  for (fs::path folder = path; folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::exists(folder / ".git", unreadable)) return folder;
  }
  return {};
}

std::vector<std::string> git_variables() {
  return {"GIT_DIR",        "GIT_WORK_TREE",        "GIT_INDEX_FILE",
          "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"};
}

Commit::Commit(const fs::path& folder, std::string ref) : top_(work_tree_of(folder)), ref_(std::move(ref)) {
  if (top_.empty())
    throw InputError(
        fmt::format("{}: it is in no git repository, so '{}' names nothing", folder.string(), ref_));
  const support::Outcome found =
      try_git(top_, {"rev-parse", "--verify", "--quiet", "--end-of-options", ref_ + "^{commit}"});
  if (!found.failure.empty() || found.output.starts_with('^'))
    throw InputError(
        report::printable(fmt::format("git knows no commit '{}'{}", ref_, fetch_advice(top_, ref_))));
  id_ = found.output.substr(0, found.output.find('\n'));
}

std::string Commit::name_of(const fs::path& file) const {
  return ref_ + ':' + support::project_path(file, top_);
}

Commit::Object Commit::object(const fs::path& path) const {
  const std::string name = id_ + ':' + (path == top_ ? "" : support::project_path(path, top_));
  if (name.find('\n') != std::string::npos)
    throw InputError(report::printable(name_of(path)) + ": git cannot read a name with a line end");
  const std::string answer = git(top_, {"cat-file", "--batch", "--follow-symlinks"}, name + '\n');
  if (answer == name + " missing\n" || answer.starts_with("notdir ")) return {};
  Object object;
  std::size_t size = 0;
  if (!(std::istringstream(answer.substr(0, answer.find('\n'))) >> object.id >> object.kind >> size))
    throw InputError(name_of(path) + ": it is a link that leads to nothing in that commit");
  object.bytes = answer.substr(answer.find('\n') + 1, size);
  return object;
}

std::optional<std::string> Commit::read(const fs::path& file) const {
  Object found = object(file);
  return found.kind == "blob" ? std::optional(std::move(found.bytes)) : std::nullopt;
}

std::vector<std::string> Commit::list(const fs::path& folder) const {
  const Object found = object(folder);
  if (found.kind != "tree") return {};
  return git_records(git(top_, {"ls-tree", "-z", "--name-only", found.id}));
}

fs::path Commit::former_path(const fs::path& file) const {
  const auto records = git_records(git(
      top_, {"diff-index", "--cached", "-z", "--find-renames=20%", "--diff-filter=R", "--name-status", id_}));
  for (std::size_t i = 0; i + 2 < records.size(); i += 3) {
    if (top_ / records[i + 2] == file) return top_ / records[i + 1];
  }
  return file;
}

bool Commit::is_merged() const {
  return try_git(top_, {"merge-base", "--is-ancestor", id_, "HEAD"}).failure.empty();
}

void Commit::check_out(const fs::path& folder) const {
  clone_at(top_, id_, folder);
}

}  // namespace memcontract::cli
