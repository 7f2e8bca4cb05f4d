// TLSF and Zephyr's sys_heap. They split and merge alike, and differ in their size classes and in the order
// in which a class gives out its holes.
#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <bit>
#include <list>
#include <map>

#include "checker/replay/arena.hpp"

namespace memcontract {
namespace {

int floor_log2(Bytes value) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(value))) - 1;
}

class SegregatedFit : public Arena {
 public:
  Span allocate(Bytes request) final {
    const Bytes size = model.cost(request);
    const Span hole = choose(size);
    if (hole.size == 0) return {};
    unlist(hole);
    return trim(hole, size);
  }

  void release(Span block) final {
    if (const Span after = hole_at(block.end()); after.size != 0) {
      unlist(after);
      block.size += after.size;
    }
    if (const auto start = starts_.find(block.start); start != starts_.end()) {
      const Span before = hole_at(start->second);
      unlist(before);
      block = {before.start, before.size + block.size};
    }
    const int size_class = class_of(block.size);
    List& list = classes[size_class];
    holes_[block.start] = list.insert(newest_first_ ? list.begin() : list.end(), block);
    starts_[block.end()] = block.start;
  }

  Span resize(Span block, Bytes request) final {
    const Bytes size = model.cost(request);
    if (size > block.size) {
      const Span after = hole_at(block.end());
      if (size > block.size + after.size) return move_block(block, request);
      unlist(after);
      block.size += after.size;
    }
    return trim(block, size);
  }

  [[nodiscard]] Bytes payload(Span block) const final { return block.start + model.header; }

 protected:
  using List = std::list<Span>;

  /// Without `newest_first`, a class is a ring that takes new holes last, and that starts after a hole that
  /// left.
  SegregatedFit(HeapModel heap, Bytes split, bool newest_first)
      : model(std::move(heap)), split_(split), newest_first_(newest_first) {}

  [[nodiscard]] virtual int class_of(Bytes size) const = 0;
  virtual Span choose(Bytes size) = 0;

  [[nodiscard]] Span first_from_class(int lowest) const {
    const auto found = classes.lower_bound(lowest);
    return found == classes.end() ? Span{} : found->second.front();
  }

  HeapModel model;
  std::map<int, List> classes;  ///< none is empty

 private:
  [[nodiscard]] Span hole_at(Bytes start) const {
    const auto found = holes_.find(start);
    return found == holes_.end() ? Span{} : *found->second;
  }

  void unlist(Span hole) {
    const auto entry = classes.find(class_of(hole.size));
    List& list = entry->second;
    const List::iterator place = holes_.extract(hole.start).mapped();
    if (!newest_first_) list.splice(list.end(), list, list.begin(), place);
    list.erase(place);
    if (list.empty()) classes.erase(entry);
    starts_.erase(hole.end());
  }

  Span trim(Span block, Bytes size) {
    if (block.size - size < split_) return block;
    release({block.start + size, block.size - size});
    return {block.start, size};
  }

  Bytes split_;
  bool newest_first_;
  absl::flat_hash_map<Bytes, List::iterator> holes_;  ///< by start
  absl::flat_hash_map<Bytes, Bytes> starts_;          ///< by end
};

class Tlsf final : public SegregatedFit {
 public:
  Tlsf(const HeapModel& heap, Bytes start, Bytes size) : SegregatedFit(heap, 16, true) {
    constexpr Bytes control_block = 3188;
    const Bytes pool = (size - control_block - heap.header) & -4;
    if (pool >= heap.minimum) release({up_to(start, 4) + control_block, pool});
  }

 private:
  static constexpr Bytes linear_below = 128;
  static constexpr int steps_log2 = 5;

  [[nodiscard]] int class_of(Bytes size) const override {
    const Bytes usable = size - model.header;
    if (usable < linear_below) return static_cast<int>(usable / 4);
    const int shift = floor_log2(usable) - steps_log2;
    return static_cast<int>((usable >> shift) + (Bytes{shift - 2} << steps_log2));
  }

  /// Only a class in which every hole fits is tried.
  Span choose(Bytes size) override {
    const Bytes usable = size - model.header;
    if (usable >= linear_below) size += (Bytes{1} << (floor_log2(usable) - steps_log2)) - 1;
    return first_from_class(class_of(size));
  }
};

class Zephyr final : public SegregatedFit {
 public:
  Zephyr(const HeapModel& heap, Bytes start, Bytes size) : SegregatedFit(heap, 8, false) {
    const Bytes first = up_to(start, 8);
    const Bytes end = (start + size - heap.header) & -8;
    const Bytes control_block = up_to(16 + Bytes{4} * (class_of(end - first) + 1), 8);
    if (end - first > control_block) release({first + control_block, end - first - control_block});
  }

 private:
  /// -1 for a hole that is all header, which nothing can use until it merges.
  [[nodiscard]] int class_of(Bytes size) const override {
    return floor_log2(std::max<Bytes>(0, (size - model.minimum) / 8 + 1));
  }

  Span choose(Bytes size) override {
    constexpr std::size_t tries = 3;  // CONFIG_SYS_HEAP_ALLOC_LOOPS
    const int own = class_of(size);
    if (const auto entry = classes.find(own); entry != classes.end()) {
      List& ring = entry->second;
      for (std::size_t i = 0; i < std::min(tries, ring.size()); ++i) {
        if (ring.front().size >= size) return ring.front();
        ring.splice(ring.end(), ring, ring.begin());
      }
    }
    return first_from_class(own + 1);
  }
};

}  // namespace

std::unique_ptr<Arena> make_tlsf(const HeapModel& model, Bytes start, Bytes size) {
  return std::make_unique<Tlsf>(model, start, size);
}

std::unique_ptr<Arena> make_zephyr(const HeapModel& model, Bytes start, Bytes size) {
  return std::make_unique<Zephyr>(model, start, size);
}

}  // namespace memcontract
