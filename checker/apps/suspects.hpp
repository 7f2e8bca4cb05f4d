// Which change made a script dearer. It is the one that the dearer scripts run and the others do not; among
// equals, as when the engine's start is dearer, the one that is fewest calls away from the blocks that rose.
#pragma once

#include "checker/apps/engine_changes.hpp"

namespace memcontract::apps {

class Suspects {
 public:
  Suspects(const Engine& engine, const std::vector<ChangedBlock>& changes);

  /// Counts a script that gave the same result on both builds. `reached` are positions among the changes.
  void count(const std::vector<support::Index>& reached, bool is_dearer);
  /// Of those that a dearer script reached, given the function whose blocks rose most. Null if it reached
  /// none.
  const ChangedBlock* likeliest(const std::vector<support::Index>& reached, const std::string& taker);

 private:
  const std::map<support::Index, int>& distances_to(const std::string& function);

  const Engine& engine_;
  const std::vector<ChangedBlock>& changes_;
  std::vector<int> runs_;         ///< by change, the scripts that reach it
  std::vector<int> dearer_runs_;  ///< and those of them that are dearer
  std::multimap<support::Index, support::Index> callers_;
  std::map<std::string, std::map<support::Index, int>> distances_;
};

}  // namespace memcontract::apps
