// The bytes of one object during a run: a variable, a stack slot, a block, or what an input points to.
//
// An object is a list of ranges, so that clearing or copying a megabyte is one step, and so that bytes which
// nobody has written keep saying where they came from.
#pragma once

#include <map>

#include "checker/compare/solver.hpp"

namespace memcontract::compare {

/// A number in a run. The run goes by `number`; `term` says how that follows from the inputs.
struct Value {
  std::uint64_t number = 0;
  Term term = nullptr;  ///< null: it does not depend on any input
  int bits = 0;
  /// It depends on inputs in a way that `term` does not show, so a run says nothing sure about other inputs.
  bool is_loose = false;
};

/// A range of an object's bytes.
struct Cell {
  enum class Kind {
    uninitialised,
    value,    ///< part of `value`, from its byte `offset` on
    fill,     ///< each byte is `value`
    initial,  ///< of the variable `origin`, from `offset` on
    input,    ///< of the outside memory `origin`, from `offset` on
  };

  Kind kind = Kind::uninitialised;
  std::int64_t length = 0;
  Value value;
  support::Index origin = 0;
  std::int64_t offset = 0;
};

class Contents {
 public:
  /// Offsets lie within this distance of an object's start, to either side.
  static constexpr std::int64_t reach = std::int64_t{1} << 40;

  /// `whole` describes the bytes from offset 0; it is extended to both sides.
  explicit Contents(Cell whole);
  Contents() : Contents(Cell{}) {}

  /// The ranges that make up so many bytes, cut to fit.
  [[nodiscard]] std::vector<Cell> read(std::int64_t offset, std::int64_t length) const;
  /// The range that holds a byte, cut to begin there.
  [[nodiscard]] Cell at(std::int64_t offset) const;
  void write(std::int64_t offset, const Cell& cell);

 private:
  void split(std::int64_t offset);

  std::map<std::int64_t, Cell> cells_;  ///< by offset, without gaps
};

}  // namespace memcontract::compare
