#pragma once

#include "checker/extract/scan/expressions.hpp"

namespace memcontract {

/// The start, end and step of a loop's counter. A loop of any other shape gets the default, an unknown count.
Loop count_loop(const SyntaxTree& tree, Index node, ExpressionReader& expressions, CodeWriter& writer);

}  // namespace memcontract
