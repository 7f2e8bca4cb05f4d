// Whether an allocator's rounding, or padding that a release paid for, hides a type's growth. Each site is
// priced as it was and as it is: from both snapshots where the site has a partner, and otherwise by putting
// the other build's sizes of all its types into the one formula that is known.
#pragma once

#include <optional>
#include <string>

#include "checker/check/release.hpp"

namespace memcontract::check {

struct SiteCost {
  const Allocation* site = nullptr;
  std::optional<std::int64_t> length;  ///< set where the size depends on one
  Bytes was = 0;
  Bytes now = 0;
  std::string heap_was;
  std::string heap_now;
};

struct SiteCosts {
  std::optional<SiteCost> worst;   ///< the site whose cost rose most, or fell least
  std::optional<Remark> unpriced;  ///< why rounding cannot be counted on

  [[nodiscard]] bool is_higher() const { return worst && worst->now > worst->was; }
};

/// Prices the sites of a type that grew. With neither member set, padding leaves no site to price.
SiteCosts price_growth(const Release& release, const TypePair& pair);

/// The site at which a change of heap model alone raises the cost of a type most, if it does.
std::optional<SiteCost> price_heap_change(const Release& release, const TypePair& pair);

/// Whether a member whose offset some site uses has moved up.
bool used_offset_grew(const Release& release, const TypePair& pair);

/// How many bytes a type can grow by before any of its sites costs more.
Bytes rounding_room(const Build& build, const Type& type);

}  // namespace memcontract::check
