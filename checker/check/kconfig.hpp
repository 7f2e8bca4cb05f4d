// Names the Kconfig options behind a cause. It adds details and never changes a verdict. An option is named
// plainly only with evidence: a line of the cause uses it, or it moved by as many bytes. Any other is said to
// be a possibility.
#pragma once

#include "checker/check/build.hpp"
#include "checker/check/result.hpp"

namespace memcontract::check {

CheckResult with_kconfig_options(CheckResult result, const std::vector<TargetInput>& inputs);

}  // namespace memcontract::check
