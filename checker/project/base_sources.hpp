// The sources of a git ref, laid out to be compiled by today's commands, so that a check can tell what the
// ref had already. Only sources and headers are taken from the ref. Nothing that it names is run.
#pragma once

#include "checker/project/mirror.hpp"
#include "checker/project/repository.hpp"

namespace memcontract::project {

class BaseSources {
 public:
  /// `today` is one target's build. It points into the contract and the commit.
  BaseSources(const Commit& commit, const contract::Contract& contract, const model::Snapshot& today);

  /// A changed file that may give the compiler other flags or generated code, as a CMakeLists.txt can; or
  /// empty. Today's commands then say nothing of the ref's build.
  [[nodiscard]] const std::string& changed_build_file() const { return changed_build_file_; }
  [[nodiscard]] bool has_changes() const { return !changed_.empty(); }

  /// Without all that needs a link. Unset if the ref's sources cannot be read in this way.
  std::optional<model::Snapshot> measure(const contract::Target& target);

 private:
  [[nodiscard]] bool only_lists_other_files(const std::filesystem::path& file,
                                            const std::vector<std::filesystem::path>& changed) const;

  const Commit& commit_;
  bool has_database_;
  Mirror mirror_;
  FileChanges changed_;  ///< sources, as the ref has them
  std::string changed_build_file_;
};

}  // namespace memcontract::project
