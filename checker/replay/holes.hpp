// Free spans in address order. They are kept in short runs that each know their largest, so that a search
// skips the many crumbs at the bottom of a heap.
#pragma once

#include <vector>

#include "checker/replay/arena.hpp"

namespace memcontract::replay {

/// Each search gives an empty span if there is none.
class Holes {
 public:
  [[nodiscard]] Span lowest(Bytes size) const;
  [[nodiscard]] Span highest(Bytes size) const;
  [[nodiscard]] Span starting_at(Bytes address) const;
  [[nodiscard]] Span ending_at(Bytes address) const;

  /// Joins it with its neighbours.
  void add(Span span);
  /// Takes all of a hole, or its front or tail.
  void take(Span part);

 private:
  struct Run {
    std::vector<Span> spans;
    Bytes largest = 0;
  };
  struct Place {
    std::size_t run = 0;
    std::size_t index = 0;
  };

  /// The last hole that starts at or below the address; none if all start above it.
  [[nodiscard]] std::optional<Place> at_or_below(Bytes address) const;
  [[nodiscard]] Span span_at_or_below(Bytes address) const;
  static void measure(Run& run);

  std::vector<Run> runs_;
};

}  // namespace memcontract::replay
