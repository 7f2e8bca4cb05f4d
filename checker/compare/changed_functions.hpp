// The verdict on each function that changed. Each is first compared alone. A cost that a caller makes up for,
// as when a free moves there, is then cleared, and a result that changed is followed into the callers that
// it steers.
#pragma once

#include "checker/compare/function_pairs.hpp"

namespace memcontract::compare {

/// By this build's function.
using FunctionVerdicts = std::map<support::Index, FunctionVerdict>;

/// `apis` are this build's, and `is_wanted` says which of its functions to compare.
FunctionVerdicts compare_changed_functions(const Builds& builds, FunctionPairs& pairs,
                                           const std::vector<support::Index>& apis,
                                           const std::function<bool(support::Index)>& is_wanted);

}  // namespace memcontract::compare
