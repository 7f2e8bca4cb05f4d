// What a request that one build made would be in another.
#pragma once

#include <map>

#include "checker/diff/comparison.hpp"
#include "checker/model/heap_summary.hpp"

namespace memcontract {

struct Resized {
  Bytes size = 0;
  bool attributed = false;  ///< its type or site is known; if not, the size is as it was
  std::string subject;      ///< the type, or else the function
  std::string cause;        ///< of a change: the fields that grew, or the site's new size
};

class Resizer {
 public:
  explicit Resizer(const Comparison& builds);

  /// `origin` has a type, a call site, or neither.
  [[nodiscard]] Resized resize(const BlockGroup& origin, Bytes size) const;

 private:
  using SiteIndex = std::multimap<std::string_view, const Allocation*>;

  [[nodiscard]] const TypePair* pair_of(const Type* was) const;
  [[nodiscard]] const Allocation* same_site_now(const Allocation& was) const;
  [[nodiscard]] std::string cause_of(const TypePair& pair) const;
  [[nodiscard]] std::optional<Resized> by_site(const Allocation& site, Bytes size) const;
  [[nodiscard]] std::optional<Resized> by_type(std::string_view label, Bytes size) const;

  const Comparison& builds_;
  SiteIndex sites_was_;  ///< by function
  SiteIndex sites_now_;
  std::multimap<std::string_view, const Type*> types_was_;  ///< by tag and typedef
};

}  // namespace memcontract
