// Judges what two versions of a function differ in.
//
// More needs a path that both versions have, and events that their summaries are sure of. So a test that
// only one version makes must not matter to it, with two exceptions: a block that is taken here and then
// lost is lost whatever the test, and a take that is added under a test of what the release could test too is
// one that an old app can meet.
#pragma once

#include <set>

#include "checker/compare/flow_difference.hpp"

namespace memcontract::compare {

/// What other functions now take less of or release more of, by its holder. It may have moved there.
struct Savings {
  std::set<support::Digest> holders;
  std::set<support::Digest> no_longer_filled;  ///< fields that no block is stored in any more

  /// `function` is this build's.
  void add(const FlowDifference& difference, support::Index function);
};

/// `functions` are the two versions.
Verdict judge_flows(FlowDifference& difference, Both<support::Index> functions, const Savings& savings);

}  // namespace memcontract::compare
