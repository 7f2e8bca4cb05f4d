#include "checker/check/cells.hpp"

#include "contract/platform.hpp"

namespace memcontract::check {

Cells pool_cells(const Contract& contract, const Snapshot& snapshot) {
  Cells cells;
  for (const contract::Allocator& allocator : contract::known_allocators(contract)) {
    if (allocator.cell != 0) cells[allocator.name] = {allocator.cell, "its `cell` says"};
  }
  for (const model::AllocatorInUse& allocator : snapshot.provenance.allocators) {
    const auto stated = cells.find(allocator.name);
    if (allocator.cell != 0 && (stated == cells.end() || allocator.cell < stated->second.size))
      cells[allocator.name] = {allocator.cell, "a run of its code shows"};
  }
  return cells;
}

}  // namespace memcontract::check
