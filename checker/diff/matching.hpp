// Which type of one build is which of another. A missed match hides growth while a wrong one only shows a
// change, so doubt is settled by matching: a type may have several partners. Each step looks keys up in a
// table, which keeps 10,000 types linear.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "checker/model/snapshot.hpp"

namespace memcontract::diff {

struct TypePair {
  const model::Type* was = nullptr;
  const model::Type* now = nullptr;

  auto operator<=>(const TypePair&) const = default;
};

/// The names that a type of the newer build is declared to have had.
using FormerNames = std::function<std::vector<std::string>(const model::Type&)>;

/// Sorted by `now`, then `was`.
std::vector<TypePair> match_types(const model::Snapshot& was, const model::Snapshot& now,
                                  const FormerNames& former_names);

}  // namespace memcontract::diff
