// The path through a function whose blocks cost most, given what each costs over all of its iterations.
#pragma once

#include "checker/code/program.hpp"

namespace memcontract::code {

/// Whether a jump leads back to a block that is not the head of a loop around it.
bool has_irregular_loop(const Symbol& function);

/// The blocks that count. `edges` holds the successors that each block can really have.
/// A loop counts its own costliest path in full, wherever it is left.
std::vector<support::Index> costliest_blocks(const Symbol& function,
                                             const std::vector<std::vector<support::Index>>& edges,
                                             const std::vector<Bytes>& costs);

}  // namespace memcontract::code
