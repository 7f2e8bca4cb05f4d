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

/// The bytes from an address up to the top of the stack, where only the stack lies above it.
std::optional<Bytes> stack_above(const Image& image, Bytes end);

/// Whether it is whatever RAM the variables leave, so that each new one takes from it.
bool is_leftover(std::span<const Image> images, const model::Heap& heap);

}  // namespace memcontract::extract
