// Compares requests in the form that a snapshot lists them in, `fixed + n * per_item`, and matches two lists
// of them with the one matcher of sites.
#pragma once

#include "checker/diff/comparison.hpp"
#include "checker/diff/price.hpp"
#include "checker/diff/site_matcher.hpp"

namespace memcontract::diff {

/// The size of a type or, with a member, that member's offset.
std::optional<Bytes> extent(const model::Type& type, const std::string& member);

/// A request of today as it would be had no type grown since the release.
struct UngrownRequest {
  model::Allocation request;
  std::vector<TypePair> types;  ///< those that did
  /// One of them was rounded or compared on its way, or is one of several steps, so `request` may be too
  /// large.
  bool is_inexact = false;
};

UngrownRequest without_type_growth(const Comparison& types, const model::Allocation& now);

/// Whether `now` can be more bytes than `was`. Their overheads are left out, since they are no type's.
bool asks_for_more(const model::Allocation& was, const model::Allocation& now);

/// All sites of the two snapshots, by their positions there.
SiteMatches match_listed_sites(const Comparison& types);

/// The size by which requests are put in order. As with a tail, that is the size with one item.
Bytes size_with_one_item(const model::Allocation& request);

/// "24 bytes", "24 + n * 4 bytes" or "a size known only at run time".
std::string request_text(const model::Allocation& request);

/// " for 'timer'", or nothing for plain bytes.
std::string for_type(const model::Allocation& request);

}  // namespace memcontract::diff
