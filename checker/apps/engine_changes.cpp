#include "checker/apps/engine_changes.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace memcontract::apps {
namespace {

using code::Op;
using support::Digest;
using support::Hasher;
using support::Index;

/// The compiler numbers the variables that it makes, so those go by their bytes.
Digest identity_of(const code::Symbol& symbol) {
  if (symbol.is_literal ||
      (symbol.linkage == code::Linkage::local && symbol.line == 0 && !symbol.is_function()))
    return Hasher().add(symbol.bytes).add(symbol.size).digest();
  return Hasher()
      .add(symbol.link_name)
      .add(symbol.linkage == code::Linkage::local ? symbol.file : "")
      .digest();
}

/// Of one symbol.
class Digests {
 public:
  Digests(const Engine& engine, Index index)
      : program_(engine.image().program), symbol_(engine.symbol(index)) {
    Hasher own =
        Hasher().add(identity_of(symbol_)).add(symbol_.is_defined()).add(engine.image().is_replaced(index));
    if (!engine.image().is_replaced(index)) add_code(own);
    whole = own.digest();
  }

  /// Numbers of instructions and blocks shift with any edit above them, so this holds only what a block does,
  /// and what made its operands.
  [[nodiscard]] Digest of_block(Index block) const {
    Hasher hasher = Hasher().add(identity_of(symbol_));
    for (Index index = symbol_.blocks[block].first; index <= symbol_.last_of(block); ++index) {
      hasher.add(of_instruction_[index]);
      const code::Instruction& x = symbol_.instructions[index];
      for (std::size_t position = 0; position < x.operand_count && x.op != Op::phi; ++position) {
        if (!code::is_block_operand(x.op, position))
          hasher.add(of_instruction_[symbol_.operands(x)[position]]);
      }
    }
    return hasher.digest();
  }

  Digest whole = 0;

 private:
  [[nodiscard]] Digest own_value(const code::Instruction& x) const {
    if (x.op == Op::address) return identity_of(program_.symbols[x.value]);
    if (x.op == Op::type_size) return program_.sizes[x.value].value;
    return x.op == Op::load || x.op == Op::store || x.op == Op::call ? 0 : x.value;
  }

  void add_code(Hasher& own) {
    std::vector<std::uint64_t> numbers;
    const auto bytes_of = [](const std::vector<std::uint64_t>& list) {
      return std::string_view(reinterpret_cast<const char*>(list.data()), list.size() * sizeof list[0]);
    };
    for (const code::Instruction& x : symbol_.instructions) {
      const bool is_number = x.op == Op::type_size || x.op == Op::layout_offset;
      numbers.assign({static_cast<std::uint64_t>(is_number ? Op::constant : x.op) | x.bits << 8 |
                          int{x.is_volatile} << 16,
                      own_value(x)});
      const auto operands = symbol_.operands(x);
      for (std::size_t position = 0; position < operands.size() && x.op != Op::phi; ++position) {
        if (!code::is_block_operand(x.op, position) && operands[position] < symbol_.first_executed())
          numbers.push_back(of_instruction_[operands[position]]);
      }
      of_instruction_.push_back(support::digest_of(bytes_of(numbers)));
    }
    own.add(bytes_of(of_instruction_))
        .add(bytes_of({symbol_.operand_list.begin(), symbol_.operand_list.end()}));
    own.add(symbol_.bytes)
        .add(symbol_.size)
        .add(symbol_.alignment)
        .add(symbol_.omitted)
        .add(symbol_.assembly);
    for (const code::ComputedValue& part : symbol_.computed) own.add(part.offset).add(part.instruction);
    for (const code::Parameter& parameter : symbol_.parameters) own.add(parameter.copied_bytes);
  }

