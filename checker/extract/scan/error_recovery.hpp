// Clang goes on after an error by guessing: a typedef that it cannot read becomes `int`, and an enumerator
// the one before plus 1. In a system header nobody sees the error, and the guess changes what sound code
// means. With `typedef decltype(0.0bf16) bfloat16_t`, libstdc++ goes on to say that `int` is floating-point.
// So such guesses are withdrawn, and whatever depends on one gets an error of its own.
#pragma once

#include <clang/Frontend/CompilerInstance.h>

#include "checker/extract/scan/diagnostics.hpp"

namespace memcontract::scan {

/// From now on, each typedef that has an error means a type of its own, with no size.
void isolate_broken_typedefs(clang::CompilerInstance& compiler, const Complaints& complaints);

/// Makes its enumerators unusable if one of them has an error.
void isolate_if_broken(clang::EnumDecl& enumeration, const Complaints& complaints);

}  // namespace memcontract::scan
