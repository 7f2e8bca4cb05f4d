// A call through a pointer of another type than the function's. C leaves that undefined, but engines do it:
// Espruino calls every binding as a function of words, and puts a `double` in two of them. The machine passes
// values, and no registers, so for such a call it lays the arguments out as the processor would, and reads
// the parameters from that.
#pragma once

#include <span>
#include <vector>

#include "checker/code/program.hpp"
#include "checker/machine/memory.hpp"

namespace memcontract::machine {

/// How one scalar is passed.
struct Slot {
  int bits = 0;
  bool is_real = false;
};

/// Empty if each parameter is just one word.
std::vector<Slot> slots_of(const code::Symbol& function, int pointer_bits);

/// Turns the arguments of a call, in `values`, into what a function with these parameters receives. Gives
/// their count.
std::size_t repack(const code::Program& program, const code::Symbol& caller, support::Index call,
                   const std::vector<Slot>& parameters, std::span<Word> values);

}  // namespace memcontract::machine
