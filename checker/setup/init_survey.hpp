// What `init` learns from a build before it writes a contract: its platforms, its own allocators, and the
// heap model of each allocator in use. A model is proposed only for allocators that are known to follow it.
#pragma once

#include <set>

#include "checker/code/own_allocators.hpp"
#include "checker/model/snapshot.hpp"
#include "checker/support/files.hpp"

namespace memcontract::setup {

/// Its files, as they were typed.
struct NamedBuild {
  std::string database;  ///< compile_commands.json, or its folder; may be empty
  std::vector<std::string> elf;
};

struct BuildSurvey {
  std::vector<contract::Platform> platforms;
  /// By platform, the source files that define the symbols by which it was recognised.
  std::map<std::string, std::set<std::string>> platform_files;
  std::vector<code::OwnAllocator> own_allocators;
  contract::HeapModel heap;  ///< of the allocators with the most sites
  /// Known allocators in use that follow another model than `heap`, each with its own.
  std::vector<contract::Allocator> other_heaps;
};

/// Reads the files that `--platform` names, for a contract in `root`. Throws InputError.
std::vector<contract::Platform> read_own_platforms(const std::vector<std::string>& files,
                                                   const fs::path& root);

/// `snapshot` is the build's, measured with no contract. With `chosen_heap`, all allocators follow that
/// model.
BuildSurvey survey_build(const model::Snapshot& snapshot, const NamedBuild& build,
                         std::vector<contract::Platform> own_platforms,
                         const std::optional<contract::HeapModel>& chosen_heap);

}  // namespace memcontract::setup
