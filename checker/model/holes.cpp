#include "checker/model/holes.hpp"

#include <algorithm>
#include <span>
#include <tuple>

#include "checker/support/units.hpp"

namespace memcontract::model {
namespace {

/// Fields that move as one: a run of bit-fields, an anonymous member, or a single field.
struct Block {
  std::span<const Field> fields;
  Bytes size = 0;
  Bytes align = 1;
  int rank = 0;  ///< bases stay first (-1) and a tail last (1)
};

Bytes unpadded_size(const Type& type) {
  return type.padding ? support::round_up(type.padding->used, type.align) : type.size;
}

Bytes size_in_order(const Type& type, const std::vector<Block>& blocks) {
  Bytes end = 0;
  for (const Block& block : blocks) end = support::round_up(end, block.align) + block.size;
  return support::round_up(end, type.align);
}

Block block_of(std::span<const Field> fields) {
  Block block = {fields};
  std::int64_t end = 0;
  for (const Field& field : fields) {
    end = std::max(end, field.offset_bits + field.size_bits);
    block.align = std::max(block.align, field.align);
    if (field.implicit || field.flexible) block.rank = field.implicit ? -1 : 1;
  }
  block.size = support::round_up(end - fields.front().offset_bits, 8) / 8;
  if (fields.back().nested) block.size = support::round_up(block.size, block.align);
  return block;
}

/// Empty if the type's layout follows rules that this does not know.
std::vector<Block> blocks_of(const Type& type) {
  if (type.kind == TypeKind::union_type || !type.certified) return {};
  const std::span<const Field> fields = type.fields;
  std::vector<Block> blocks;
  for (std::size_t first = 0, last = 0; first < fields.size(); first = ++last) {
    const auto joined = [](const Field& a, const Field& b) {
      return (a.nested && b.nested) ||
             (b.bit_field && (a.bit_field || b.offset_bits % (std::max<Bytes>(b.align, 1) * 8) != 0));
    };
    while (last + 1 < fields.size() && joined(fields[last], fields[last + 1])) ++last;
    blocks.push_back(block_of(fields.subspan(first, last - first + 1)));
  }
  // An array of one element at the end is the older way to write a flexible tail.
  if (!fields.empty() && fields.back().element_size * 8 == fields.back().size_bits) blocks.back().rank = 1;
  Bytes end = 0;
  for (const Block& block : blocks) {
    end = support::round_up(end, block.align);
    if (end * 8 != block.fields.front().offset_bits && !block.fields.front().flexible) return {};
    end += block.size;
  }
  return support::round_up(end, type.align) == unpadded_size(type) ? blocks : std::vector<Block>{};
}

}  // namespace

std::vector<Hole> holes_in(const Type& type) {
  std::vector<const Field*> fields;
  fields.reserve(type.fields.size());
  for (const Field& field : type.fields) fields.push_back(&field);
  std::ranges::stable_sort(fields, {}, &Field::offset_bits);
  const std::int64_t limit = (type.padding ? type.padding->used : type.size) * 8;
  std::vector<Hole> holes;
  const Field* last = nullptr;
  std::int64_t end = 0;
  const auto reach = [&](std::int64_t offset) {
    offset = std::min(offset, limit);
    if (last != nullptr && offset > end) holes.push_back({last, end, offset - end});
  };
  for (const Field* field : fields) {
    reach(field->offset_bits);
    if (field->flexible) return holes;
    if (field->offset_bits + field->size_bits < end) continue;
    end = field->offset_bits + field->size_bits;
    last = field;
  }
  reach(limit);
  return holes;
}

std::optional<FieldOrder> smaller_order(const Type& type) {
  std::vector<Block> blocks = blocks_of(type);
  std::ranges::stable_sort(blocks, {}, [](const Block& block) {
    return block.rank != 0 ? std::tuple(block.rank, Bytes{0}, false)
                           : std::tuple(0, -block.align, block.size % block.align != 0);
  });
  FieldOrder order = {.size = size_in_order(type, blocks)};
  if (blocks.empty() || order.size >= unpadded_size(type)) return {};
  for (const Block& block : blocks) {
    for (const Field& field : block.fields)
      order.names.push_back(field.name.empty() ? "(unnamed)" : field.name);
  }
  return order;
}

std::optional<FieldMove> move_into_hole(const Type& type, const Field& field) {
  const std::vector<Block> blocks = blocks_of(type);
  const auto ends_with = [](const Field* last) {
    return [last](const Block& b) { return &b.fields.back() == last; };
  };
  const auto moving = std::ranges::find_if(blocks, ends_with(&field));
  if (moving == blocks.end() || moving->fields.size() != 1 || moving->rank != 0) return {};
  for (const Hole& hole : holes_in(type)) {
    const std::int64_t start = support::round_up(hole.offset_bits, moving->align * 8);
    if (start + moving->size * 8 > hole.offset_bits + hole.size_bits) continue;
    std::vector<Block> order = blocks;
    std::erase_if(order, ends_with(&field));
    const auto place = std::ranges::find_if(order, ends_with(hole.after));
    if (place == order.end()) continue;
    order.insert(place + 1, *moving);
    if (const Bytes size = size_in_order(type, order); size < unpadded_size(type))
      return FieldMove{hole, size};
  }
  return {};
}

}  // namespace memcontract::model
