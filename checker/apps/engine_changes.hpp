// Which blocks of an engine differ from a release's. A run that reaches none of them does just what it did
// there, and a change that a run has reached at no cost is held.
#pragma once

#include <vector>

#include "checker/apps/engine.hpp"
#include "checker/machine/machine.hpp"
#include "checker/model/scripts.hpp"

namespace memcontract::apps {

struct ChangedBlock {
  machine::BlockRef block;
  /// Its first line, or the changed variable that it uses.
  model::EnginePlace place;
  /// It is the same itself, and only the way into a function that has changed elsewhere.
  bool is_only_entry = false;
  /// Only its constants differ, as in many other functions: an enum or a struct has gained a member.
  bool is_renumbered = false;
};

/// Sorted by block. Empty only if the two do the same.
std::vector<ChangedBlock> changed_blocks(const Engine& then, const Engine& now);

enum class Lines { ignored, counted };

/// Of all that the engine can reach.
support::Digest digest_of(const Engine& engine, Lines lines);

}  // namespace memcontract::apps
