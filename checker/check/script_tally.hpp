// What a result keeps of the scripts that were run beside a release, whether or not they break a rule.
#pragma once

#include <optional>

#include "checker/check/release.hpp"
#include "checker/check/result.hpp"

namespace memcontract::check {

/// Unset if nothing of the engine has changed, or if it was not run.
std::optional<ScriptTally> tally_of_scripts(const Release& release);

}  // namespace memcontract::check
