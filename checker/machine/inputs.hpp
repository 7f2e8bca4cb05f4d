// What a run does not decide for itself: arguments, memory that the app owns, registers, and the answers of
// code without source. Both builds draw from one table, so that the same input has the same value in each.
#pragma once

#include <deque>
#include <string>
#include <unordered_map>

#include "checker/code/terms.hpp"
#include "checker/machine/limits.hpp"

namespace memcontract::machine {

enum class InputKind {
  argument,
  memory,       ///< behind a pointer that came from outside
  state,        ///< the firmware's own, where a run starts from any state at all
  environment,  ///< a register, or what code without source returns
  withheld,     ///< a byte of private data, of which only the length is known
  guess,        ///< it stands for something that a run cannot follow, so no evidence rests on it
};

struct Input {
  std::string label;
  InputKind kind = InputKind::argument;
  bool is_pointer = false;
  bool is_real = false;     ///< a run has used it as a floating-point number
  std::uint64_t usual = 1;  ///< its value unless another is needed
  int indirections = 0;     ///< how many pointers lead to it
  /// For one of several readings of a register or a function: the input that is the first of them.
  support::Index first_reading = support::no_index;
  /// The other build has no such field, variable or parameter, or has another one there.
  bool is_one_sided = false;
  support::Digest field = 0;  ///< the place that it was first read as
  code::Term term = nullptr;
};

class Inputs {
 public:
  explicit Inputs(code::Terms& maker) : terms(maker) {}

  /// The input with that identity. If it is new, `describe` fills it in, and it is `bits` wide from then on.
  template <class Describe>
  support::Index find(support::Digest identity, int bits, const Describe& describe) {
    const auto [entry, added] = known_.try_emplace(identity, all_.size());
    if (added) {
      Input input = describe();
      input.term = terms.variable(code::Source::input, bits, entry->second);
      // Pointers differ from each other, and a list or a tree ends.
      if (input.is_pointer)
        input.usual = input.indirections > limits::usual_chain ? 0 : 0x100 + 0x40 * (entry->second % 200);
      all_.push_back(std::move(input));
    }
    return entry->second;
  }

  Input& operator[](std::uint64_t index) { return all_[index]; }
  const Input& operator[](std::uint64_t index) const { return all_[index]; }

  code::Terms& terms;

 private:
  std::deque<Input> all_;
  std::unordered_map<support::Digest, support::Index> known_;
};

}  // namespace memcontract::machine
