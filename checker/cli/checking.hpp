// Measures all that a check needs and runs it. `check`, `accept` and `explain coverage` share it, so that all
// three see the same result.
#pragma once

#include <optional>

#include "checker/accept/against.hpp"
#include "checker/check/check.hpp"
#include "checker/cli/commands.hpp"

namespace memcontract::cli {

class Checking {
 public:
  /// Throws InputError.
  explicit Checking(const CheckFlags& flags);
  Checking(const CheckFlags& flags, contract::Contract contract);

  [[nodiscard]] const contract::Contract& contract() const { return contract_; }
  [[nodiscard]] const std::vector<check::TargetInput>& inputs() const { return inputs_; }
  [[nodiscard]] const check::CheckResult& result() const { return result_; }

 private:
  contract::Contract contract_;
  std::optional<accept::Against> against_;
  std::vector<check::TargetInput> inputs_;
  check::CheckResult result_;
};

Exit exit_code_of(check::Verdict verdict);

}  // namespace memcontract::cli
