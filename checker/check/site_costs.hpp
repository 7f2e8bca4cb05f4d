// Whether an allocator's rounding, or padding that a release paid for, hides a type's growth. The comparison
// of code prices each site; this gathers the prices of one type's sites.
#pragma once

#include <optional>
#include <string>

#include "checker/check/release.hpp"

namespace memcontract::check {

struct SiteCost {
  const Allocation* site = nullptr;
  model::Witness witness;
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

}  // namespace memcontract::check
