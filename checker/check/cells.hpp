// The pools of a build: allocators whose blocks hold a fixed number of bytes, whatever is asked.
#pragma once

#include "checker/check/build.hpp"

namespace memcontract::check {

struct Cell {
  Bytes size = 0;
  std::string evidence;  ///< follows "as"
};

using Cells = std::map<std::string, Cell>;

/// By allocator.
Cells pool_cells(const Contract& contract, const Snapshot& snapshot);

}  // namespace memcontract::check
