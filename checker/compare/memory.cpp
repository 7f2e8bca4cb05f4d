#include "checker/compare/memory.hpp"

#include <algorithm>

namespace memcontract::compare {

Contents::Contents(Cell whole) {
  whole.length = 4 * reach;
  whole.offset -= reach;
  cells_.emplace(-reach, whole);
}

Cell Contents::at(std::int64_t offset) const {
  const auto& [start, whole] = *std::prev(cells_.upper_bound(offset));
  Cell cell = whole;
  cell.offset += offset - start;
  cell.length -= offset - start;
  return cell;
}

std::vector<Cell> Contents::read(std::int64_t offset, std::int64_t length) const {
  std::vector<Cell> found;
  for (const std::int64_t end = offset + length; offset < end; offset += found.back().length) {
    Cell& cell = found.emplace_back(at(offset));
    cell.length = std::min(cell.length, end - offset);
  }
  return found;
}

void Contents::split(std::int64_t offset) {
  const auto before = std::prev(cells_.upper_bound(offset));
  if (before->first == offset) return;
  cells_.emplace_hint(std::next(before), offset, at(offset));
  before->second.length = offset - before->first;
}

void Contents::write(std::int64_t offset, const Cell& cell) {
  if (cell.length <= 0) return;
  auto first = cells_.find(offset);
  if (first == cells_.end() || first->second.length != cell.length) {
    split(offset);
    split(offset + cell.length);
    first = cells_.find(offset);
    cells_.erase(std::next(first), cells_.find(offset + cell.length));
  }
  first->second = cell;
}

}  // namespace memcontract::compare
