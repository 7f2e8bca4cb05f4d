// A release and this build, side by side: what every comparison of their code starts from.
#pragma once

#include "checker/code/analysis.hpp"
#include "checker/compare/changes.hpp"
#include "checker/compare/matching.hpp"

namespace memcontract::compare {

struct Builds {
  Both<code::Analysis*> code;
  const Matching& matching;
  /// Today's prices both, so that a change of heap model is no growth of the code.
  const contract::HeapModel& heap;
  /// For each entry of this build's Program::sizes, what it was and what apps pay for it.
  std::vector<SizeHistory> sizes;
  HeapHistory heaps;
  bool has_two_readers = false;  ///< see other_reader.hpp
  const code::Program& library;  ///< the models, and the machine's C library
  Progress progress;
  std::set<std::string> compared_exactly;  ///< the allocators that do not follow the contract's model
  std::vector<bool>
      only_moved;  ///< by this build's function: it changed in nothing but its lines. May be empty

  /// Whether a symbol changed in a way that a run could tell.
  [[nodiscard]] bool runs_otherwise(Side side, support::Index index) const {
    const support::Index today = side == Side::now ? index : matching.counterpart(side, index);
    return matching.is_changed(side, index) && (today >= only_moved.size() || !only_moved[today]);
  }

  [[nodiscard]] const code::Program& program(Side side) const { return code[side]->program; }
  [[nodiscard]] const code::CallGraph& graph(Side side) const { return code[side]->graph; }
  [[nodiscard]] const code::Symbol& symbol(Side side, support::Index index) const {
    return program(side).symbols[index];
  }
  [[nodiscard]] contract::HeapModel heap_of(const code::RootAllocator& root) const {
    return compared_exactly.contains(root.name) ? contract::HeapModel() : root.prices(heap);
  }
  [[nodiscard]] int line(Side side, code::CodeRef ref) const;

  /// Which of today's parameters one of a function's is: the one in its position, unless their number
  /// changed, and then the one with its name. no_index if there is none on the other side.
  [[nodiscard]] support::Index parameter_identity(Side side, support::Index function,
                                                  support::Index parameter) const;
};

/// Which sizes this build's types are given.
enum class TypeSizes {
  actual,
  without_growth,  ///< none is larger than in the release
  released,
};

Bytes size_value(const Builds& builds, Side side, support::Index entry, TypeSizes sizes);

}  // namespace memcontract::compare
