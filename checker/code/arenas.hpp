// The requests by which a firmware gives apps a heap, as a VM does when it starts. Such a request is supply
// and no cost, so a larger one is no growth.
#pragma once

#include "checker/code/sites.hpp"

namespace memcontract::code {

/// Marks each heap's arena, with the sites that it passes through and those of the callers that give its
/// size. That is the largest request of an `allocated_by` function, or a block that is `passed_to` one whole.
/// The functions' other requests stay costs.
Sites with_arenas_marked(Sites sites, Evaluator& evaluator, const std::vector<contract::HeapPromise>& heaps);

/// Whether a value is the result of a request, or is loaded from where its function stores that.
bool is_block_of(const Symbol& function, support::Index request, support::Index value);

}  // namespace memcontract::code
