// The part of a function that works out some arguments of one call, as a function of its own.
//
// Start-up code cuts a heap out of a region between calls that load an app, log and start tasks. Those cannot
// be run without a board, and need not be:
//
//     split(&ram, &segment, size);  log("starting");  if (!check_resources()) return;  heap_init(segment);
//     ---------- kept ----------    ---- dropped ---  ----- taken to go on -----       ----- kept -----
#pragma once

#include <variant>

#include "checker/code/call_graph.hpp"

namespace memcontract::code {

/// By a function that is not to be run, what it returns.
using GivenResults = std::map<std::string, std::uint64_t>;

/// The function with all else made constant, and with the call still in its place; or why the arguments
/// depend on more than its own code, such as "the variable x". `wanted` are instructions. A record that a
/// parameter points to may be read, and is for the runner to supply.
std::variant<Symbol, std::string> slice_for(const CallGraph& graph, CodeRef call,
                                            const std::vector<support::Index>& wanted,
                                            const GivenResults& given);

}  // namespace memcontract::code
