// What a block costs on an allocator whose source is in the build: the distance between blocks of one size
// that a fresh heap hands out in a row. That counts headers, rounding and canaries, however they are written.
#pragma once

#include "checker/code/allocator_routes.hpp"

namespace memcontract::machine {

/// By request, what a block takes from the heap.
using BlockCosts = std::map<Bytes, Bytes>;

struct AllocatorRun {
  support::Index function = 0;    ///< that took the blocks
  std::vector<BlockCosts> costs;  ///< on a small heap, and on a large one if a platform's trial sets the size
};

struct AllocatorRuns {
  std::map<std::string, AllocatorRun> of_allocators;  ///< those that need no start, by name
  std::map<std::string, AllocatorRun> of_platforms;   ///< by their `trial`
};

/// Of those in use. One that cannot be run, or whose blocks lie at no even distance, is left out.
AllocatorRuns run_allocators(const code::Analysis& analysis, const code::AllocatorRoutes& routes,
                             const std::vector<contract::Platform>& platforms, const model::Link* link);

}  // namespace memcontract::machine
