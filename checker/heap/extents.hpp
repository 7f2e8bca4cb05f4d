// The addresses that one heap has ever used. A device's heap is one span. A hosted malloc also maps areas far
// apart, and the address space between those is not memory: each area counts by itself.
#pragma once

#include <map>

#include "checker/trace/events.hpp"

namespace memcontract {

class Extents {
 public:
  /// Blocks count from `base`, and any up to `size` bytes above it belong to its span however far apart.
  void set_heap(Address base, Bytes size);
  void add(Address start, Bytes size) {
    if (start < recent_start_ || start >= recent_end_ || static_cast<Address>(size) > recent_end_ - start) {
      extend(start, size);
    }
  }
  [[nodiscard]] Bytes total() const { return total_; }

 private:
  void extend(Address start, Bytes size);

  std::map<Address, Address> spans_;  ///< start and end
  Address recent_start_ = 0;
  Address recent_end_ = 0;
  Address base_ = 0;
  Address reach_ = 0;
  Bytes total_ = 0;
};

}  // namespace memcontract
