// Which allocation site of this build is which of the release, and how their sizes compare.
//
// Sites are matched by function and size, never by line. Sizes are compared as if no type had grown, since a
// type is a finding of its own.
#pragma once

#include "checker/prove/size_comparison.hpp"

namespace memcontract::prove {

/// What became of one of this build's sites.
struct SitePair {
  support::Index then = support::no_index;  ///< no_index: it is new
  bool is_same = false;                     ///< its size is the release's, term for term
  /// For a wrapper's site: only its callers decide whether it matters.
  bool is_passed_on = false;
  SizeVerdict verdict;
};

/// By index of this build's sites. Those in libraries and those of internal allocators are left out.
std::map<support::Index, SitePair> pair_sites(const Builds& builds,
                                              const Both<std::vector<support::Index>>& apis,
                                              CommonTerms& common, SizeComparison& sizes);

}  // namespace memcontract::prove
