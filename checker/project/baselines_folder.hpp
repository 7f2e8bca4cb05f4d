// The baselines on disk: a folder for each release, with a file for each target. Every release there is
// supported unless the contract retires it.
#pragma once

#include <filesystem>
#include <string>

#include "checker/check/check.hpp"

namespace memcontract::project {

/// Where a baseline is kept: relative to the current folder if it is below it.
std::filesystem::path baseline_file(const contract::Contract& contract, const std::string& release,
                                    const contract::Target& target);

/// Of every supported release that has one, oldest first. Throws InputError for one that cannot be read.
std::vector<model::Baseline> read_baselines(const contract::Contract& contract,
                                            const contract::Target& target);

/// A retired one too. Throws InputError if there is none.
model::Baseline read_release(const contract::Contract& contract, const contract::Target& target,
                             const std::string& name);

/// The baselines that a new one may have most in common with, the likeliest first: its target's earlier
/// releases, and the targets before it in its own. They need not exist.
std::vector<std::filesystem::path> likeliest_relatives(const contract::Contract& contract,
                                                       const std::string& release, const std::string& target);

/// A target's baselines and its build, measured. Throws InputError for a baseline that cannot be read.
check::TargetInput gather_target(const contract::Contract& contract, const contract::Target& target);

}  // namespace memcontract::project
