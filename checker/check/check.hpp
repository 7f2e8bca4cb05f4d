// The rule, as a pure function of the contract, the builds and their baselines.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "checker/check/baseline.hpp"
#include "checker/check/result.hpp"
#include "checker/replay/prediction.hpp"

namespace memcontract::check {

/// A release in the baselines folder that has no baseline for some target.
struct OtherRelease {
  std::string name;
  std::vector<std::string> targets;  ///< those that it has one for
};

struct TargetInput {
  const contract::Target* target = nullptr;
  model::Snapshot snapshot;
  std::vector<Baseline> baselines;  ///< of every supported release, oldest first
  std::vector<OtherRelease> other_releases;
  std::map<std::string, std::vector<replay::Prediction>>
      predictions;  ///< by the release that the traces are of
};

class Ledger;

/// With `baseline_optional`, a target that has no baseline is held to the contract alone. `report_loosenings`
/// is given under `--against`.
CheckResult check(const contract::Contract& contract, const std::vector<TargetInput>& inputs,
                  bool baseline_optional, const std::function<void(Ledger&)>& report_loosenings = {});

/// Why a baseline cannot be compared with a target's build; empty if it can.
std::string baseline_mismatch(const Baseline& baseline, const contract::Target& target,
                              const model::Snapshot& snapshot);

}  // namespace memcontract::check
