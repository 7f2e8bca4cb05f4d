#pragma once

#include <filesystem>
#include <string>

#include "checker/check/check.hpp"

namespace memcontract {

/// Where a baseline is kept: relative to the current folder if it is below it.
std::filesystem::path baseline_file(const Contract& contract, const std::string& release,
                                    const Target& target);

/// A target's baselines and its build, measured. Throws InputError for a baseline that cannot be read.
TargetInput gather_target(const Contract& contract, const Target& target);

}  // namespace memcontract