  const code::Program& program_;
  const code::Symbol& symbol_;
  std::vector<Digest> of_instruction_;
};

/// By symbol, the changed variable that it is or that its value leads to; itself if it leads to several;
/// otherwise no_index.
std::vector<Index> find_changed_data(const Engine& engine, const std::vector<bool>& is_changed) {
  std::vector<Index> origins(is_changed.size(), support::no_index);
  std::multimap<Index, Index> users;
  std::vector<Index> pending;
  for (const Index index : engine.image().reached()) {
    if (engine.symbol(index).is_function()) continue;
    if (is_changed[index]) pending.push_back(origins[index] = index);
    for (const code::Instruction& x : engine.symbol(index).instructions) {
      if (x.op == Op::address) users.emplace(x.value, index);
    }
  }
  for (std::size_t next = 0; next < pending.size(); ++next) {
    for (auto [user, end] = users.equal_range(pending[next]); user != end; ++user) {
      Index& origin = origins[user->second];
      if (origin == support::no_index) pending.push_back(user->second);
      const bool leads_to_several = origin != support::no_index && origin != origins[pending[next]];
      origin = leads_to_several ? user->second : origins[pending[next]];
    }
  }
  return origins;
}

/// By block, a changed variable that it uses; otherwise no_index.
std::vector<Index> changed_data_in(const code::Symbol& function, const std::vector<Index>& origins) {
  std::vector<Index> in_value(function.first_executed(), support::no_index);
  std::vector<Index> in_block(function.blocks.size(), support::no_index);
  for (Index index = 0; index < function.instructions.size(); ++index) {
    const code::Instruction& x = function.instructions[index];
    Index found = x.op == Op::address ? origins[x.value] : support::no_index;
    for (std::size_t position = 0; position < x.operand_count; ++position) {
      const Index operand = function.operands(x)[position];
      if (!code::is_block_operand(x.op, position) && operand < in_value.size())
        found = std::min(found, in_value[operand]);
    }
    Index& own = index < in_value.size() ? in_value[index] : in_block[function.block_of(index)];
    own = std::min(own, found);
  }
  return in_block;
}

/// Where a function has more blocks of a kind than it had, any of them may be the new one. Bare jumps are all
/// alike.
std::vector<bool> find_new_blocks(const Engine& engine, Index index,
                                  const std::unordered_map<Digest, int>& old_blocks) {
  const code::Symbol& function = engine.symbol(index);
  const Digests digests(engine, index);
  std::unordered_map<Digest, int> counts;
  std::vector<Digest> kinds(function.blocks.size());
  for (Index block = 0; block < kinds.size(); ++block) ++counts[kinds[block] = digests.of_block(block)];
  std::vector<bool> is_new(kinds.size());
  for (Index block = 0; block < kinds.size(); ++block) {
    const auto old = old_blocks.find(kinds[block]);
    const bool only_jumps = function.blocks[block].first == function.last_of(block);
    is_new[block] = old == old_blocks.end() || (counts[kinds[block]] > old->second && !only_jumps);
  }
  return is_new;
}

/// What a function does, whatever its constants.
Digest outline_of(const code::Symbol& function) {
  std::string ops;
  for (Index index = function.first_executed(); index < function.instructions.size(); ++index)
    ops += static_cast<char>(function.instructions[index].op);
  return Hasher().add(identity_of(function)).add(ops).digest();
}

void mark_renumbered(const Engine& then, const Engine& now, std::vector<ChangedBlock>& changes) {
  constexpr std::size_t many = 8;
  std::unordered_set<Digest> outlines;
  for (const Index index : then.image().reached()) outlines.insert(outline_of(then.symbol(index)));
  std::set<Index> functions;
  for (const ChangedBlock& change : changes) {
    if (!change.place.is_variable) functions.insert(change.block.function);
  }
  std::erase_if(functions, [&](Index index) { return !outlines.contains(outline_of(now.symbol(index))); });
  for (ChangedBlock& change : changes)
    change.is_renumbered =
        functions.size() >= many && !change.place.is_variable && functions.contains(change.block.function);
}

/// That of its first call, which says more than that of a value on its way there.
int line_of(const code::Symbol& function, Index block) {
  Index index = function.blocks[block].first;
  while (index < function.last_of(block) && function.instructions[index].op != Op::call) ++index;
  return static_cast<int>(function.instructions[index].line);
}

}  // namespace

std::vector<ChangedBlock> changed_blocks(const Engine& then, const Engine& now) {
  std::unordered_set<Digest> known;
  std::unordered_map<Digest, int> old_blocks;
  for (const Index index : then.image().reached()) {
    const Digests digests(then, index);
    known.insert(digests.whole);
    if (then.image().is_replaced(index)) continue;
    for (Index block = 0; block < then.symbol(index).blocks.size(); ++block)
      ++old_blocks[digests.of_block(block)];
  }
  std::vector<bool> is_changed(now.image().program.symbols.size());
  for (const Index index : now.image().reached())
    is_changed[index] = !known.contains(Digests(now, index).whole);
  std::vector<Index> origins = find_changed_data(now, is_changed);
  // A function that does not run is never reached itself, so its callers stand for it.
  for (const Index index : now.image().reached()) {
    const bool runs = now.symbol(index).is_read() && !now.image().is_replaced(index);
    if (is_changed[index] && now.symbol(index).is_function() && !runs) origins[index] = index;
  }
  std::vector<ChangedBlock> changes;
  for (const Index index : now.image().reached()) {
    const code::Symbol& function = now.symbol(index);
    if (!function.is_read() || now.image().is_replaced(index)) continue;
    const std::vector<bool> is_new_block = is_changed[index] ? find_new_blocks(now, index, old_blocks)
                                                             : std::vector<bool>(function.blocks.size());
    const std::vector<Index> data = changed_data_in(function, origins);
    const std::size_t first = changes.size();
    for (Index block = 0; block < function.blocks.size(); ++block) {
      const bool is_new = is_new_block[block];
      if (!is_new && data[block] == support::no_index) continue;
      const code::Symbol* variable =
          is_new || now.symbol(data[block]).line == 0 ? nullptr : &now.symbol(data[block]);
      changes.push_back({{index, block}, {function.name, function.file, line_of(function, block)}});
      if (variable != nullptr)
        changes.back().place = {variable->name, variable->file, static_cast<int>(variable->line), "", true};
    }
    if (!is_changed[index] || (changes.size() > first && changes[first].block.block == 0)) continue;
    changes.push_back({{index, 0},
                       {function.name, function.file, static_cast<int>(function.line)},
                       changes.size() > first});
  }
  mark_renumbered(then, now, changes);
  std::ranges::sort(changes, {}, &ChangedBlock::block);
  return changes;
}

Digest digest_of(const Engine& engine, Lines lines) {
  Hasher hasher;
  for (const Index index : engine.image().reached()) {
    hasher.add(Digests(engine, index).whole);
    if (lines == Lines::ignored) continue;
    std::string numbers = engine.symbol(index).file;
    for (const code::Instruction& x : engine.symbol(index).instructions)
      numbers.append(reinterpret_cast<const char*>(&x.line), sizeof x.line);
    hasher.add(numbers);
  }
  return hasher.digest();
}

}  // namespace memcontract::apps
