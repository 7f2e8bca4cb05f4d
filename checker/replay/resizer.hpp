// What a request that one build made would be in another.
#pragma once

#include <map>

#include "checker/diff/comparison.hpp"
#include "checker/model/heap_summary.hpp"

namespace memcontract::replay {

struct Resized {
  Bytes size = 0;
  bool attributed = false;  ///< its type or site is known; if not, the size is as it was
  std::string subject;      ///< the type, or else the function
  std::string cause;        ///< of a change: the fields that grew, or the site's new size
};

class Resizer {
 public:
  explicit Resizer(const diff::Comparison& builds);

  /// `origin` has a type, a call site, or neither.
  [[nodiscard]] Resized resize(const model::BlockGroup& origin, Bytes size) const;

 private:
  using SiteIndex = std::multimap<std::string_view, const model::Allocation*>;

  [[nodiscard]] const diff::TypePair* pair_of(const model::Type* was) const;
  [[nodiscard]] const model::Allocation* same_site_now(const model::Allocation& was) const;
  [[nodiscard]] std::string cause_of(const diff::TypePair& pair) const;
  [[nodiscard]] std::optional<Resized> by_site(const model::Allocation& site, Bytes size) const;
  [[nodiscard]] std::optional<Resized> by_type(std::string_view label, Bytes size) const;
  [[nodiscard]] std::optional<Resized> by_engine_label(const std::string& label, Bytes size) const;

  const diff::Comparison& builds_;
  SiteIndex sites_was_;                               ///< by function
  std::vector<const model::Allocation*> successors_;  ///< of each of those, by its position; may be null
  std::multimap<std::string_view, const model::Type*> types_was_;  ///< by tag and typedef
};

}  // namespace memcontract::replay
