// How each type changed between two snapshots. It knows no contract, and judges nothing.
#pragma once

#include <string_view>
#include <vector>

#include "checker/diff/comparison.hpp"

namespace memcontract::diff {

/// A type that only one build has is `not_compared` if the other was not measured in full, and may have it
/// too.
enum class Change { grew, shrank, changed, renamed, added, removed, not_compared };

struct TypeChange {
  Change change = Change::changed;
  const model::Type* was = nullptr;    ///< null if only the new build has it
  const model::Type* now = nullptr;    ///< null if only the old one has it
  std::vector<FieldPair> fields;       ///< those that changed
  const model::Type* cause = nullptr;  ///< the type it holds that accounts for all of its growth

  [[nodiscard]] const model::Type& type() const { return now != nullptr ? *now : *was; }
};

/// What changed, in the order of `Change` and then largest first. It points into both snapshots.
std::vector<TypeChange> diff_types(const model::Snapshot& was, const model::Snapshot& now,
                                   const FormerNames& former_names = {});

std::string_view change_name(Change change);

}  // namespace memcontract::diff
