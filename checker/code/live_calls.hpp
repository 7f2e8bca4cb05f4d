// What a function can do on the paths that the firmware survives.
//
// In whole firmware every function can reach every other: through a failed assertion, which logs and reboots,
// or through a pointer whose targets are guessed. So a block from which the firmware can only halt is left
// out here, and a call is sure only if it has one target.
#pragma once

#include "checker/code/sites.hpp"

namespace memcontract::code {

class LiveCalls {
 public:
  /// No sure calls lead from the function to the heap.
  static constexpr int far = 1 << 20;

  /// `heap_symbols` name the variables that the contract lists as heaps.
  LiveCalls(const CallGraph& calls, const std::vector<std::string>& heap_symbols);

  [[nodiscard]] bool is_fatal(support::Index function, support::Index block) const {
    return fatal_[function][block];
  }
  /// no_index unless there is just one.
  [[nodiscard]] static support::Index sure_target(const Call& call);
  /// The entry of `allocators` that says what the call does to a heap that apps pay for, or null.
  [[nodiscard]] const RootAllocator* operation(support::Index function, const Call& call) const;
  /// How many sure calls lie between the function and an allocator. Those inside libraries are not counted.
  [[nodiscard]] int heap_distance(support::Index function) const { return distances_[function]; }
  /// The same, but for allocators that only count references.
  [[nodiscard]] int block_distance(support::Index function) const { return block_distances_[function]; }
  /// Whether any calls lead to an allocator or to unknown code.
  [[nodiscard]] bool may_touch_heap(support::Index function) const { return may_touch_heap_[function]; }
  /// The variable of a heap that it writes though it is no listed allocator, as a collector does; or
  /// no_index.
  [[nodiscard]] support::Index tended_heap(support::Index function) const { return tended_heaps_[function]; }
  [[nodiscard]] bool may_throw(support::Index function) const { return may_throw_[function]; }
  /// Place 0 is any memory without a name.
  bool may_write(support::Index function, support::Index place);
  /// Whether the address that it is given can outlive the call.
  [[nodiscard]] bool may_store(support::Index function, std::size_t parameter, int depth = 0) const;
  /// Whether it writes nothing but its own variables, and reads nothing volatile.
  [[nodiscard]] bool only_reads(support::Index function) const { return !has_effects_[function]; }

  const CallGraph& graph;

 private:
  void find_fatal_blocks();
  void find_tended_heaps(const std::vector<std::string>& heap_symbols);
  [[nodiscard]] std::vector<int> distances_to(bool (*counts)(const RootAllocator&)) const;
  /// The functions, with all that can call them.
  [[nodiscard]] std::vector<bool> with_callers(std::vector<support::Index> functions,
                                               const std::vector<std::vector<support::Index>>& callers) const;

  std::vector<std::vector<bool>> fatal_;
  std::vector<std::vector<support::Index>> sure_callers_;
  std::vector<support::Index> tended_heaps_;
  std::vector<int> distances_;
  std::vector<int> block_distances_;
  std::vector<bool> may_touch_heap_;
  std::vector<bool> may_throw_;
  std::vector<bool> has_effects_;
  std::unordered_map<support::Index, std::vector<bool>> writers_;  ///< by group of places
};

}  // namespace memcontract::code
