// The heaps that the linker placed. One that cannot be found, or that could be either of two, is never given
// a size.
#pragma once

#include <span>
#include <variant>

#include "checker/extract/ram/image.hpp"
#include "checker/model/heaps.hpp"
#include "contract/contract.hpp"

namespace memcontract::extract {

/// The heap, or why it was not found. The entry must be one that `is_in_elf()`.
std::variant<model::Heap, std::string> find_linked_heap(std::span<const Image> images,
                                                        const contract::HeapPromise& promise);

}  // namespace memcontract::extract
