#include "checker/project/repository.hpp"

#include <fmt/core.h>

#include <sstream>

#include "checker/report/status.hpp"
#include "checker/report/words.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"

namespace memcontract::project {
namespace {

using support::git_records;
using support::try_git;

std::string git(const fs::path& folder, const std::vector<std::string>& arguments,
                std::string_view input = {}) {
  support::Outcome outcome = try_git(folder, arguments, input);
  if (outcome.failure.empty()) return std::move(outcome.output);
  throw InputError(report::printable(
      fmt::format("{}: git {} {}\n{}", folder.string(), arguments.front(), outcome.failure, outcome.errors)));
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

std::string git_line(const fs::path& folder, const std::vector<std::string>& arguments,
                     std::string_view input = {}) {
  const std::string output = git(folder, arguments, input);
  return output.substr(0, output.find('\n'));
}

/// A partial clone fetches an object when a command first needs it, and a repository that borrows its objects
/// cannot. A diff against nothing needs all of a commit's files, and asks for them in one request.
void fetch_missing_objects(const fs::path& source, const std::string& id) {
  if (!try_git(source, {"config", "--get-regexp", R"(^(remote\..*\.promisor|extensions\.partialclone)$)"})
           .failure.empty())
    return;
  const std::string nothing = git_line(source, {"hash-object", "-t", "tree", "--stdin"});
  const support::Outcome outcome = try_git(source, {"diff-tree", "-r", "--shortstat", nothing, id});
  if (outcome.failure.empty()) return;
  throw InputError(report::printable(
      fmt::format("{}: this partial clone lacks files of {}, and git could not fetch them\n{}",
                  source.string(), id, outcome.errors)));
}

/// Makes a repository that borrows the objects of `source`, and has its tags for a build that asks for a
/// version. `git clone --shared` would do, but not for a shallow source.
void borrow_repository(const fs::path& source, const fs::path& folder) {
  const auto own_file = [&](const std::string& name) {
    return source / git_line(source, {"rev-parse", "--git-path", name});
  };
  git(source, {"init", "--quiet", "--template=",
               "--object-format=" + git_line(source, {"rev-parse", "--show-object-format"}), "--", folder});
  support::write_file(folder / ".git/objects/info/alternates", own_file("objects").native() + '\n');
  if (const fs::path shallow = own_file("shallow"); fs::exists(shallow))
    fs::copy_file(shallow, folder / ".git/shallow");
  if (const fs::path ignored = own_file("info/exclude"); fs::exists(ignored))
    support::write_file(folder / ".git/info/exclude", support::read_file(ignored));
  git(folder, {"remote", "add", "origin", source});
  git(folder, {"update-ref", "--stdin"},
      git(source, {"for-each-ref", "--format=create %(refname) %(objectname)", "refs/tags"}) +
          git(source,
              {"for-each-ref", "--format=create refs/remotes/origin/%(refname:lstrip=2) %(objectname)",
               "refs/heads"}));
}

void clone_at(const fs::path& source, const std::string& id, const fs::path& folder) {
  fetch_missing_objects(source, id);
  borrow_repository(source, folder);
  git(folder, {"-c", "submodule.recurse=false", "checkout", "--quiet", "--detach", id});
  // Git leaves out a file whose object it cannot read, and may still exit with 0.
  if (const std::string missing = git_line(folder, {"ls-files", "--deleted"}); !missing.empty())
    throw InputError(
        report::printable(fmt::format("{}: git could not check out {} of {}", source.string(), missing, id)));
  for (const std::string& record : git_records(git(folder, {"ls-tree", "-r", "-z", id}))) {
    constexpr std::string_view submodule = "160000 commit ";
    if (!record.starts_with(submodule)) continue;
    const std::size_t tab = record.find('\t');
    const std::string commit = record.substr(submodule.size(), tab - submodule.size());
    const std::string path = record.substr(tab + 1);
    if (!fs::exists(source / path / ".git")) {
      report::tell(report::printable(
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

Commit::Commit(const fs::path& folder, std::string ref)
    : top_(support::work_tree_of(folder)), ref_(std::move(ref)) {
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
  if (found.kind != "blob") return std::nullopt;
  if (!support::is_lfs_pointer(found.bytes)) return std::move(found.bytes);
  // Not `cat-file --filters`, which runs whatever filter the attributes name.
  const support::Outcome stored =
      try_git(top_, {"lfs", "smudge", "--", support::project_path(file, top_)}, found.bytes);
  if (stored.failure.empty() && !support::is_lfs_pointer(stored.output)) return stored.output;
  throw InputError(report::printable(
      fmt::format("{}: it is in Git LFS; install git-lfs, and get it with `git lfs fetch origin {}`\n{}",
                  name_of(file), id_, stored.errors)));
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

std::vector<fs::path> Commit::changed_files() const {
  std::vector<fs::path> files;
  for (const std::string& name : git_records(git(top_, {"diff-index", "-z", "--name-only", id_}) +
                                             git(top_, {"ls-files", "-z", "--others", "--exclude-standard"})))
    files.push_back(top_ / name);
  return files;
}

bool Commit::is_merged() const {
  return try_git(top_, {"merge-base", "--is-ancestor", id_, "HEAD"}).failure.empty();
}

void Commit::check_out(const fs::path& folder) const {
  clone_at(top_, id_, folder);
}

}  // namespace memcontract::project
