// The requests by which a firmware gives apps a heap, as a VM does when it starts. Such a request is supply
// and no cost, so a larger one is no growth.
#pragma once

#include "checker/code/sites.hpp"

namespace memcontract::code {

/// Marks the largest request of each function as its arena, with the sites that it passes through and those
/// of the callers that give its size. The function's other requests stay costs.
Sites with_arenas_marked(Sites sites, const Program& program, const std::vector<std::string>& functions);

}  // namespace memcontract::code
