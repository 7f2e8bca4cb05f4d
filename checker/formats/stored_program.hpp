// A program as a code file has it, laid out so that it packs small and so that an edit changes few bytes.
//
// Nothing is counted from the program's start: a symbol, place or size is referred to by a hash of its name,
// a line by its distance from the one before, and an operand by its distance from what is near it. Like
// numbers stand together, in columns.
//
//   1  code::encode() of all but instructions, blocks and private bytes
//   2 to 11  the columns of Column, each of packed sint64
#pragma once

#include "checker/code/program.hpp"
#include "checker/formats/code_file.hpp"

namespace memcontract::formats {

/// Fills in `program` and `engine_data`.
void store_program(code::Program program, CodeSections& sections);

/// Throws code::DamagedCode.
code::Program restore_program(std::string_view program, std::string_view engine_data);

}  // namespace memcontract::formats
