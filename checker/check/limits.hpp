// What the rules need to know of each kind of budget that is not a type's.
#pragma once

#include "checker/check/rule.hpp"
#include "checker/check/vocabulary.hpp"

namespace memcontract::check {

/// The rule that holds the same figure to the releases.
RuleId growth_rule_of(LimitKind kind);

/// The figure that a limit is a budget on; unset if it was not measured.
std::optional<Bytes> use_of(const Snapshot& snapshot, const Limit& limit);

}  // namespace memcontract::check
