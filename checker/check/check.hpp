// The check, as a pure function of the contract, the builds and their baselines. It passes only if every
// thing in them was given an outcome, none grew without a waiver, and nothing was left unmeasured.
#pragma once

#include <functional>

#include "checker/check/build.hpp"
#include "checker/check/result.hpp"
#include "checker/compare/changes.hpp"

namespace memcontract::check {

enum class Purpose {
  gate,           ///< a target without a baseline is inconclusive
  budgets_alone,  ///< such a target is held to the contract alone
  freeze,  ///< likewise, and a build may cover nothing, since a later contract can cover its stored code
};

/// How the remark about a check that holds nothing begins.
inline constexpr std::string_view nothing_covered = "nothing is covered, so any change would pass";
inline constexpr std::string_view git_is_silent =
    "git could not say which files it ignores, so all strings and byte arrays count as private, and by their "
    "length alone";

struct CheckOptions {
  Purpose purpose = Purpose::gate;
  std::function<void(Ledger&)> report_loosenings;    ///< given under `--against`
  std::span<const Rule* const> rules = all_rules();  ///< in any order
  compare::Progress progress;
};

/// Throws UnbalancedLedger if a rule left something without an outcome.
CheckResult check(const Contract& contract, const std::vector<TargetInput>& inputs,
                  const CheckOptions& options = {});

/// Why a baseline cannot be compared with a target's build; empty if it can.
std::string baseline_mismatch(const Baseline& baseline, const Target& target, const Snapshot& snapshot);

}  // namespace memcontract::check
