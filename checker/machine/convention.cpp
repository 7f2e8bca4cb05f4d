#include "checker/machine/convention.hpp"

#include <algorithm>

#include "checker/code/arithmetic.hpp"

namespace memcontract::machine {

std::vector<Slot> slots_of(const code::Symbol& function, int pointer_bits) {
  std::vector<Slot> slots;
  for (const code::Instruction& x : std::span(function.instructions).first(function.parameters.size()))
    slots.push_back({x.bits, x.is_real});
  const auto is_word = [&](const Slot& slot) { return !slot.is_real && slot.bits <= pointer_bits; };
  if (std::ranges::all_of(slots, is_word)) slots.clear();
  return slots;
}

std::size_t repack(const code::Program& program, const code::Symbol& caller, support::Index call,
                   const std::vector<Slot>& parameters, std::span<Word> values) {
  const auto arguments = caller.arguments(call);
  const auto slot_of = [&](support::Index argument) {
    return Slot{caller.instructions[argument].bits, caller.instructions[argument].is_real};
  };
  const auto is_wide = [&](const Slot& slot) { return slot.bits > program.pointer_bits; };
  // A constant has one instruction however it is passed, so only widths are trusted where the counts agree.
  if (std::ranges::equal(
          arguments, parameters, {}, [&](support::Index argument) { return slot_of(argument).bits; },
          &Slot::bits))
    return arguments.size();
  // Code that passes a real number through such a pointer is written for a processor with registers for them.
  const bool has_real_registers =
      std::ranges::any_of(arguments, [&](support::Index argument) { return slot_of(argument).is_real; });
  const bool aligns_pairs = program.target.starts_with("thumb");
  std::vector<Word> words;
  std::vector<Word> reals;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Slot slot = slot_of(arguments[i]);
    if (slot.is_real) {
      reals.push_back(values[i]);
    } else if (is_wide(slot)) {
      if (aligns_pairs && words.size() % 2 != 0) words.push_back(0);
      words.insert(words.end(), {values[i] & code::all_ones(32), values[i] >> 32});
    } else {
      words.push_back(values[i]);
    }
  }
  words.resize(words.size() + 3 * parameters.size());
  reals.resize(reals.size() + parameters.size());
  std::size_t word = 0;
  std::size_t real = 0;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].is_real && has_real_registers) {
      values[i] = reals[real++];
    } else if (is_wide(parameters[i])) {
      if (aligns_pairs) word += word % 2;
      values[i] = words[word] | words[word + 1] << 32;
      word += 2;
    } else {
      values[i] = words[word++];
    }
    values[i] &= code::all_ones(parameters[i].bits);
  }
  return parameters.size();
}

}  // namespace memcontract::machine
