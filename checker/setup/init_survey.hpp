// What `init` learns from a build before it writes a contract: its platforms, its own allocators, its
// heaps, and the heap model that each allocator in use is shown to follow.
#pragma once

#include <set>

#include "checker/code/own_allocators.hpp"
#include "checker/model/snapshot.hpp"
#include "checker/setup/heap_search.hpp"
#include "checker/support/files.hpp"

namespace memcontract::setup {

/// Its files, as they were typed.
struct NamedBuild {
  std::string database;  ///< compile_commands.json, or its folder; may be empty
  std::vector<std::string> elf;
  std::vector<std::string> other_programs;  ///< that were found near the database, if `elf` was not given
};

struct BuildSurvey {
  std::vector<contract::Platform> platforms;
  /// By platform, the source files that define the symbols by which it was recognised.
  std::map<std::string, std::set<std::string>> platform_files;
  std::vector<code::OwnAllocator> own_allocators;
  contract::HeapModel heap;  ///< of the allocators with the most sites
  /// Known allocators in use that follow another model than `heap`, each with its own.
  std::vector<contract::Allocator> other_heaps;
  std::vector<model::AllocatorInUse> allocators_in_use;
  std::vector<FoundHeap> heaps;
};

/// Gives a build that names no ELF file the program that its sources were linked into.
NamedBuild with_its_program(NamedBuild build);

/// Reads the files that `--platform` names, for a contract in `root`. Throws InputError.
std::vector<contract::Platform> read_own_platforms(const std::vector<std::string>& files,
                                                   const fs::path& root);

/// `snapshot` is the build's, measured with no contract. With `chosen_heap`, all allocators follow that
/// model.
BuildSurvey survey_build(const model::Snapshot& snapshot, const NamedBuild& build,
                         std::vector<contract::Platform> own_platforms,
                         const std::optional<contract::HeapModel>& chosen_heap);

}  // namespace memcontract::setup
