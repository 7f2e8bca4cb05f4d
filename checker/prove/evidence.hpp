// An excess in words: the calls and inputs that show it, and the line that is responsible.
#pragma once

#include "checker/prove/changes.hpp"
#include "checker/prove/search.hpp"

namespace memcontract::prove {

/// All but the API's own place and its types.
ApiGrowth describe_excess(const World& world, const Excess& excess);

CodePlace place_of(const Builds& builds, code::CodeRef ref);

}  // namespace memcontract::prove
