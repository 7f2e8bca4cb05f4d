// Builds a plan in a copy of the sources, and says what is wrong with it.
#pragma once

#include "checker/extract/build/database.hpp"
#include "checker/pad/candidates.hpp"
#include "checker/pad/writing.hpp"

namespace memcontract::pad {

class Trial {
 public:
  /// `keys` are those whose present padding is to be off. It points into its arguments.
  Trial(const contract::Contract& contract, const contract::Target& target, const model::Snapshot& today,
        const std::set<std::string>& keys);

  [[nodiscard]] bool may_edit(const std::string& file) const;

  /// From now on the copy has the macros around these types, and each is padded to its budget, if that is not
  /// 0.
  void apply(const std::vector<Wrap>& wraps, const std::map<std::string, Bytes>& budgets);
  [[nodiscard]] model::Snapshot measure() const;

  /// Why a file of the build does not compile, with its own warnings; or empty. With `only_last`, only the
  /// file that failed last is tried.
  std::string compile_error(bool only_last = false);
  [[nodiscard]] std::size_t files_compiled() const { return compilations_.size(); }

 private:
  [[nodiscard]] std::string error_of(extract::Compilation compilation) const;

  const contract::Contract& contract_;
  const contract::Target& target_;
  const model::Snapshot& today_;
  std::filesystem::path top_;
  project::Mirror mirror_;
  std::map<std::string, Bytes> switched_off_;
  std::vector<std::string> macros_;
  FileChanges changed_;
  std::vector<extract::Compilation> compilations_;
  std::vector<extract::Compilation> originals_;  ///< the same, of the real sources
  std::size_t last_failed_ = 0;
};

/// What is wrong with the layouts of the padded build; or empty.
std::string layout_fault(const Sizes& sizes, const Sizing& sizing, const model::Snapshot& padded);

}  // namespace memcontract::pad
