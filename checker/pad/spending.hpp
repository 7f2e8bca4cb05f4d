// Chooses how much room each type gets.
//
// Room comes in steps, each up to the next size that costs a block no more than the one before it. The first
// bytes of a type are worth most, since most growth is one field, and more so if the type has grown before.
// So steps are bought by their worth over their price, while no app pays more than it may.
#pragma once

#include "checker/pad/candidates.hpp"
#include "checker/pad/history.hpp"

namespace memcontract::pad {

struct Spending {
  const Sizes& sizes;
  const Candidates& candidates;
  const Counts& counts;
  const std::vector<Update>& updates;
  std::optional<int> headroom;
  /// By app, the most that it may pay. Unset: each type gets its headroom.
  std::optional<std::vector<Bytes>> limits;
  bool buys_only_free_room = false;
};

/// Adds some of `types` to what is kept. One that has a budget in the contract gets just that, or nothing.
Sizing spend(const Spending& spending, const std::vector<const Type*>& types, Sizing kept);

}  // namespace memcontract::pad
