// The Summary of each function, worked out from its Flow when it is first asked for.
#pragma once

#include "checker/code/flow.hpp"

namespace memcontract::code {

class Summaries {
 public:
  Summaries(LiveCalls& live, const Sites& sites, const Identities& identities)
      : live_(live), sites_(sites), identities_(identities) {}

  /// It does not depend on what was asked for before.
  const Summary& of(support::Index function);

 private:
  const Summary& within(support::Index function, int rounds);

  LiveCalls& live_;
  const Sites& sites_;
  const Identities& identities_;
  std::map<std::pair<support::Index, int>, Summary> known_;
};

/// Takes from two events the paths on which both happen.
void cancel(Conditions& conditions, Event& one, Event& other);

}  // namespace memcontract::code
