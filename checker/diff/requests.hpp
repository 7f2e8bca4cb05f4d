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

class RequestComparison {
 public:
  /// The model that prices a request today.
  using HeapOf = std::function<const contract::HeapModel&(const model::Allocation&)>;
  /// Whether a size that the SIZEOF macros give for a type is higher than in the release.
  using HasHigherPromise = std::function<bool(const TypePair&)>;

  /// It points into `types`.
  RequestComparison(const Comparison& types, HeapOf heap_of, HasHigherPromise has_higher_promise);

  /// Whether `now` can cost more than `was`. Both are priced by today's heap: a change of model is no growth
  /// here. Their overheads are left out, since they are no type's.
  [[nodiscard]] bool asks_for_more(const model::Allocation& was, const model::Allocation& now) const;
  [[nodiscard]] UngrownRequest without_type_growth(const model::Allocation& now) const;
  /// The grown types that account for all that `now` asks beyond `was`; none if something else grew too.
  [[nodiscard]] std::vector<TypePair> grown_types_behind(const model::Allocation& was,
                                                         const model::Allocation& now) const;
  /// The name that the main type of one of the release's requests has today.
  [[nodiscard]] std::string type_name_now(const model::Allocation& was) const;

  /// All sites of the two snapshots, by their positions there.
  [[nodiscard]] const SiteMatches& site_matches() const;

 private:
  const Comparison& types_;
  HeapOf heap_of_;
  HasHigherPromise has_higher_promise_;
  mutable std::optional<SiteMatches> site_matches_;
};

/// The size that a waiver's plain ceiling is held against. As with a tail, that is the size with one item.
Bytes size_with_one_item(const model::Allocation& request);

/// "24 bytes", "24 + n * 4 bytes" or "a size known only at run time".
std::string request_text(const model::Allocation& request);

/// " for 'timer'", or nothing for plain bytes.
std::string for_type(const model::Allocation& request);

}  // namespace memcontract::diff
