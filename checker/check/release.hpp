#pragma once

#include <map>
#include <vector>

#include "checker/check/baseline.hpp"
#include "checker/check/build.hpp"
#include "checker/check/ledger.hpp"
#include "checker/diff/comparison.hpp"
#include "checker/prove/changes.hpp"

namespace memcontract::check {

/// One supported release beside today's build.
struct Release {
  Release(const Baseline& baseline, const Build& current);

  /// The sites of a type of the release that apps paid for. Today's word on an allocator's tier holds.
  [[nodiscard]] std::vector<const model::Allocation*> paid_sites_then(const model::Type& type) const;

  /// A finding about a pair, with its subject, place, release and sizes.
  [[nodiscard]] Finding finding(const char* rule, const diff::TypePair& pair) const;

  /// What a `type-grew` waiver must say for the pair.
  [[nodiscard]] Claim growth_claim(const diff::TypePair& pair) const;

  /// The largest size that `type-grew` waivers allow a type, its own or those of the types it holds.
  struct Allowance {
    Bytes size = 0;
    std::vector<const contract::Waiver*> waivers;  ///< empty: its growth is not waived
  };
  [[nodiscard]] const Allowance& allowance(const diff::TypePair& pair, const Ledger& ledger) const;

  /// Whether a group counts the type among the release's, today's, or both.
  [[nodiscard]] bool is_reworked(const model::Type* was, const model::Type* today) const;

  const std::string& name;
  const std::vector<Limit>& limits;
  Build then;
  const Build& now;
  diff::Comparison types;
  std::vector<const contract::Rework*> reworks;  ///< the groups that this release is older than
  std::optional<prove::CodeChanges> code;        ///< unset if either side has no code

 private:
  mutable std::map<diff::TypePair, Allowance> allowances_;
};

}  // namespace memcontract::check
