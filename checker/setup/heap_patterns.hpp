// A platform can name arrays by a pattern, where a macro makes one for each heap, slab or queue. A contract
// never holds such a pattern, only the arrays that it matched.
#pragma once

#include <span>

#include "checker/extract/ram/image.hpp"
#include "contract/contract.hpp"

namespace memcontract::setup {

/// Replaces each `symbol` that has a `*` with the arrays that match, named by what the `*` stands for. An
/// `item` of `*` becomes that name in lower case.
std::vector<contract::HeapPromise> with_patterns_matched(const std::vector<contract::HeapPromise>& heaps,
                                                         std::span<const extract::Image> images);

}  // namespace memcontract::setup
