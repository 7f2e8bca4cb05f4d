// Gathers findings by their cause, so that one change is one message and one decision, however many types,
// APIs, apps and releases feel it.
#pragma once

#include "checker/check/result.hpp"

namespace memcontract::check {

/// The cause of a finding that follows from no other change. `own` is the waiver that would cover it, or
/// null.
std::shared_ptr<const Cause> own_cause(const Finding& finding, const Measure* own);

/// The change on the line of code that the cause's remark is about. It fills in the kind and the key.
std::shared_ptr<const Cause> line_cause(Cause cause);

/// Where the reserve has no room for the grants that are proposed, says how large it has to be.
void ask_for_reserve(std::vector<Finding>& findings, const contract::Contract& contract);

/// The findings, with those that only differ in their release as one.
std::vector<Repeated> merge_releases(const std::vector<Finding>& findings);

/// The findings must be in order of gravity.
std::vector<CauseGroup> group_by_cause(const std::vector<Finding>& findings);

}  // namespace memcontract::check
