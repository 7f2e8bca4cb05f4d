// The allocators of a traced run. A request never fails, and an address is never given out twice.
#include <fmt/core.h>

#include <algorithm>

#include "checker/machine/shadow.hpp"

namespace memcontract::machine {

Object& Shadow::allocate(const code::RootAllocator& root, const Value& size) {
  const support::Index request = meter_.took(root, size);
  Object& block = memory.add_block(size.number, root.zeroes);
  block.request = request;
  return block;
}

/// The block that was freed, or null.
Object* Shadow::release(const code::RootAllocator& root, const Value& pointer) {
  Value address = memory.without_choices(trail.resize(pointer, trail.pointer_bits));
  if (trail.decide(trail.equal(address, 0))) return nullptr;
  const code::Term outside = memory.outside_pointer(std::exchange(address.term, nullptr));
  Object* block = outside != nullptr ? &memory.outside_object(outside->value) : memory.object_at(address);
  if (block == nullptr || (block->kind != Object::Kind::block && outside == nullptr)) return nullptr;
  if (std::exchange(block->is_freed, true)) throw Crash();
  if (block->request != support::no_index) meter_.gave_back(block->request);
  if (outside == nullptr || root.internal) return block;
  Inputs& inputs = trail.start.inputs;
  const auto describe = [&] {
    const Input& own = inputs[outside->value];
    return Input{.label = "the size of " + own.label,
                 .kind = own.kind == InputKind::argument ? InputKind::memory : own.kind,
                 .usual = 16};
  };
  const support::Digest identity = support::Hasher().add("block").add(outside->value).digest();
  meter_.gave_back_foreign(
      root, trail.input(inputs.find(identity, trail.pointer_bits, describe), trail.pointer_bits));
  return block;
}

/// A block that is resized is replaced in one step, as allocators do where they can.
Value Shadow::call_allocator(const code::RootAllocator& root, const Values& arguments) {
  using code::Op;
  const int bits = trail.pointer_bits;
  const Value null = trail.word(0);
  if (std::max({root.size, root.count, root.string, root.longest, root.alignment, root.frees, root.output}) >
      std::ssize(arguments))
    throw Stop(fmt::format("calls {}() with fewer arguments than the contract says", root.name));
  const auto argument = [&](int position) { return trail.resize(arguments[position - 1], bits); };
  if (root.frees == code::any_argument && !arguments.empty()) {
    const auto is_block = [&](const Value& given) {
      const Object* object = memory.object_at(given);
      return object != nullptr && object->kind == Object::Kind::block;
    };
    // A heap or a context comes before the block.
    const auto last = std::find_if(arguments.rbegin(), arguments.rend(), is_block);
    if (last != arguments.rend() || arguments.size() == 1)
      release(root, last != arguments.rend() ? *last : arguments[0]);
  }
  Object* old = root.frees > 0 ? release(root, argument(root.frees)) : nullptr;
  if (!root.allocates()) return null;
  if (root.string != 0) {
    Value length = memory.text_length(argument(root.string));
    if (root.longest != 0)
      length = trail.choose(trail.less(length, argument(root.longest)), length, argument(root.longest));
    const Value copy = trail.word(allocate(root, offset_by(length, 1)).start);
    memory.copy(copy, argument(root.string), length);
    memory.store(offset_by(copy, length.number), plain_value(8, 0));
    return copy;
  }
  Value size = argument(root.size);
  if (root.count != 0) size = trail.apply(Op::multiply, bits, argument(root.count), size);
  if (root.frees > 0 && size.term == nullptr && size.number == 0) return null;
  if (root.alignment != 0) {
    const Value natural = trail.word(code::natural_alignment(bits));
    const Value excess = trail.apply(Op::subtract, bits, argument(root.alignment), natural);
    size = trail.apply(Op::add, bits, size,
                       trail.choose(trail.less(natural, argument(root.alignment)), excess, null));
  }
  Object& block = allocate(root, size);
  if (old != nullptr) memory.move_contents(block, *old);
  if (root.output == 0) return trail.word(block.start);
  memory.store(argument(root.output), trail.word(block.start));
  return null;
}

}  // namespace memcontract::machine
