// Puts measured heaps into a snapshot. Each entry of `heaps` becomes a heap or a problem, and never neither.
#pragma once

#include <variant>

#include "checker/extract/code_heaps.hpp"
#include "checker/extract/measure.hpp"
#include "checker/extract/ram/image.hpp"

namespace memcontract::extract {

/// `measured` is a heap with its size, or why there is none. A pool's item is looked up in the snapshot.
void add_heap(const contract::HeapPromise& promise, MeasuredHeap measured, const std::string& contract_file,
              model::Snapshot& snapshot);

/// What the code says of each heap, by name. An arena has only its `parts`.
using HeapsInCode = std::map<std::string, MeasuredHeap>;

/// The heap of an entry that needs no run, without its name.
MeasuredHeap find_heap(const contract::HeapPromise& promise, std::span<const Image> images,
                       const HeapsInCode& in_code, const model::Snapshot& snapshot);

/// Adds the heaps that a build shows without being run, and then the static RAM, which leaves them out.
void add_heaps_and_ram(const MeasureRequest& request, const std::vector<Image>& images,
                       const HeapsInCode& in_code, model::Snapshot& snapshot);

}  // namespace memcontract::extract
