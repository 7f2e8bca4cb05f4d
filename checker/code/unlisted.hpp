// Calls that look like allocations, though their function is no known allocator: they are given a type's
// size, and give back memory. This is a guess, so it never fails a check. It keeps one from passing when such
// a type grows, and tells people what to list.
#pragma once

#include "checker/code/sites.hpp"

namespace memcontract::code {

/// An allocator has to remember what it gave out, so a function that only works out an address has none.
bool has_allocator_body(const Symbol& function);

bool gives_used_pointer(const Program& program, CodeRef call);

/// Sorted by type.
std::vector<model::UnlistedAllocation> find_unlisted_allocations(Evaluator& evaluator, const Sites& sites);

/// A function's name in lower case, less the word "allocated": `getAllocatedSpace` only tells of blocks.
std::string name_as_action(const std::string& name);

}  // namespace memcontract::code
