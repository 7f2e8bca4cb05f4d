// FreeRTOS heap_4, Pebble and JerryScript's jmem: first fit by address in a heap of fixed size, merging at
// once.
#include <algorithm>
#include <limits>

#include "checker/replay/holes.hpp"

namespace memcontract::replay {
namespace {

struct FirstFitRules {
  enum class Resize { always_moves, uses_neighbours };

  Bytes split = 0;  ///< the smallest remainder that becomes a hole
  Resize resize = Resize::always_moves;
  Bytes alignment = 8;  ///< of the heap's two ends
  Bytes front = 0;      ///< the allocator's own bytes, before the first block
  Bytes back = 0;       ///< and after the last
  /// Blocks this large take the tail of the highest hole.
  Bytes from_top = std::numeric_limits<Bytes>::max();
};

class FirstFit final : public Arena {
 public:
  FirstFit(contract::HeapModel model, const FirstFitRules& rules, Bytes start, Bytes size)
      : model_(std::move(model)), rules_(rules) {
    const Bytes first = up_to(start, rules_.alignment) + rules_.front;
    const Bytes end = (start + size - rules_.back) & -rules_.alignment;
    holes_.add({first, end - first});
  }

  Span allocate(Bytes request) override {
    const Bytes size = block_size(model_, request);
    const bool from_top = size >= rules_.from_top;
    Span block = from_top ? holes_.highest(size) : holes_.lowest(size);
    if (block.size == 0) return {};
    if (block.size - size >= rules_.split) block = {from_top ? block.end() - size : block.start, size};
    holes_.take(block);
    return block;
  }

  void release(Span block) override { holes_.add(block); }

  Span resize(Span block, Bytes request) override {
    if (rules_.resize == FirstFitRules::Resize::always_moves) return move_block(block, request);
    const Bytes size = block_size(model_, request);
    const Bytes more = size - block.size;
    if (more <= 0) {
      holes_.add({block.start + size, -more});
      return {block.start, size};
    }
    // The hole before it is tried only if there is none after it.
    const Span after = holes_.starting_at(block.end());
    if ((after.size != 0 ? after : holes_.ending_at(block.start)).size < more)
      return move_block(block, request);
    holes_.take({after.size != 0 ? block.end() : block.start - more, more});
    return {after.size != 0 ? block.start : block.start - more, size};
  }

  /// What a model's header has beyond whole words is padding, and lies after the payload.
  [[nodiscard]] Bytes payload(Span block) const override { return block.start + (model_.header & -4); }

 private:
  contract::HeapModel model_;
  FirstFitRules rules_;
  Holes holes_;
};

}  // namespace

std::unique_ptr<Arena> make_freertos_heap4(const contract::HeapModel& model, Bytes start, Bytes size) {
  const FirstFitRules rules = {.split = 24, .back = 8};
  return std::make_unique<FirstFit>(model, rules, start, size);
}

std::unique_ptr<Arena> make_jmem(const contract::HeapModel& model, Bytes start, Bytes size) {
  const FirstFitRules rules = {.split = 8, .resize = FirstFitRules::Resize::uses_neighbours, .front = 8};
  return std::make_unique<FirstFit>(model, rules, start, size);
}

std::unique_ptr<Arena> make_pebble(const contract::HeapModel& model, Bytes start, Bytes size) {
  const FirstFitRules rules = {.split = model.header + 4, .alignment = 4, .from_top = 256};
  return std::make_unique<FirstFit>(model, rules, start, size);
}

}  // namespace memcontract::replay
