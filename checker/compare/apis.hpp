// Compares each API, and the start-up code, with the release: input by input, on the peak of live bytes.
#pragma once

#include "checker/compare/changes.hpp"
#include "checker/compare/scenarios.hpp"

namespace memcontract::compare {

struct ApiOutcome {
  enum class Kind {
    unchanged,  ///< nothing that it runs has changed, or nothing that it runs touches the heap
    shown,      ///< it changed, and takes no more on any input
    grew,
    open,  ///< neither could be shown
  };

  Entry entry;
  Kind kind = Kind::unchanged;
  std::optional<ApiGrowth> growth;
  /// Of an open one: a run that took more but is no evidence.
  std::optional<Unknown> suspicion;
  std::string gap;  ///< of an open one: why not all inputs were covered
  // Of one that grew: the grown types and the calls that its witness used, and the steps that it was given.
  std::vector<model::TypeRef> grown_types;
  std::set<code::CodeRef> allocating_calls;
  Concern concern = Concern::distant;
};

/// `apis` are the functions that each build offers.
std::vector<ApiOutcome> compare_apis(const Builds& builds, const Both<std::vector<support::Index>>& apis);

/// Finds the APIs that would not have grown but for their grown types and sites, and names those in each
/// one's ApiGrowth. `grown_sites` are the calls of CodeChanges::sites.
void attribute_to_sites(const Builds& builds, const std::vector<Both<code::CodeRef>>& grown_sites,
                        std::vector<ApiOutcome>& outcomes);

/// The functions of this build that an entry starts with.
std::vector<support::Index> functions_of(const Builds& builds, const Entry& entry, Side side);

/// Such as "main()" or "the global constructors".
std::string entry_text(const Builds& builds, const Entry& entry);

}  // namespace memcontract::compare
