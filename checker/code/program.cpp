#include "checker/code/program.hpp"

#include <algorithm>

namespace memcontract::code {

Index Symbol::block_of(Index instruction) const {
  const auto after = std::ranges::upper_bound(blocks, instruction, {}, &Block::first);
  return after == blocks.begin() ? 0 : static_cast<Index>(after - blocks.begin() - 1);
}

std::vector<Index> Symbol::successors(Index block) const {
  const Instruction& last = instructions[last_of(block)];
  std::vector<Index> found;
  for (std::size_t position = 0; position < last.operand_count; ++position) {
    if (is_block_operand(last.op, position)) found.push_back(operands(last)[position]);
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

bool Symbol::dominates(Index dominator, Index block) const {
  while (block > dominator) block = blocks[block].dominator;
  return block == dominator;
}

bool Symbol::loop_contains(Index loop, Index block) const {
  Index around = blocks[block].loop;
  while (around != no_index && around != loop) around = loops[around].outer;
  return around == loop;
}

Index Symbol::direct_callee(Index call) const {
  const Instruction& callee = instructions[operands(call).front()];
  return callee.op == Op::address ? static_cast<Index>(callee.value) : no_index;
}

bool is_block_operand(Op op, std::size_t position) {
  if (op == Op::phi) return position % 2 == 0;
  return op == Op::jump || (op == Op::branch && position % 2 == 1);
}

}  // namespace memcontract::code
