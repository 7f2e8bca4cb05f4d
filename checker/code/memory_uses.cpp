#include "checker/code/memory_uses.hpp"

#include <unordered_map>

#include "checker/support/sorting.hpp"

namespace memcontract::code {

BasedAddress based_address(const Symbol& symbol, support::Index address) {
  BasedAddress found{.base = address, .offset = 0};
  while (symbol.instructions[found.base].op == Op::add) {
    const Instruction& distance = symbol.instructions[symbol.operands(found.base)[1]];
    found.offset = found.offset && (distance.op == Op::constant || distance.op == Op::layout_offset)
                       ? std::optional(*found.offset + distance.value)
                       : std::nullopt;
    found.base = symbol.operands(found.base)[0];
  }
  return found;
}

MemoryUses::MemoryUses(const Program& program)
    : program_(program),
      stored_(program.places.size()),
      escapes_(program.symbols.size()),
      users_(escapes_.size()) {
  std::unordered_map<std::string_view, support::Index> by_name;
  for (const Place& place : program.places)
    groups_.push_back(by_name.try_emplace(place.name, groups_.size()).first->second);
  for (support::Index index = 0; index < program.symbols.size(); ++index) add_uses(index);
}

void MemoryUses::add_uses(support::Index index) {
  const Symbol& symbol = program_.symbols[index];
  std::vector<support::Index> pointed_at(symbol.instructions.size(), support::no_index);
  std::vector<support::Index> named;
  for (support::Index at = 0; at < symbol.instructions.size(); ++at) {
    const Instruction& x = symbol.instructions[at];
    const auto operands = symbol.operands(x);
    if (x.op == Op::address) named.push_back(pointed_at[at] = x.value);
    if (x.op == Op::add) pointed_at[at] = pointed_at[operands[0]];
    if (x.op == Op::store && x.value != 0) stored_[groups_[x.value]].push_back({index, at});
    if (x.op == Op::load || x.op == Op::equal || x.op == Op::less) continue;
    for (std::size_t position = x.op == Op::call || x.op == Op::add ? 1 : 0; position < operands.size();
         ++position) {
      if (is_block_operand(x.op, position)) continue;
      // What a loop carries round comes later, and is computed from something that has escaped here.
      if (const support::Index used = pointed_at[operands[position]]; used != support::no_index)
        escapes_[used] = true;
    }
  }
  support::sort_distinct(named);
  for (const support::Index other : named) ++users_[other];
  for (const ComputedValue& part : symbol.computed) {
    if (pointed_at[part.instruction] != support::no_index) escapes_[pointed_at[part.instruction]] = true;
    if (part.place != 0) stored_[groups_[part.place]].push_back({index, part.instruction});
  }
}

bool MemoryUses::is_set_outside(support::Index variable) const {
  const Symbol& symbol = program_.symbols[variable];
  const bool is_zero = symbol.bytes.empty() && symbol.computed.empty() && symbol.omitted == 0;
  return !symbol.is_defined() ||
         (symbol.linkage != Linkage::local && is_zero && !symbol.is_constant && !escapes_[variable]);
}

bool MemoryUses::is_fixed(support::Index variable) const {
  const Symbol& symbol = program_.symbols[variable];
  return !symbol.is_function() && !is_set_outside(variable) && (symbol.is_constant || !escapes_[variable]);
}

}  // namespace memcontract::code
