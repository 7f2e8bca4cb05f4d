// What a heap takes for a request whose size grows with a length, and the length at which one price passes
// another.
#pragma once

#include <functional>
#include <optional>

#include "checker/model/snapshot.hpp"

namespace memcontract::diff {

/// What a heap takes for a request of `fixed + n * per_item` bytes.
struct Price {
  contract::HeapModel heap;
  Bytes fixed = 0;
  Bytes per_item = 0;
  Bytes round_to = 1;

  /// A size that could not be reduced may be any number of bytes.
  static Price of(const model::Allocation& site, const contract::HeapModel& heap) {
    return site.known ? Price{heap, site.fixed, site.per_item, site.round_to}
                      : Price{.heap = heap, .per_item = 1};
  }
  [[nodiscard]] Bytes cost(std::int64_t n) const;
};

/// A length at which `now` costs more than `was`, the shortest above 0 where that is cheap to find. Empty
/// only if there is none at all.
std::optional<std::int64_t> costlier_length(const Price& was, const Price& now);

/// Whether a site costs no more at any length once each use of a type has grown by so much. Unset if its form
/// does not show how the type counts.
std::optional<bool> listed_form_absorbs(const model::Allocation& site, const contract::HeapModel& heap,
                                        const model::Type& type,
                                        const std::function<Bytes(const model::TypeUse&)>& growth);

}  // namespace memcontract::diff
