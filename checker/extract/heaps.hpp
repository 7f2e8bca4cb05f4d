// Puts measured heaps into a snapshot. Each entry of `heaps` becomes a heap or a problem, and never neither.
#pragma once

#include <variant>

#include "checker/extract/measure.hpp"
#include "checker/extract/ram/image.hpp"

namespace memcontract::extract {

/// `measured` is a heap with its size, or why there is none. A pool's item is looked up in the snapshot.
void add_heap(const contract::HeapPromise& promise, std::variant<model::Heap, std::string> measured,
              const std::string& contract_file, model::Snapshot& snapshot);

/// Adds the heaps that a build shows without being run, and then the static RAM, which leaves them out.
void add_heaps_and_ram(const MeasureRequest& request, const std::vector<Image>& images,
                       model::Snapshot& snapshot);

}  // namespace memcontract::extract
