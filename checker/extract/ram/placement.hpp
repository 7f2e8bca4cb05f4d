// Which sections of a program take RAM.
//
// An ELF file does not say which addresses are RAM, and a section's flags mislead both ways: code is run from
// RAM, and one pointer table makes all the constants in flash "writable". So sections are judged by the
// unbroken row that they lie in. Where nothing shows what a row is, its writable sections count.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "checker/extract/ram/image.hpp"
#include "contract/contract.hpp"

namespace memcontract::extract {

enum class Placement {
  flash,
  ram,
  mirror,  ///< it only keeps clear the second address of RAM that holds code
};

/// One for each of the image's sections. `declared` is the contract's `ram`.
std::vector<Placement> placements_of(const Image& image, std::span<const contract::RamRange> declared);

/// What the processor's manual calls the RAM that holds the section, or nothing.
std::string_view known_ram_name(const Image& image, const ImageSection& section);

}  // namespace memcontract::extract
