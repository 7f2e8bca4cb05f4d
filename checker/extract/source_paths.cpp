#include "checker/extract/source_paths.hpp"

#include <algorithm>
#include <array>

#include "checker/support/files.hpp"

namespace memcontract::extract {
namespace {

std::string resolve_links(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(path, error);
  return error ? path.lexically_normal() : real;
}

}  // namespace

SourcePaths::SourcePaths(std::string root, const std::vector<std::string>& system_folders)
    : root_(std::move(root)) {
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
  constexpr std::array source_endings = {".c", ".C", ".cc", ".cpp", ".cxx", ".c++"};
  path.system =
      std::ranges::none_of(source_endings, [&](auto ending) { return path.name.ends_with(ending); }) &&
      std::ranges::any_of(system_folders_, [&](const auto& system) { return path.name.starts_with(system); });
  return path;
}

}  // namespace memcontract::extract
