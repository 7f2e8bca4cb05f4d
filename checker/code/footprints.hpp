// An upper bound on the heap that one call of a function can ask for, for budgets and for `explain`.
//
// Frees are not subtracted, and the costliest path counts. A function is worked out once with its parameters
// open. If its result depends on some of them, it is worked out again for each distinct set of those
// arguments. Functions that can reach each other have no order to follow, so they become one footprint that
// lists each of their sites once.
#pragma once

#include "checker/code/sites.hpp"

namespace memcontract::code {

/// The definitions that each name under `apis` means. Overloads, and the functions of several programs, share
/// one.
std::map<std::string, std::vector<support::Index>> find_apis(const CallGraph& graph,
                                                             const std::vector<std::string>& patterns);

struct Footprints {
  std::vector<model::Api> apis;  ///< by name
  std::vector<model::Footprint> all;
};

Footprints find_footprints(Evaluator& evaluator, const Sites& sites, const std::vector<std::string>& patterns,
                           const contract::HeapModel& heap);

}  // namespace memcontract::code
