// Whether an allocator's rounding hides a type's growth. Each site is priced as it was and as it is: from
// both snapshots where a function kept its sites, and otherwise by putting the other build's sizes of all
// its types into the one formula that is known.
#pragma once

#include <optional>
#include <string>

#include "checker/check/release.hpp"

namespace memcontract::check {

struct SiteCost {
  const model::Allocation* site = nullptr;
  std::optional<std::int64_t> length;  ///< set where the size depends on one
  Bytes was = 0;
  Bytes now = 0;
  std::string heap_was;
  std::string heap_now;
};

struct SiteCosts {
  std::optional<SiteCost> worst;   ///< the site whose cost rose most, or fell least
  std::optional<Remark> unpriced;  ///< why rounding cannot be counted on
};

/// The size of a type or, with a member, that member's offset.
std::optional<Bytes> extent(const model::Type& type, const std::string& member);

/// Prices the sites of a type that grew.
SiteCosts price_growth(const Release& release, const diff::TypePair& pair);

/// The site at which a change of heap model alone raises the cost of a type most, if it does.
std::optional<SiteCost> price_heap_change(const Release& release, const diff::TypePair& pair);

/// Whether a member whose offset some site uses has moved up.
bool used_offset_grew(const Release& release, const diff::TypePair& pair);

/// How many bytes a type can grow by before any of its sites costs more.
Bytes rounding_room(const Build& build, const model::Type& type);

}  // namespace memcontract::check
