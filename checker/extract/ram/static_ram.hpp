// The RAM that a program takes before it runs: whatever lies there, constants and code included, except for
// the heaps.
#pragma once

#include <span>

#include "checker/extract/ram/image.hpp"
#include "checker/model/snapshot.hpp"
#include "contract/contract.hpp"

namespace memcontract::extract {

/// The sum over the images. `declared` is the contract's `ram`.
model::StaticRam static_ram_of(std::span<const Image> images, std::span<const model::Heap> heaps,
                               std::span<const contract::RamRange> declared);

}  // namespace memcontract::extract
