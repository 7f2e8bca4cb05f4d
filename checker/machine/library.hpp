// The part of the C library that the host carries out: what is hot, what needs the machine's calls, and what
// must be exact. The rest is C, in contract/runtime, and runs like the firmware's own code.
#pragma once

#include "checker/machine/machine.hpp"

namespace memcontract::machine {

/// Empty if the function's own code is to run, or if there is none for it.
Primitive library_primitive(const code::Symbol& function);

/// Correctly rounded, and so the same on every host. Empty for any other name.
Primitive maths_primitive(std::string_view name);

/// Empty unless it is such a function.
std::vector<Slot> maths_slots(std::string_view name);

/// What a function of the C library is to a traced run.
enum class Service : std::uint8_t {
  none,
  format,  ///< vsnprintf(), which has code; the host carries out all that follow
  copy,
  fill,
  text_length,
  run_later,
  maths,
  read_real,
  write_real,
  set_jump,
  long_jump,
  unwind,
  restore_stack,
};

Service service_of(const code::Symbol& function);

bool returns_twice(const code::Symbol& function);

}  // namespace memcontract::machine
