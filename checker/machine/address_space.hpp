// Where a traced run puts things, as the firmware's pointers see it:
//
//     first ... <- stack | variables and functions -> ... | blocks -> ... end
//                    symbols                            heap
//
// On 32 bits and more these are the machine's own addresses. A 16-bit pointer is an offset into one bank of
// the machine's memory. What has no address of its own, such as an app's memory, is kept above `end`.
#pragma once

#include "checker/machine/memory.hpp"

namespace memcontract::machine {

struct AddressSpace {
  /// Between two stack slots, so that a pointer to the end of one is not taken for the next.
  static constexpr Address stack_gap = 16;
  static constexpr Address first_spare = heap_start + limits::heap_bytes - limits::spare_bytes;

  Word first = 0;
  Word symbols = 0;
  Word heap = 0;
  Word end = 0;
  Word gap = 0;   ///< around a variable or a block, for headers and for types that are given a smaller size
  Word bank = 0;  ///< what turns a pointer into an address of the machine

  static constexpr AddressSpace of(int pointer_bits) {
    if (pointer_bits == 16)
      return {.first = 0x4000,
              .symbols = 0x6000,
              .heap = 0xa000,
              .end = 0xff00,
              .gap = 8,
              .bank = heap_start - 0xa000};
    constexpr Word symbols = heap_start - limits::variable_bytes;
    return {.first = symbols - limits::stack_bytes,
            .symbols = symbols,
            .heap = heap_start,
            .end = first_spare,
            .gap = 4096};
  }

  [[nodiscard]] bool holds(Word pointer) const { return pointer >= first && pointer < end; }
  /// Such an address is the same in two builds, which those of slots and blocks are not.
  [[nodiscard]] bool is_of_symbol(Word pointer) const { return pointer >= symbols && pointer < heap; }
};

}  // namespace memcontract::machine
