// The heap model that each allocator in use is shown to follow. Rounding hides growth, so a model needs
// evidence: a run of the allocator's own code, or the symbols of one whose source was read.
#pragma once

#include "checker/code/allocator_routes.hpp"

namespace memcontract::extract {

/// `platforms` are the contract's. A shipped one that it does not list counts if its symbols are there.
std::vector<model::AllocatorInUse> find_allocators_in_use(const code::Analysis& analysis,
                                                          const code::AllocatorRoutes& routes,
                                                          std::vector<contract::Platform> platforms,
                                                          const contract::HeapModel& of_target,
                                                          const model::Link* link);

/// Whether the link has a symbol, or linked code defines or uses it.
contract::HasSymbol symbol_test(const code::Program& program, const model::Link* link);

}  // namespace memcontract::extract
