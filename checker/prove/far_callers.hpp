// Sizes that reach an allocator through more wrappers than sites are made for. The limit keeps the number of
// sites down, and must not hide that a caller beyond it passes another size.
#pragma once

#include "checker/prove/common_terms.hpp"

namespace memcontract::prove {

/// This build's calls beyond the limit that pass a size which may be larger than the release's.
std::vector<code::CodeRef> changed_far_calls(const Builds& builds, CommonTerms& common);

}  // namespace memcontract::prove
