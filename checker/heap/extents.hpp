// The addresses that one heap has ever used. A device's heap is one span. A hosted malloc also maps areas far
// apart, and the address space between those is not memory: each area counts by itself.
#pragma once

#include <map>

#include "checker/trace/events.hpp"

namespace memcontract::heap {

class Extents {
 public:
  /// Blocks count from `base`, and any up to `size` bytes above it belong to its span however far apart.
  void set_heap(trace::Address base, Bytes size);
  void add(trace::Address start, Bytes size) {
    if (start < recent_start_ || start >= recent_end_ ||
        static_cast<trace::Address>(size) > recent_end_ - start) {
      extend(start, size);
    }
  }
  [[nodiscard]] Bytes total() const { return total_; }

 private:
  void extend(trace::Address start, Bytes size);

  std::map<trace::Address, trace::Address> spans_;  ///< start and end
  trace::Address recent_start_ = 0;
  trace::Address recent_end_ = 0;
  trace::Address base_ = 0;
  trace::Address reach_ = 0;
  Bytes total_ = 0;
};

}  // namespace memcontract::heap
