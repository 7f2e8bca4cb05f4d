// Gives blocks the C types that their call sites ask for, since most adapters record only the site.
#pragma once

#include <span>

#include "checker/model/heap_summary.hpp"
#include "checker/model/snapshot.hpp"

namespace memcontract::heap {

/// `sites` are those of the build that made the run. A block keeps the type that it has, and gets none unless
/// every site that can have made it agrees.
model::HeapSummary typed_by_sites(model::HeapSummary summary, std::span<const model::Allocation> sites);

}  // namespace memcontract::heap
