// The order in which a function's calls can run, as a graph without cycles: a loop is passed once, and its
// steps know that they are in it. The graph may allow more than the code does, but never less.
#pragma once

#include "checker/extract/scan/expressions.hpp"

namespace memcontract {

/// Appends the steps and loops of a function body. `calls` is sorted, and pairs a node with its call.
void read_flow(const SyntaxTree& tree, const std::vector<std::pair<Index, Index>>& calls,
               ExpressionReader& expressions, CodeWriter& writer);

}  // namespace memcontract
