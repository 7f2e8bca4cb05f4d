// Judges what two versions of a function differ in.
//
// More needs a path that both versions have, and events that their summaries are sure of. So a test that
// only one version makes must not matter to it, with two exceptions: a block that is taken here and then
// lost is lost whatever the test, and a take that is added under a test of what the release could test too is
// one that an old app can meet.
#pragma once

#include "checker/compare/flow_pair.hpp"

namespace memcontract::compare {

/// `functions` are the two versions.
Verdict judge_flows(FlowDifference& difference, Both<support::Index> functions, const Savings& savings);

}  // namespace memcontract::compare
