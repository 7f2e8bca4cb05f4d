// Which of a check's causes `accept` accepts, and the waivers that it takes.
#pragma once

#include "checker/check/result.hpp"

namespace memcontract::accept {

using Causes = std::vector<const check::CauseGroup*>;

/// Every error, or the errors and warnings that the subjects name. Throws InputError if one names none.
Causes chosen_causes(const check::CheckResult& result, const std::vector<std::string>& subjects);

std::vector<contract::Waiver> waivers_for(const Causes& causes, const check::CheckResult& result,
                                          const std::string& reason);

}  // namespace memcontract::accept
