// Finds the allocators that take a size and yet hand out cells of their own size, by running them. Only one
// that does nothing with its size but compare it can be such a pool.
#pragma once

#include "checker/code/allocator_routes.hpp"

namespace memcontract::machine {

/// The most that one of its blocks holds; 0 unless a run shows that larger ones overlap or are refused.
Bytes pool_cell_of(const code::RootAllocator& root, const code::Program& program,
                   const code::AllocatorRoutes& routes, const std::vector<contract::Platform>& platforms,
                   const model::Link* link);

}  // namespace memcontract::machine
