// What is done to a program once all its files are linked.
#pragma once

#include "checker/code/program.hpp"

namespace memcontract::code {

/// Each file has its own copy of a header's static function. Of one that no file uses, this leaves a single
/// copy, and of the others those that are used.
void drop_spare_copies(Program& program);

/// Does what a linker's `--wrap=NAME` does. A compile database has no link flags, so a function called
/// `__wrap_NAME` is taken as their sign.
void follow_wrapped_symbols(Program& program);

}  // namespace memcontract::code
