// The machine's memory: one flat range, which is all that stored code can reach.
//
//     ... <- stack | variables | heap -> ...
//                         heap_start
//
// Only the part that a run has used is valid, so a copy of it is the whole state, and costs microseconds. The
// heap starts at the same address whatever the variables take: engines hash addresses, and two builds should
// not differ by that alone. A traced run keeps its terms beside this, in a ShadowMemory, which plain runs
// never see.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include <map>
#include "checker/machine/limits.hpp"

namespace memcontract::machine {

using Address = std::uint32_t;
using Word = std::uint64_t;

/// Far from the RAM, flash and peripherals of common microcontrollers.
inline constexpr Address heap_start = 0x7800'0000;

/// Ends a run. Its text follows "it": "it reads address 0x4".
class Stop : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A jump or an exception leaves the function that the host called.
class Escape : public Stop {
 public:
  using Stop::Stop;
};

class Memory {
 public:
  /// A copy of the valid part.
  struct State {
    Address low = heap_start;
    std::string bytes;
  };

  Memory();

  [[nodiscard]] Address low() const { return low_; }
  [[nodiscard]] Address high() const { return high_; }
  /// Where low() is. Eight bytes can be read or written at any valid address.
  [[nodiscard]] char* data() const { return host(low_); }
  [[nodiscard]] bool holds(Word address, Word length) const {
    return is_own(address, length) || on_board(address, length) != nullptr;
  }

  // These throw Stop unless all that they touch is valid.
  [[nodiscard]] char* at(Word address, Word length) const;
  /// Up to its zero, and `most` bytes at most.
  [[nodiscard]] std::string_view text(Word address, Word most = ~Word{0}) const;
  [[nodiscard]] Word read(Word address, int bytes) const;
  void write(Word address, int bytes, Word value) const;

  /// Makes all from `address` upward valid.
  void extend_stack(Address address);
  /// Makes every address valid that there is room for, with any contents.
  void extend_to_limits();
  /// Zeroed bytes at the heap's end; 0 if the limit does not allow them.
  Address extend_heap(Word bytes);

  /// Makes the board's RAM around an address valid too, for code that uses the linker's symbols. It is no
  /// part of a State, and restore() clears it.
  void add_board_ram(Address address);

  void save(State& state) const;
  void restore(const State& state);

 private:
  static constexpr Address slack = sizeof(Word);
  static constexpr Address stack_step = 4096;
  static constexpr Address lowest =
      heap_start - limits::variable_bytes - limits::stack_bytes - 2 * stack_step;

  static constexpr int bank_bits = 24;

  using Storage = std::unique_ptr<char, decltype(&std::free)>;
  static Storage zeroed(std::size_t bytes);

  [[nodiscard]] bool is_own(Word address, Word length) const {
    return address >= low_ && address <= high_ && length <= high_ - address;
  }
  /// Null unless it is in the board's RAM.
  [[nodiscard]] char* on_board(Word address, Word length) const;
  [[nodiscard]] char* host(Address address) const { return bytes_.get() + (address - lowest); }

  Storage bytes_;
  mutable std::map<Word, Storage> banks_;  ///< by the upper bits of their addresses; null until it is used
  Address low_ = heap_start;
  Address high_ = heap_start;
};

}  // namespace memcontract::machine
