#include "checker/machine/trial.hpp"

#include "checker/code/linked_code.hpp"
#include "checker/support/units.hpp"

namespace memcontract::machine {
namespace {

/// A symbol below this is a size, such as CubeMX's _Min_Stack_Size.
constexpr Bytes lowest_ram = 1 << 16;

/// What the entries reach, with each symbol that only the linker defines as a number.
code::Program reached_part(const code::Program& program, const std::vector<support::Index>& entries,
                           const model::Link* link, const std::map<support::Index, code::Symbol>& replaced,
                           std::set<Address>& board_addresses) {
  code::Program part = {.pointer_bits = program.pointer_bits,
                        .target = program.target,
                        .places = program.places,
                        .sizes = program.sizes};
  part.symbols.resize(program.symbols.size());
  for (const support::Index index : code::named_from(program, entries)) {
    const auto other = replaced.find(index);
    code::Symbol& symbol = part.symbols[index] =
        other != replaced.end() ? other->second : program.symbols[index];
    for (code::Instruction& x : symbol.instructions) {
      if (x.op != code::Op::address || link == nullptr) continue;
      const code::Symbol& named = program.symbols[x.value];
      const model::Link::Symbol* placed =
          named.is_defined() || named.is_function() ? nullptr : link->find(named.link_name);
      if (placed == nullptr) continue;
      x.op = code::Op::constant;
      x.value = placed->address;
      if (placed->address >= lowest_ram) board_addresses.insert(static_cast<Address>(placed->address));
    }
  }
  return part;
}

}  // namespace

Trial::Trial(const code::Program& program, const std::vector<support::Index>& entries,
             const model::Link* link, StandIns stand_ins)
    : link_(link),
      stand_ins_(std::move(stand_ins)),
      image_(reached_part(program, entries, link, stand_ins_.code, board_addresses_), entries,
             [this](const code::Symbol& function) { return stand_in_for(function) != nullptr; }),
      machine_(image_, [this](const code::Symbol& function) { return stand_in_for(function); }) {
  for (const Address address : board_addresses_) machine_.memory.add_board_ram(address);
  machine_.save(initial_);
}

Primitive Trial::stand_in_for(const code::Symbol& function) {
  if (const auto found = stand_ins_.results.find(function.name); found != stand_ins_.results.end())
    return [result = found->second](Machine&, Arguments) { return result; };
  if (stand_ins_.watched.empty() || function.name != stand_ins_.watched) return {};
  return [this](Machine&, Arguments arguments) -> Word {
    watched_arguments_.emplace(arguments.begin(), arguments.end());
    throw Stop("comes to the watched function");
  };
}

std::optional<Word> Trial::call(support::Index function, const std::vector<Word>& arguments) {
  watched_arguments_.reset();
  try {
    return machine_.call(function, arguments, limits::steps_of_trial);
  } catch (const Stop& stop) {
    stop_ = stop.what();
    return std::nullopt;
  }
}

Word Trial::object(Word bytes) {
  constexpr Bytes alignment = 256;
  return machine_.memory.extend_heap(support::round_up(static_cast<Bytes>(bytes), alignment));
}

std::optional<Bytes> Trial::address_on_device(Word address) const {
  if (link_ == nullptr) return std::nullopt;
  if (address < machine_.memory.low() || address >= machine_.memory.high())
    return static_cast<Bytes>(address);
  for (const support::Index index : image_.reached()) {
    const code::Symbol& variable = image_.program.symbols[index];
    const Word offset = address - image_.address_of(index);
    const model::Link::Symbol* placed = offset < variable.size ? link_->find(variable.link_name) : nullptr;
    if (placed != nullptr && placed->size == variable.size)
      return placed->address + static_cast<Bytes>(offset);
  }
  return std::nullopt;
}

}  // namespace memcontract::machine
