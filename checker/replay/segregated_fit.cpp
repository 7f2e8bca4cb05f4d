// TLSF, ESP-IDF's fork of it, and Zephyr's sys_heap. They split and merge alike, and differ in their size
// classes and in the order in which a class gives out its holes.
#include <algorithm>
#include <array>
#include <bit>

#include "checker/replay/arena.hpp"

namespace memcontract::replay {
namespace {

int floor_log2(Bytes value) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(value))) - 1;
}

/// Chunks are linked to their neighbours and into rings by class, as in the real heaps, so that no step
/// searches.
class SegregatedFit : public Arena {
 public:
  Span allocate(Bytes request) final {
    const Bytes size = model.cost(request);
    const Handle hole = choose(size);
    if (hole == none) return {};
    unlist(hole);
    return trim(hole, size);
  }

  void release(Span block) final { make_hole(block.handle); }

  Span resize(Span block, Bytes request) final {
    const Bytes size = block_size(model, request);  // in place, no block is rounded up to its class
    if (size > block.size) {
      const Handle after = chunks[block.handle].right;
      if (!chunks[after].free || size > block.size + chunks[after].size) return move_block(block, request);
      unlist(after);
      absorb_right(block.handle);
    }
    return trim(block.handle, size);
  }

  [[nodiscard]] Bytes payload(Span block) const final { return block.start + model.header; }

 protected:
  using Handle = std::uint32_t;
  static constexpr Handle none = 0;  ///< a chunk that is never free, beyond both ends

  struct Chunk {
    Bytes start = 0;
    Bytes size = 0;
    Handle left = none;
    Handle right = none;
    Handle previous = none;  ///< in its class
    Handle next = none;
    int size_class = 0;
    bool free = false;
  };

  struct Rules {
    Bytes split = 0;            ///< the smallest remainder that becomes a hole
    bool newest_first = false;  ///< if not, a class takes new holes last, and starts after a hole that left
  };

  SegregatedFit(contract::HeapModel heap, Rules rules)
      : model(std::move(heap)), split_(rules.split), newest_first_(rules.newest_first) {}

  [[nodiscard]] virtual int class_of(Bytes size) const = 0;
  virtual Handle choose(Bytes size) = 0;

  void open(Bytes start, Bytes size) { make_hole(new_chunk({start, size})); }

  [[nodiscard]] Handle first_from_class(int lowest) const {
    for (int word = lowest / 64, skip = lowest % 64; word < most_classes / 64; ++word, skip = 0) {
      if (const std::uint64_t bits = occupied_[word] >> skip; bits != 0)
        return heads[word * 64 + skip + std::countr_zero(bits)];
    }
    return none;
  }

  static constexpr int most_classes = 1024;
  contract::HeapModel model;
  std::vector<Chunk> chunks = {{}};
  std::array<Handle, most_classes> heads{};

 private:
  Handle new_chunk(const Chunk& chunk) {
    if (spare_.empty()) {
      spare_.push_back(chunks.size());
      chunks.emplace_back();
    }
    const Handle handle = spare_.back();
    spare_.pop_back();
    chunks[handle] = chunk;
    return handle;
  }

  void absorb_right(Handle handle) {
    Chunk& chunk = chunks[handle];
    spare_.push_back(chunk.right);
    chunk.size += chunks[chunk.right].size;
    chunk.right = chunks[chunk.right].right;
    chunks[chunk.right].left = handle;
  }

  void make_hole(Handle handle) {
    if (const Handle after = chunks[handle].right; chunks[after].free) {
      unlist(after);
      absorb_right(handle);
    }
    if (const Handle before = chunks[handle].left; chunks[before].free) {
      unlist(before);
      absorb_right(handle = before);
    }
    Chunk& chunk = chunks[handle];
    chunk.free = true;
    chunk.size_class = class_of(chunk.size);
    Handle& head = heads[chunk.size_class];
    chunk.next = head != none ? head : handle;
    chunk.previous = head != none ? chunks[head].previous : handle;
    chunks[chunk.previous].next = chunks[chunk.next].previous = handle;
    if (head == none || newest_first_) head = handle;
    occupied_[chunk.size_class / 64] |= std::uint64_t{1} << chunk.size_class % 64;
  }

  void unlist(Handle handle) {
    Chunk& chunk = chunks[handle];
    chunk.free = false;
    chunks[chunk.previous].next = chunk.next;
    chunks[chunk.next].previous = chunk.previous;
    Handle& head = heads[chunk.size_class];
    if (head == handle || !newest_first_) head = chunk.next == handle ? none : chunk.next;
    if (head == none) occupied_[chunk.size_class / 64] &= ~(std::uint64_t{1} << chunk.size_class % 64);
  }

