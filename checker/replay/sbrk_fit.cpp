// newlib-nano and picolibc: first fit by address among the holes, and otherwise more memory from sbrk, which
// they never give back.
#include "checker/replay/holes.hpp"

namespace memcontract::replay {
namespace {

/// Of the header that a model counts, only this word lies before the payload. The rest is room to align in.
constexpr Bytes size_word = 4;

class SbrkFit : public Arena {
 public:
  void release(Span block) final { holes.add(block); }
  [[nodiscard]] Bytes payload(Span block) const final { return up_to(block.start + size_word, 8); }

 protected:
  enum class End { front, tail };

  SbrkFit(contract::HeapModel heap, Bytes first, Bytes end)
      : model(std::move(heap)), top_(first), end_(end) {}

  /// A remainder below `split` stays in the block.
  Span from_hole(Bytes size, Bytes split, End end) {
    Span block = holes.lowest(size);
    if (block.size == 0) return {};
    if (block.size - size >= split) block = {end == End::tail ? block.end() - size : block.start, size};
    holes.take(block);
    return block;
  }

  /// Makes the heap's last block `size` bytes long. It fails for any other block.
  Span extend(Span block, Bytes size) {
    if (block.end() != top_ || block.start + size > end_) return {};
    top_ = block.start + size;
    return {block.start, size};
  }

  Span from_sbrk(Bytes size) { return extend({top_, 0}, size); }

  /// The hole at the heap's end, if there is one, with what it lacks from sbrk.
  Span from_last_hole(Bytes size) {
    const Span hole = holes.ending_at(top_);
    const Span block = hole.size != 0 ? extend(hole, size) : Span{};
    if (block.size != 0) holes.take(hole);
    return block;
  }

  contract::HeapModel model;
  Holes holes;

 private:
  Bytes top_;
  Bytes end_;
};

class NewlibNano final : public SbrkFit {
 public:
  enum class Version { v3, v4 };

  NewlibNano(const contract::HeapModel& heap, Version version, Bytes start, Bytes size)
      : SbrkFit(heap, up_to(start, 4), (start + size) & -4), version_(version) {}

  Span allocate(Bytes request) override {
    const Bytes size = block_size(model, request);
    Span block = from_hole(size, model.minimum, version_ == Version::v3 ? End::tail : End::front);
    if (block.size == 0) block = from_sbrk(size);
    if (block.size == 0 && version_ == Version::v4) block = from_last_hole(size);
    return block;
  }

  Span resize(Span block, Bytes request) override {
    const Bytes usable = block.end() - payload(block);
    const bool gives_half_back = version_ == Version::v4 && request <= usable / 2;
    return request <= usable && !gives_half_back ? block : move_block(block, request);
  }

 private:
  Version version_;
};

class Picolibc final : public SbrkFit {
 public:
  /// Whether a hole is joined with new memory from sbrk, and with a block before it that grows.
  enum class Joins { always, never };

  Picolibc(const contract::HeapModel& heap, Joins joins, Bytes start, Bytes size)
      : SbrkFit(heap, up_to(start + size_word, 8) - size_word, start + size), joins_(joins) {}

  Span allocate(Bytes request) override {
    const Bytes size = block_size(model, request);
    Span block = from_hole(size, smallest_hole, End::front);
    if (block.size == 0 && joins_ == Joins::always) block = from_last_hole(size);
    return block.size != 0 ? block : from_sbrk(size);
  }

  /// The real one keeps the hole that it took even where the resize then fails.
  Span resize(Span block, Bytes request) override {
    const Bytes size = block_size(model, request);
    Span whole = block;
    if (size > block.size) {
      if (const Span extended = extend(block, size); extended.size != 0) return extended;
      const Span after = joins_ == Joins::always ? holes.starting_at(block.end()) : Span{};
      if (after.size != 0) holes.take(after);
      whole.size += after.size;
    }
    if (size <= whole.size) {
      holes.add({whole.start + size, whole.size - size});
      return {whole.start, size};
    }
    const Span moved = move_block(whole, request);
    if (moved.size == 0) holes.add({block.end(), whole.size - block.size});
    return moved;
  }

 private:
  static constexpr Bytes smallest_hole = 8;
  Joins joins_;
};

}  // namespace

std::unique_ptr<Arena> make_newlib_nano(const contract::HeapModel& model, Bytes start, Bytes size) {
  return std::make_unique<NewlibNano>(model, NewlibNano::Version::v3, start, size);
}

std::unique_ptr<Arena> make_newlib_nano_4(const contract::HeapModel& model, Bytes start, Bytes size) {
  return std::make_unique<NewlibNano>(model, NewlibNano::Version::v4, start, size);
}

std::unique_ptr<Arena> make_picolibc(const contract::HeapModel& model, Bytes start, Bytes size) {
  return std::make_unique<Picolibc>(model, Picolibc::Joins::always, start, size);
}

std::unique_ptr<Arena> make_picolibc_1_8_12(const contract::HeapModel& model, Bytes start, Bytes size) {
  return std::make_unique<Picolibc>(model, Picolibc::Joins::never, start, size);
}

}  // namespace memcontract::replay
