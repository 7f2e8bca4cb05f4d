// Where an allocator puts each block, on a 32-bit target. Addresses count from a multiple of 8 at or just
// below the heap's start.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "contract/heap_model.hpp"

namespace memcontract::replay {

/// With its header.
struct Span {
  Bytes start = 0;
  Bytes size = 0;            ///< 0: the request failed
  std::uint32_t handle = 0;  ///< for the arena that gave it out

  [[nodiscard]] Bytes end() const { return start + size; }
};

class Arena {
 public:
  virtual ~Arena() = default;

  virtual Span allocate(Bytes request) = 0;
  virtual void release(Span block) = 0;
  /// A failure leaves the block as it was.
  virtual Span resize(Span block, Bytes request) = 0;
  /// The address that the caller gets.
  [[nodiscard]] virtual Bytes payload(Span block) const = 0;

 protected:
  Span move_block(Span block, Bytes request) {
    const Span moved = allocate(request);
    if (moved.size != 0) release(block);
    return moved;
  }
};

struct ArenaKind {
  std::string_view name;  ///< of its heap model
  /// The heap lies from `start`, which is below 8, and has `size` bytes, the allocator's own included.
  std::unique_ptr<Arena> (*make)(const contract::HeapModel& model, Bytes start, Bytes size);
  Bytes most_bytes = Bytes{1} << 30;
  /// Set if a heap's size plays no part in where blocks go once it is this much above the high-water mark.
  std::optional<Bytes> slack;
  bool squeezes = true;       ///< a heap below that mark may still do
  bool caches_cells = false;  ///< freed cells of 8 and 16 bytes wait in pools, as in JerryScript

  /// Whether a heap of `size` needs no replay of its own, given the high-water mark on the largest heap. A
  /// mark of `most_bytes` stands for a replay that failed there, which shows nothing.
  [[nodiscard]] bool is_roomy(Bytes size, Bytes high_water) const {
    return slack && high_water < most_bytes && size >= high_water + *slack;
  }
};

/// Null for a model that only prices blocks.
const ArenaKind* find_arena_kind(std::string_view name);
std::vector<std::string> arena_kind_names();

std::unique_ptr<Arena> make_esp_idf(const contract::HeapModel& model, Bytes start, Bytes size);
std::unique_ptr<Arena> make_freertos_heap4(const contract::HeapModel& model, Bytes start, Bytes size);
std::unique_ptr<Arena> make_jmem(const contract::HeapModel& model, Bytes start, Bytes size);
std::unique_ptr<Arena> make_newlib_nano(const contract::HeapModel& model, Bytes start, Bytes size);
std::unique_ptr<Arena> make_newlib_nano_4(const contract::HeapModel& model, Bytes start, Bytes size);
std::unique_ptr<Arena> make_pebble(const contract::HeapModel& model, Bytes start, Bytes size);
std::unique_ptr<Arena> make_picolibc(const contract::HeapModel& model, Bytes start, Bytes size);
std::unique_ptr<Arena> make_picolibc_1_8_12(const contract::HeapModel& model, Bytes start, Bytes size);
std::unique_ptr<Arena> make_tlsf(const contract::HeapModel& model, Bytes start, Bytes size);
std::unique_ptr<Arena> make_zephyr(const contract::HeapModel& model, Bytes start, Bytes size);

constexpr Bytes up_to(Bytes value, Bytes unit) {
  return (value + unit - 1) & -unit;
}

/// As HeapModel::cost() for a model whose steps do not grow, without its division.
inline Bytes block_size(const contract::HeapModel& model, Bytes request) {
  return std::max(up_to(request + model.header, model.unit), model.minimum);
}

}  // namespace memcontract::replay
