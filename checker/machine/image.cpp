#include "checker/machine/image.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "checker/code/arithmetic.hpp"
#include "checker/machine/address_space.hpp"
#include "checker/support/units.hpp"

namespace memcontract::machine {
namespace {

/// What a variable without source is given, since its size is not known.
constexpr Address declared_variable_bytes = 256;

Word room_for(const code::Symbol& variable) {
  const Word size = variable.is_defined() ? std::max<Word>(variable.size, 1) : declared_variable_bytes;
  return support::round_up(static_cast<Bytes>(size), code::Symbol::usual_alignment);
}

}  // namespace

Image::Image(code::Program own, const std::vector<support::Index>& entries, const IsReplaced& is_replaced)
    : program(std::move(own)), is_replaced_(program.symbols.size()), addresses_(program.symbols.size()) {
  if (program.pointer_bits < 32) throw Stop("is for a processor with 16-bit pointers");
  find_reach(entries, is_replaced);
  give_addresses();
  for (const support::Index symbol : reached_) {
    if (!program.symbols[symbol].is_function()) initialise(symbol);
  }
}

Image::Image(code::Program own)
    : program(std::move(own)), is_traced_(true), is_replaced_(program.symbols.size()) {
  const AddressSpace space = AddressSpace::of(program.pointer_bits);
  initial_memory_.low = static_cast<Address>(space.bank + space.symbols);
}

void Image::find_reach(const std::vector<support::Index>& entries, const IsReplaced& is_replaced) {
  std::vector<bool> is_reached(program.symbols.size());
  const auto add = [&](support::Index symbol) {
    if (!is_reached[symbol]) reached_.push_back(symbol);
    is_reached[symbol] = true;
  };
  std::ranges::for_each(entries, add);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows
  for (std::size_t next = 0; next < reached_.size(); ++next) {
    const code::Symbol& symbol = program.symbols[reached_[next]];
    is_replaced_[reached_[next]] = symbol.is_function() && is_replaced(symbol);
    if (is_replaced_[reached_[next]]) continue;
    for (const code::Instruction& x : symbol.instructions) {
      if (x.op == code::Op::address) add(static_cast<support::Index>(x.value));
    }
  }
}

void Image::give_addresses() {
  Word taken = 0;
  for (const support::Index index : reached_) {
    const code::Symbol& symbol = program.symbols[index];
    if (symbol.is_function()) {
      addresses_[index] = first_function + function_spacing * static_cast<Address>(functions_.size());
      functions_.push_back(index);
      continue;
    }
    // The heap starts at a multiple of any alignment that fits.
    taken = support::round_up(static_cast<Bytes>(taken + room_for(symbol)),
                              std::max(symbol.alignment, code::Symbol::usual_alignment));
    if (taken > limits::variable_bytes)
      throw Stop(fmt::format("has more than {} MiB of variables", limits::variable_bytes >> 20));
    addresses_[index] = heap_start - static_cast<Address>(taken);
  }
  initial_memory_ = {heap_start - static_cast<Address>(taken), std::string(taken, '\0')};
}

void Image::initialise(support::Index variable) {
  const code::Symbol& symbol = program.symbols[variable];
  const auto put = [&](Word offset, const void* bytes, Word length) {
    if (offset + length > room_for(symbol))
      throw Stop(fmt::format("gives '{}' a value that is larger than it", symbol.name));
    std::memcpy(&initial_memory_.bytes[addresses_[variable] - initial_memory_.low + offset], bytes, length);
  };
  put(0, symbol.bytes.data(), symbol.bytes.size());
  if (symbol.computed.empty()) return;
  const std::vector<std::optional<Word>> values = constants_of(symbol);
  for (const code::ComputedValue& part : symbol.computed) {
    const Word value = values[part.instruction].value_or(0);
    put(part.offset, &value, (symbol.instructions[part.instruction].bits + 7) / 8);
  }
}

std::vector<std::optional<Word>> Image::constants_of(const code::Symbol& symbol) const {
  using code::Op;
  std::vector<std::optional<Word>> values(symbol.instructions.size());
  for (std::size_t index = 0; index < values.size(); ++index) {
    const code::Instruction& x = symbol.instructions[index];
    const auto operands = symbol.operands(x);
    const auto has_constant_operands = [&] {
      return std::ranges::all_of(operands,
                                 [&](support::Index operand) { return values[operand].has_value(); });
    };
    std::optional<Word>& value = values[index];
    const bool is_for_tracer = x.op == Op::address || x.op == Op::type_size || x.op == Op::undefined;
    if (is_traced_ && is_for_tracer) continue;
    if (x.op == Op::constant || x.op == Op::layout_offset) {
      value = x.value & code::all_ones(x.bits);
    } else if (x.op == Op::address) {
      value = addresses_[x.value];
    } else if (x.op == Op::type_size) {
      value = program.sizes[x.value].value & code::all_ones(x.bits);
    } else if (x.op == Op::undefined) {
      value = 0;
    } else if (x.op == Op::select && has_constant_operands()) {
      value = values[operands[*values[operands[0]] != 0 ? 1 : 2]];
    } else if (code::is_arithmetic(x.op) && has_constant_operands()) {
      value = calculate(x.op, {symbol.instructions[operands[0]].bits, x.bits}, *values[operands.front()],
                        *values[operands.back()]);
    }
  }
  return values;
}

}  // namespace memcontract::machine
