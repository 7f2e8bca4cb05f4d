// Sizes that sites do not follow to the allocator: through more wrappers than sites are made for, or into a
// library's container, which chooses its own capacity. Neither must hide that a caller passes a larger size.
#pragma once

#include "checker/compare/common_terms.hpp"

namespace memcontract::compare {

/// This build's calls that pass such a size, if it may be larger than the release's.
std::vector<code::CodeRef> changed_far_calls(const Builds& builds, CommonTerms& common);

}  // namespace memcontract::compare
