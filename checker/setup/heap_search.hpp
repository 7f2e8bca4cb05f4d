// Finds what a firmware gives its apps, from the surest evidence down: what its platforms are known to be
// given, what its allocators hand out when they are run, and only then the custom of names. What it finds is
// a proposal for a contract, and no two proposals share a byte unless they are for different kinds of app.
#pragma once

#include <span>

#include "checker/code/allocator_routes.hpp"
#include "checker/extract/ram/image.hpp"

namespace memcontract::setup {

struct FoundHeap {
  contract::HeapPromise promise;
  model::Heap heap;          ///< an arena's is left for the contract to measure
  bool is_leftover = false;  ///< it is whatever RAM the variables leave, so each new one takes from it
  std::string doubt;         ///< why it is only suggested

  [[nodiscard]] bool is_held() const { return doubt.empty(); }
};

/// A build's code with its link.
struct LinkedCode {
  code::Analysis& analysis;
  const std::vector<bool>& linked;
  const code::AllocatorRoutes& routes;
  const model::Link* link;
};

/// `code` is null for ELF files alone.
std::vector<FoundHeap> search_heaps(const model::Snapshot& snapshot, std::span<const extract::Image> images,
                                    const std::vector<contract::Platform>& platforms, const LinkedCode* code);

}  // namespace memcontract::setup
