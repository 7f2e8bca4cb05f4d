// A platform can name arrays by a pattern, where a macro makes one for each heap, slab or queue. A contract
// never holds such a pattern, only the arrays that it matched.
#pragma once

#include "checker/extract/ram/heap_search.hpp"

namespace memcontract::extract {

/// Replaces each `symbol` that ends in `*` with the arrays that match, named by what the `*` stands for.
std::vector<contract::HeapPromise> with_patterns_matched(const std::vector<contract::HeapPromise>& heaps,
                                                         std::span<const Image> images);

}  // namespace memcontract::extract
