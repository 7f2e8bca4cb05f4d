// Gathers the layouts of a snapshot by the declaration that they come from. Declarations are matched between
// builds, and only then their layouts.
#pragma once

#include <set>
#include <string_view>
#include <vector>

#include "checker/diff/matching.hpp"

namespace memcontract::diff {

/// One type as a programmer counts them: files that set other macros or flags see it with other layouts.
struct Declaration {
  struct Layout {
    const model::Type* type;
    std::vector<std::string_view> seen_in;  ///< source files and object files known to see it
  };
  std::vector<Layout> layouts;            ///< smallest first
  std::set<std::string_view> allocators;  ///< the functions that allocate it
  bool matched = false;

  [[nodiscard]] const model::Type& type() const { return *layouts.front().type; }
};

std::vector<Declaration> declarations_of(const model::Snapshot& snapshot);

/// Adds a pair for each way in which a file may have gone from a layout of `was` to one of `now`.
void pair_layouts(const Declaration& was, const Declaration& now, std::vector<TypePair>& pairs);

/// The types that an allocation's use may mean: a reference cannot tell apart like types of two functions.
std::vector<const model::Type*> types_used(const model::Snapshot& snapshot, const model::Allocation& site,
                                           const model::TypeUse& use);

}  // namespace memcontract::diff