  Span trim(Handle handle, Bytes size) {
    const Chunk whole = chunks[handle];
    if (whole.size - size < split_) return {whole.start, whole.size, handle};
    const Handle rest = new_chunk(
        {.start = whole.start + size, .size = whole.size - size, .left = handle, .right = whole.right});
    chunks[handle].size = size;
    chunks[handle].right = chunks[whole.right].left = rest;
    make_hole(rest);
    return {whole.start, size, handle};
  }

  Bytes split_;
  bool newest_first_;
  std::array<std::uint64_t, most_classes / 64> occupied_{};
  std::vector<Handle> spare_;
};

class Tlsf final : public SegregatedFit {
 public:
  struct Control {
    Bytes size = 0;      ///< of all that lies before the first block
    int steps_log2 = 0;  ///< of the classes in each power of two
  };

  Tlsf(const contract::HeapModel& heap, Control control, Bytes start, Bytes size)
      : SegregatedFit(heap, {.split = 16, .newest_first = true}), steps_log2_(control.steps_log2) {
    const Bytes pool = (size - control.size - heap.header) & -4;
    if (pool >= heap.minimum) open(up_to(start, 4) + control.size, pool);
  }

 private:
  [[nodiscard]] bool has_own_class(Bytes usable) const { return usable < Bytes{4} << steps_log2_; }

  [[nodiscard]] int class_of(Bytes size) const override {
    const Bytes usable = size - model.header;
    if (has_own_class(usable)) return static_cast<int>(usable / 4);
    const int shift = floor_log2(usable) - steps_log2_;
    return static_cast<int>((usable >> shift) + (Bytes{shift - 2} << steps_log2_));
  }

  /// Only a class in which every hole fits is tried.
  Handle choose(Bytes size) override {
    const Bytes usable = size - model.header;
    if (!has_own_class(usable)) size += (Bytes{1} << (floor_log2(usable) - steps_log2_)) - 1;
    return first_from_class(class_of(size));
  }

  int steps_log2_;
};

/// ESP-IDF fits the classes and their lists to the region, after a record of multi_heap's own.
Tlsf::Control esp_idf_control(Bytes region) {
  constexpr Bytes multi_heap_record = 20;
  constexpr Bytes fixed_part = 36;
  const Bytes size = std::max<Bytes>(region - multi_heap_record, 1);
  const int steps_log2 = size <= Bytes{16} << 10 ? 3 : size <= Bytes{256} << 10 ? 4 : 5;
  const Bytes powers = std::max(floor_log2(size) - steps_log2, 0);
  const Bytes words_per_power = 1 + (Bytes{1} << steps_log2);  // a bitmap, and the head of each list
  return {.size = multi_heap_record + fixed_part + 4 * powers * words_per_power, .steps_log2 = steps_log2};
}

class Zephyr final : public SegregatedFit {
 public:
  Zephyr(const contract::HeapModel& heap, Bytes start, Bytes size)
      : SegregatedFit(heap, {.split = 8, .newest_first = false}) {
    const Bytes first = up_to(start, 8);
    const Bytes end = (start + size - heap.header) & -8;
    const Bytes control_block = up_to(16 + Bytes{4} * class_of(end - first), 8);
    if (end - first > control_block) open(first + control_block, end - first - control_block);
  }

 private:
  /// Its bucket plus one; 0 for a hole that is all header, which nothing can use until it merges.
  [[nodiscard]] int class_of(Bytes size) const override {
    return floor_log2(std::max<Bytes>(0, (size - model.minimum) / 8 + 1)) + 1;
  }

  Handle choose(Bytes size) override {
    constexpr int tries = 3;  // CONFIG_SYS_HEAP_ALLOC_LOOPS
    const int own = class_of(size);
    Handle& head = heads[own];
    const Handle first = head;
    for (int i = 0; i < tries && head != none && (i == 0 || head != first); ++i) {
      if (chunks[head].size >= size) return head;
      head = chunks[head].next;
    }
    return first_from_class(own + 1);
  }
};

}  // namespace

std::unique_ptr<Arena> make_tlsf(const contract::HeapModel& model, Bytes start, Bytes size) {
  return std::make_unique<Tlsf>(model, Tlsf::Control{.size = 3188, .steps_log2 = 5}, start, size);
}

std::unique_ptr<Arena> make_esp_idf(const contract::HeapModel& model, Bytes start, Bytes size) {
  const Tlsf::Control control = esp_idf_control(size);
  contract::HeapModel fitted = model;
  fitted.classes = Bytes{1} << control.steps_log2;
  return std::make_unique<Tlsf>(fitted, control, start, size);
}

std::unique_ptr<Arena> make_zephyr(const contract::HeapModel& model, Bytes start, Bytes size) {
  return std::make_unique<Zephyr>(model, start, size);
}

}  // namespace memcontract::replay
