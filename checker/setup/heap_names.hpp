// The names that linker scripts and firmware give their heaps by custom. They stand in where the code that
// uses a heap has no source in the build.
#pragma once

#include <span>

#include "checker/extract/ram/image.hpp"
#include "contract/contract.hpp"

namespace memcontract::setup {

/// What is smaller is more likely a heap's control block, or a pointer to it.
inline constexpr Bytes smallest_heap = 1024;

std::vector<contract::HeapPromise> arrays_named_as_heaps(std::span<const extract::Image> images);
/// Pairs of the linker's symbols, and sections. The likeliest come first.
std::vector<contract::HeapPromise> regions_named_as_heaps(std::span<const extract::Image> images);

/// Whether the C library's heap can grow, by _sbrk() or its like.
bool has_break(const extract::Image& image);

}  // namespace memcontract::setup
