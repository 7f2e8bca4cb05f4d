// The checkout that `baseline --git` measures. The stored baseline names files as the work tree has them,
// never by their temporary paths.
#pragma once

#include <filesystem>
#include <string>

#include "checker/model/snapshot.hpp"
#include "contract/contract.hpp"

namespace memcontract::project {

/// A git ref in a temporary folder that lasts until the program ends. Make it before any thread starts.
class Checkout {
 public:
  Checkout(const contract::Contract& today, const std::vector<const contract::Target*>& targets,
           const std::string& ref);

  /// What the release promised: its own contract if that has the targets, and otherwise today's. Either way
  /// it is built, and searched for allocations, as today's says.
  [[nodiscard]] const contract::Contract& contract() const { return contract_; }

  /// Runs the target's `configure`. Throws InputError if that fails or gives no build.
  void configure(const contract::Target& target) const;

  /// Throws InputError if the build read a file from outside the checkout, which is today's and not the
  /// release's. The toolchain's, memcontract's own and excluded files may be.
  void require_own_files(const model::Snapshot& snapshot) const;

 private:
  std::string ref_;
  std::filesystem::path root_today_;
  std::filesystem::path top_;
  std::filesystem::path scratch_;
  std::filesystem::path folder_;
  contract::Contract contract_;
};

}  // namespace memcontract::project
