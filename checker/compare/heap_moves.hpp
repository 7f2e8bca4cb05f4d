// Requests that go to another heap than in the release, or ask for scarcer memory. A move is sure only where
// both heaps are known and neither allocator is built on the other.
#pragma once

#include "checker/compare/site_pairs.hpp"

namespace memcontract::compare {

/// One for each line that decides it, however many callers it has.
std::vector<HeapMove> find_heap_moves(const Builds& builds, const SitePairs& pairs, CommonTerms& common);

}  // namespace memcontract::compare
