// Compares the allocators themselves. Their code is not followed from a caller, and yet a larger header or a
// canary in it is paid by every block.
#pragma once

#include "checker/compare/findings.hpp"

namespace memcontract::compare {

/// After the findings about sites. Both builds are run with today's link.
void add_allocator_findings(Findings& found, const std::vector<contract::Platform>& platforms,
                            const model::Link* link);

}  // namespace memcontract::compare
