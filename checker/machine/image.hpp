// A program laid out for the machine: what its entry points can reach, at addresses, with its variables'
// initial bytes. It never changes, so the machines of several threads share one.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "checker/code/program.hpp"
#include "checker/machine/memory.hpp"

namespace memcontract::machine {

class Image {
 public:
  /// Whether the machine's user stands in for a function, so that its own code plays no part.
  using IsReplaced = std::function<bool(const code::Symbol&)>;

  /// The program must be valid. Throws Stop if it is not one that the machine can hold.
  Image(code::Program own, const std::vector<support::Index>& entries, const IsReplaced& is_replaced);
  /// Nothing is laid out in it: a Tracer gives the addresses of symbols, and the sizes of types.
  static Image traced(code::Program own) { return Image(std::move(own)); }

  [[nodiscard]] bool is_traced() const { return is_traced_; }
  /// The symbols that the entries reach, in an order that depends on their code alone.
  [[nodiscard]] const std::vector<support::Index>& reached() const { return reached_; }
  [[nodiscard]] bool is_replaced(support::Index symbol) const { return is_replaced_[symbol]; }
  /// 0 for a symbol that is not reached.
  [[nodiscard]] Address address_of(support::Index symbol) const { return addresses_[symbol]; }
  /// no_index if there is none.
  [[nodiscard]] support::Index function_at(Word address) const {
    const Word position = (address - first_function) / function_spacing;
    return position < functions_.size() ? functions_[position] : support::no_index;
  }
  /// Of each of a symbol's instructions, the value if it is the same in every run.
  [[nodiscard]] std::vector<std::optional<Word>> constants_of(const code::Symbol& symbol) const;
  [[nodiscard]] const Memory::State& initial_memory() const { return initial_memory_; }
  [[nodiscard]] int pointer_bytes() const { return program.pointer_bits / 8; }

  const code::Program program;

 private:
  /// Low, as in flash: firmware packs other bits above a function's address.
  static constexpr Address first_function = 0x1000;
  static constexpr Address function_spacing = 4;

  explicit Image(code::Program own);

  void find_reach(const std::vector<support::Index>& entries, const IsReplaced& is_replaced);
  void give_addresses();
  void initialise(support::Index variable);

  bool is_traced_ = false;
  std::vector<support::Index> reached_;
  std::vector<support::Index> functions_;
  std::vector<bool> is_replaced_;
  std::vector<Address> addresses_;
  Memory::State initial_memory_;
};

}  // namespace memcontract::machine
