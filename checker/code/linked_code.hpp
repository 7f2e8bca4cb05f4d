// Which of a build's functions and variables are in the program that was linked.
//
// A function that was inlined has no symbol, so all that the code of a linked one names counts as linked too.
// That also makes an ELF file that is a few edits old hide nothing: a new function comes in with its caller.
#pragma once

#include "checker/code/program.hpp"

namespace memcontract::code {

/// By symbol. Without a link, or with one that has none of the program's functions, all are.
std::vector<bool> linked_symbols(const Program& program, const model::Link* link,
                                 const std::vector<support::Index>& apis);

/// The entries, and all that their code names, each once.
std::vector<support::Index> named_from(const Program& program, std::vector<support::Index> entries);

}  // namespace memcontract::code
