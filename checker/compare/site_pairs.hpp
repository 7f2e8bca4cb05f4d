// Gives the sites of two programs to the matcher of sites, and says how the sizes of each pair compare. Sizes
// are compared as if no type had grown, since a type is a finding of its own.
#pragma once

#include <set>

#include "checker/compare/size_comparison.hpp"

namespace memcontract::compare {

/// What became of one of this build's sites.
struct SitePair {
  support::Index then = support::no_index;  ///< no_index: it is new
  /// For a wrapper's site: only its callers decide whether it matters.
  bool is_passed_on = false;
  Verdict verdict = More();  ///< a new request is more than none
};

/// Sites are known by their indices. Those in libraries, those of internal allocators and arenas are left
/// out.
struct SitePairs {
  std::map<support::Index, SitePair> of_now;
  std::set<support::Index> gone;
};

SitePairs pair_sites(const Builds& builds, const Both<std::vector<support::Index>>& apis, CommonTerms& common,
                     SizeComparison& sizes);

}  // namespace memcontract::compare
