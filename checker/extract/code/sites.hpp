// Allocation sites, found by working outwards from the root allocators. A function that passes one of its
// parameters on as a size is a wrapper, and each call of it is a site in turn.
#pragma once

#include "checker/extract/code/allocators.hpp"
#include "checker/extract/code/evaluator.hpp"

namespace memcontract {

/// What one call of a root allocator asks for.
SizeForms requested_size(const Program& program, Evaluator& evaluator, Frame& frame, Index call,
                         const RootAllocator& root);

/// A size in the snapshot's terms; the place is left for the caller to fill.
Allocation describe_size(SizeForm form);

/// What footprints need to know of the sites.
struct Sites {
  std::map<CodeRef, const RootAllocator*> roots;  ///< the calls of root allocators
  std::multimap<CodeRef, std::pair<Allocation, const RootAllocator*>> through_wrappers;
};

/// Adds the program's allocation sites to the snapshot, and any problem in finding them.
Sites find_sites(const Program& program, const RootAllocators& roots, Snapshot& snapshot);

}  // namespace memcontract
