#include "checker/code/program.hpp"

#include <algorithm>

namespace memcontract::code {

support::Index Symbol::block_of(support::Index instruction) const {
  const auto after = std::ranges::upper_bound(blocks, instruction, {}, &Block::first);
  return after == blocks.begin() ? 0 : static_cast<support::Index>(after - blocks.begin() - 1);
}

const DataPart* Symbol::private_part_in(std::uint64_t offset, std::uint64_t length) const {
  const auto found = std::ranges::partition_point(
      private_parts, [&](const DataPart& part) { return part.offset + part.length <= offset; });
  return found != private_parts.end() && found->offset < offset + length ? &*found : nullptr;
}

std::vector<support::Index> Symbol::successors(support::Index block) const {
  const Instruction& last = instructions[last_of(block)];
  std::vector<support::Index> found;
  for (std::size_t position = 0; position < last.operand_count; ++position) {
    if (is_block_operand(last.op, position)) found.push_back(operands(last)[position]);
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

bool Symbol::dominates(support::Index dominator, support::Index block) const {
  while (block > dominator) block = blocks[block].dominator;
  return block == dominator;
}

bool Symbol::loop_contains(support::Index loop, support::Index block) const {
  support::Index around = blocks[block].loop;
  while (around != support::no_index && around != loop) around = loops[around].outer;
  return around == loop;
}

support::Index Symbol::direct_callee(support::Index call) const {
  const Instruction& callee = instructions[operands(call).front()];
  return callee.op == Op::address ? static_cast<support::Index>(callee.value) : support::no_index;
}

bool is_block_operand(Op op, std::size_t position) {
  if (op == Op::phi) return position % 2 == 0;
  return op == Op::jump || (op == Op::branch && position % 2 == 1);
}

}  // namespace memcontract::code
