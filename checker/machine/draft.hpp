// A function between the two halves of decoding: its steps are chosen, but their registers are still the
// stored form's values, and their targets still blocks.
#pragma once

#include <optional>
#include <vector>

#include "checker/machine/routine.hpp"

namespace memcontract::machine {

struct Draft {
  /// The function's own blocks, and after them those that were made for its edges.
  std::vector<std::vector<Step>> blocks;
  /// Runs once, before the first block.
  std::vector<Step> prologue;
  std::vector<Switch> switches;
  std::vector<std::optional<Word>> constants;  ///< by value
  std::uint32_t parameter_count = 0;
  /// It calls setjmp(), so any value may be needed again after any other, and none can share a register.
  bool returns_twice = false;
  /// A Tracer reads its values, so every step stays, and each value is its own register.
  bool is_traced = false;
};

/// Drops the steps that nothing needs, gives out registers and joins the blocks.
Routine assemble(Draft draft);

}  // namespace memcontract::machine
