// `check --against REF`: holds the build to what the ref promised as well as to today's contract. Nothing
// that is read from the ref is ever run.
#pragma once

#include <functional>
#include <optional>

#include "checker/accept/loosenings.hpp"
#include "checker/check/check.hpp"
#include "checker/project/repository.hpp"

namespace memcontract::accept {

class Against {
 public:
  /// Points a copy of the contract at the builds that are being checked, and gives their targets.
  using PickTargets = std::function<std::vector<const contract::Target*>(contract::Contract&)>;

  /// Throws InputError if the ref, or its contract, cannot be read.
  Against(contract::Contract today, std::string ref, const PickTargets& pick_targets);
  Against(const Against&) = delete;
  Against& operator=(const Against&) = delete;

  /// Today's contract, with what it has loosened undone.
  [[nodiscard]] const contract::Contract& enforced() const {
    return loosenings_ ? loosenings_->enforced() : today_;
  }

  /// Puts the ref's baselines in place of those that were removed or edited. It must come before any is run.
  void restore_baselines(std::vector<check::TargetInput>& inputs);
  check::CheckResult check(const contract::Contract& contract, const std::vector<check::TargetInput>& inputs,
                           check::Purpose purpose);

 private:
  void compare_promises(const PickTargets& pick_targets);
  [[nodiscard]] bool has_same_files(const std::filesystem::path& at_ref,
                                    const std::filesystem::path& today) const;
  void restore_baselines(check::TargetInput& input, const std::vector<std::string>& releases);

  std::string ref_;
  contract::Contract today_;
  project::Commit commit_;
  std::optional<contract::Contract> then_;
  std::optional<Loosenings> loosenings_;
};

}  // namespace memcontract::accept
