// Which build a command means, and measuring it with a progress line.
#pragma once

#include <optional>

#include "checker/cli/commands.hpp"
#include "checker/model/snapshot.hpp"
#include "contract/contract.hpp"

namespace memcontract {

Snapshot measure_target(const Contract& contract, const Target& target);

/// Measures a build that has no contract. Paths become relative to `root`.
Snapshot measure_folder(const std::filesystem::path& root, const std::filesystem::path& build);

/// The contract that `-c` names, or the default one if it is there.
std::optional<Contract> optional_contract(const Options& options);

/// The one target that `--target` and `-p` mean, with `-p` as its build. Throws InputError if that is
/// unclear.
Target one_target(const Contract& contract, const Options& options);

/// Measures `-p` for a command that was run without a contract.
Snapshot measure_without_contract(const Options& options);

}  // namespace memcontract
