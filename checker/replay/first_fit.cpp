// newlib-nano 3.3, FreeRTOS heap_4, Pebble and JerryScript's jmem: first fit by address, merging at once.
#include <algorithm>
#include <limits>

#include "checker/replay/holes.hpp"

namespace memcontract::replay {
namespace {

struct FirstFitRules {
  enum class Resize { always_moves, stays_if_it_fits, uses_neighbours };

  Bytes split = 0;  ///< the smallest remainder that becomes a hole
  Resize resize = Resize::always_moves;
  Bytes alignment = 8;  ///< of the heap's two ends
  Bytes front = 0;      ///< the allocator's own bytes, before the first block
  Bytes back = 0;       ///< and after the last
  /// Blocks this large take the tail of the highest hole.
  Bytes from_top = std::numeric_limits<Bytes>::max();
  /// A block takes the tail of a hole, or else comes whole from sbrk. Half of its header is room to align in.
  bool sbrk = false;
};

class FirstFit final : public Arena {
 public:
  FirstFit(contract::HeapModel model, const FirstFitRules& rules, Bytes start, Bytes size)
      : model_(std::move(model)),
        rules_(rules),
        break_(up_to(start, rules_.alignment) + rules_.front),
        end_((start + size - rules_.back) & -rules_.alignment) {
    if (!rules_.sbrk) holes_.add({break_, end_ - break_});
  }

  Span allocate(Bytes request) override {
    const Bytes size = block_size(request);
    const bool from_top = size >= rules_.from_top;
    Span block = from_top ? holes_.highest(size) : holes_.lowest(size);
    if (block.size == 0) {
      if (!rules_.sbrk || size > end_ - break_) return {};
      break_ += size;
      return {break_ - size, size};
    }
    if (block.size - size >= rules_.split)
      block = {from_top || rules_.sbrk ? block.end() - size : block.start, size};
    holes_.take(block);
    return block;
  }

  void release(Span block) override { holes_.add(block); }

  Span resize(Span block, Bytes request) override {
    using enum FirstFitRules::Resize;
    if (rules_.resize == stays_if_it_fits && payload(block) + request <= block.end()) return block;
    if (rules_.resize != uses_neighbours) return move_block(block, request);
    const Bytes size = block_size(request);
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

  [[nodiscard]] Bytes payload(Span block) const override {
    return rules_.sbrk ? up_to(block.start + 4, 8) : block.start + model_.header;
  }

 private:
  /// As HeapModel::cost(), without its division.
  [[nodiscard]] Bytes block_size(Bytes request) const {
    return std::max(up_to(request + model_.header, model_.unit), model_.minimum);
  }

  contract::HeapModel model_;
  FirstFitRules rules_;
  Bytes break_;
  Bytes end_;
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

std::unique_ptr<Arena> make_newlib_nano(const contract::HeapModel& model, Bytes start, Bytes size) {
  const FirstFitRules rules = {
      .split = 12, .resize = FirstFitRules::Resize::stays_if_it_fits, .alignment = 4, .sbrk = true};
  return std::make_unique<FirstFit>(model, rules, start, size);
}

std::unique_ptr<Arena> make_pebble(const contract::HeapModel& model, Bytes start, Bytes size) {
  const FirstFitRules rules = {.split = model.header + 4, .alignment = 4, .from_top = 256};
  return std::make_unique<FirstFit>(model, rules, start, size);
}

}  // namespace memcontract::replay
