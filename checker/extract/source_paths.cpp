#include "checker/extract/source_paths.hpp"

#include <algorithm>
#include <array>

#include "checker/model/file_names.hpp"
#include "checker/support/files.hpp"
#include "checker/support/watch.hpp"

namespace memcontract::extract {
namespace {

std::string resolve_links(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(support::watched(path), error);
  return error ? path.lexically_normal() : real;
}

bool holds_unrelated_things(const fs::path& folder) {
  constexpr std::array shared = {"/", "/home", "/mnt", "/opt", "/root", "/tmp", "/usr", "/usr/local", "/var"};
  return std::ranges::count(shared, folder.native()) != 0 || folder.parent_path() == "/home";
}

}  // namespace

std::vector<WorkspaceFolder> workspace_folders(const std::string& root) {
  std::vector<WorkspaceFolder> folders;
  std::string way_up;
  for (fs::path folder = fs::path(root).parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (!folders.empty() && holds_unrelated_things(folder)) break;
    folders.push_back({folder / "", way_up += "../"});
  }
  return folders;
}

std::string workspace_name(const std::string& path, const std::vector<WorkspaceFolder>& workspace) {
  for (const WorkspaceFolder& folder : workspace) {
    if (path.starts_with(folder.path)) return folder.way_up + path.substr(folder.path.size());
  }
  return path;
}

std::string absolute_name(const std::string& name, const std::string& root) {
  return (fs::path(root) / name).lexically_normal();
}

SourcePaths::SourcePaths(std::string root, const std::vector<std::string>& system_folders)
    : root_(std::move(root)), workspace_(workspace_folders(root_)) {
  for (const std::string& folder : system_folders)
    system_folders_.push_back(fs::path(resolve_links(folder)) / "");
}

const SourcePath& SourcePaths::find(const std::string& folder, const std::string& file) {
  const auto [entry, added] =
      known_.try_emplace(file.starts_with('/') || folder.empty() ? file : folder + '/' + file);
  SourcePath& path = entry->second;
  if (!added) return path;
  // A link that leads out of the project keeps its name inside, which is the same in every checkout.
  path.name = support::project_path(fs::path(entry->first).lexically_normal(), root_);
  if (path.name.starts_with('/')) path.name = support::project_path(resolve_links(entry->first), root_);
  path.system =
      !model::is_source_file(path.name) &&
      std::ranges::any_of(system_folders_, [&](const auto& system) { return path.name.starts_with(system); });
  // An ELF file from another machine may name a file that only seems to lie in this workspace.
  std::error_code unreadable;
  if (path.name.starts_with('/') &&
      (fs::exists(support::watched(path.name), unreadable) || !fs::exists(root_, unreadable)))
    path.name = workspace_name(path.name, workspace_);
  return path;
}

}  // namespace memcontract::extract
