// Finds the heaps of a linked program by the names that platforms and linker scripts give them. What it finds
// is a proposal for a contract, and no two proposals share a byte.
#pragma once

#include <span>

#include "checker/extract/ram/image.hpp"
#include "checker/model/heaps.hpp"
#include "contract/contract.hpp"

namespace memcontract::extract {

struct FoundHeap {
  contract::HeapPromise promise;
  model::Heap heap;
  bool is_leftover = false;  ///< it is whatever RAM the variables leave, so each new one takes from it
};

/// `known` are the entries of platforms, which are tried first.
std::vector<FoundHeap> search_heaps(std::span<const Image> images,
                                    std::span<const contract::HeapPromise> known);

}  // namespace memcontract::extract
