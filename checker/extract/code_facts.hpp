// What a snapshot says of a build's code: its sites, its APIs and its stacks.
//
// They follow from all files together, so they are cached as one, under a key of all that they depend on. A
// check of an unchanged build then reads no code at all.
#pragma once

#include "checker/extract/certified_types.hpp"
#include "checker/extract/heaps.hpp"

namespace memcontract::extract {

/// Adds them to the snapshot, which has its ABI, and gives it the build's code.
HeapsInCode add_code_facts(const MeasureRequest& request, const std::shared_ptr<const model::Link>& link,
                           SourceBuild& build, CertifiedTypes& types, Cache& cache,
                           model::Snapshot& snapshot);

}  // namespace memcontract::extract
