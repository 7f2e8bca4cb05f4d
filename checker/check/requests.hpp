// Comparing what is asked of the heap, then and now. Sites and API footprints both do it.
#pragma once

#include "checker/check/price.hpp"
#include "checker/check/release.hpp"

namespace memcontract::check {

/// A size that could not be reduced may be any number of bytes.
Price price_of(const model::Allocation& request, const contract::HeapModel& heap);

/// Whether `now` can cost more than `was`. Both are priced by today's heap: a change of model is no growth
/// here. Their overheads are left out, since a baseline without code does not count them.
bool asks_for_more(const Release& release, const model::Allocation& was, const model::Allocation& now);

/// "24 bytes", "24 + n * 4 bytes" or "a size known only at run time".
std::string request_text(const model::Allocation& request);

/// " for 'timer'", or nothing for plain bytes.
std::string for_type(const model::Allocation& request);

/// What a waiver's ceiling is held against. As with a tail, that is the size with one item.
Bytes size_with_one_item(const model::Allocation& request);

/// Whether the request's main type is `tier: internal`.
bool is_of_internal_type(const Build& build, const model::Allocation& request);

/// The name that the main type of one of the release's requests has today.
std::string type_name_now(const Release& release, const model::Allocation& was);

/// A request of today as it would be had no type grown since the release.
struct Ungrown {
  model::Allocation request;
  std::vector<diff::TypePair> types;  ///< those that did
  bool incalculable = false;  ///< one of them was rounded or compared on its way, or is one of several steps
};
Ungrown without_type_growth(const Release& release, const model::Allocation& now);

/// The grown types that account for all that `now` asks beyond `was`; none if something else grew too.
std::vector<diff::TypePair> grown_types_behind(const Release& release, const model::Allocation& was,
                                               const model::Allocation& now);

}  // namespace memcontract::check
