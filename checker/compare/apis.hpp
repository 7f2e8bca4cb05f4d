// Compares each API, and the start-up code, with the release: input by input, on the peak of live bytes.
#pragma once

#include "checker/compare/changes.hpp"
#include "checker/compare/scenarios.hpp"

namespace memcontract::compare {

struct ApiOutcome {
  /// Whether it grew, and would have without its grown types too.
  [[nodiscard]] bool grew_by_itself() const { return is_more(verdict) && !grew_through_types; }

  Entry entry;
  /// Same if nothing that it runs has changed, or touches the heap. A run that took more but is no evidence
  /// is a doubt.
  Verdict verdict = Same();

  // Of one that grew.
  std::vector<model::TypeRef> grown_types;  ///< that its witness used
  bool grew_through_types = false;
  Bytes own_growth = 0;  ///< without them
  std::set<code::CodeRef> allocating_calls;
  Relevance relevance = Relevance::distant;
};

/// `apis` are the functions that each build offers.
std::vector<ApiOutcome> compare_apis(const Builds& builds, const Both<std::vector<support::Index>>& apis);

/// The APIs that grew, each with the grown types and sites without which it would not have. `grown_sites` are
/// the calls of CodeChanges::sites.
std::vector<ApiGrowth> explain_growth(const Builds& builds,
                                      const std::vector<Both<code::CodeRef>>& grown_sites,
                                      const std::vector<ApiOutcome>& outcomes);

/// The functions of this build that an entry starts with.
std::vector<support::Index> functions_of(const Builds& builds, const Entry& entry, Side side);

}  // namespace memcontract::compare
