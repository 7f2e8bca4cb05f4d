// An excess in words: the calls and inputs that show it, and the line that is responsible.
#pragma once

#include "checker/compare/changes.hpp"
#include "checker/compare/search.hpp"

namespace memcontract::compare {

More describe_excess(const World& world, const Excess& excess);

CodePlace place_of(const Builds& builds, code::CodeRef ref);

}  // namespace memcontract::compare
