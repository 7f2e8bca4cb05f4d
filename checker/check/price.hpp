#pragma once

#include <optional>

#include "checker/model/snapshot.hpp"

namespace memcontract::check {

/// What a heap takes for a request of `fixed + n * per_item` bytes.
struct Price {
  contract::HeapModel heap;
  Bytes fixed = 0;
  Bytes per_item = 0;
  Bytes round_to = 1;

  static Price of(const model::Allocation& site, const contract::HeapModel& heap) {
    return {heap, site.fixed, site.per_item, site.round_to};
  }
  [[nodiscard]] Bytes cost(std::int64_t n) const;
};

/// A length at which `now` costs more than `was`, the shortest above 0 where that is cheap to find. Empty
/// only if there is none at all.
std::optional<std::int64_t> costlier_length(const Price& was, const Price& now);

}  // namespace memcontract::check
