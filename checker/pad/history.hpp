// How the types grew from release to release, and what padding or a reserve would have made of that.
#pragma once

#include "checker/model/baseline.hpp"
#include "checker/model/padding_plan.hpp"
#include "checker/pad/counts.hpp"

namespace memcontract::pad {

/// From one frozen release to the next.
struct Update {
  std::map<const Type*, Bytes> growth;  ///< of today's types, without what their members account for
  std::optional<Bytes> measured_rise;   ///< the most that an app's peak rose, if any ran on both
};

/// `releases` are oldest first.
std::vector<Update> past_updates(const Sizes& sizes, std::span<const model::Baseline> releases);

/// `plan` has only budgets. `bytes` is the size of the reserve.
model::ReserveComparison compare_with_reserve(const Sizes& sizes, const Counts& counts, const Sizing& plan,
                                              const std::vector<Update>& updates, Bytes bytes);

}  // namespace memcontract::pad
