#include "checker/machine/shadow_memory.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace memcontract::machine {
namespace {

using code::Op;

constexpr std::int64_t cells_for_a_step = 2;

Cell byte_of(const Value& value, int position) {
  return {.kind = value.term != nullptr ? Cell::Kind::term : Cell::Kind::number,
          .is_loose = value.is_loose,
          .number = static_cast<std::uint8_t>(value.number >> 8 * position),
          .offset = position,
          .term = value.term};
}

/// Whether a byte that lies so far after another is a part of the same value.
bool continues(const Cell& first, const Cell& later, std::int64_t distance) {
  if (first.kind != later.kind) return false;
  return first.kind == Cell::Kind::number || (first.term == later.term && first.origin == later.origin &&
                                              first.offset + distance == later.offset);
}

}  // namespace

ShadowMemory::ShadowMemory(Trail& trail)
    : trail_(trail),
      build_(trail.start.build),
      flat_(trail.start.machine.memory),
      pointer_bits_(trail.pointer_bits),
      heap_end_(build_.space.heap) {}

/// Null if nothing was written there.
ShadowMemory::Page* ShadowMemory::page_at(Address address) {
  const Address number = address / page_bytes;
  if (number == last_page_.first) return last_page_.second;
  const auto found = page_by_number_.find(number);
  last_page_ = {number, found == page_by_number_.end() ? nullptr : found->second};
  return last_page_.second;
}

void ShadowMemory::erase_cells(Address address, Word length) {
  for (const Word end = address + length; address < end;) {
    const auto count = static_cast<Address>(std::min<Word>(page_bytes - address % page_bytes, end - address));
    if (Page* page = page_at(address)) std::fill_n(page->begin() + address % page_bytes, count, Cell());
    address += count;
  }
}

Address ShadowMemory::home_of(const Object& object, std::int64_t offset) const {
  if (offset >= 0 && offset < object.size)
    return static_cast<Address>(build_.space.bank + object.start + offset);
  const auto page = object.spare_pages.find(offset & -page_bytes);
  return page == object.spare_pages.end() ? 0 : page->second + static_cast<Address>(offset - page->first);
}

bool ShadowMemory::is_written(const Object& object, std::int64_t offset) {
  const Address home = home_of(object, offset);
  const Page* page = page_at(home);
  return page != nullptr && (*page)[home % page_bytes].kind != Cell::Kind::unwritten;
}

Cell ShadowMemory::cell_at(const Object& object, std::int64_t offset) {
  const Address home = home_of(object, offset);
  const Page* page = page_at(home);
  Cell cell = page != nullptr ? (*page)[home % page_bytes] : Cell();
  if (cell.kind != Cell::Kind::unwritten) {
    cell.number = *flat_.at(home, 1);
  } else if (object.blank == Object::Blank::initial) {
    cell = initial_cell(object.variable, offset);
  } else if (object.blank == Object::Blank::input &&
             (object.origin_start == 0 || offset >= object.origin_start)) {
    cell = {.kind = Cell::Kind::input, .origin = object.origin, .offset = offset - object.origin_start};
  } else {
    // Code that is right does not depend on what is uninitialised, as on the rest of a word of bit-fields.
    cell = {.kind = Cell::Kind::number, .number = object.fill};
  }
  cell.is_loose = cell.is_loose || offset >= object.loose_from;
  return cell;
}

Cell ShadowMemory::initial_cell(support::Index variable, std::int64_t offset) {
  const code::Symbol& own = build_.symbol(variable);
  if (offset < 0) return {.kind = Cell::Kind::number};
  if (const code::DataPart* part = own.private_parts.empty() ? nullptr : own.private_part_in(offset, 1))
    return byte_of(withheld_byte(variable, offset, part->is_text), 0);
  const auto after = std::ranges::upper_bound(own.computed, offset, {}, &code::ComputedValue::offset);
  if (after != own.computed.begin()) {
    const std::int64_t position = offset - after[-1].offset;
    if (position < byte_count(own.instructions[after[-1].instruction].bits))
      return byte_of(constant(own, after[-1].instruction), static_cast<int>(position));
  }
  return {.kind = Cell::Kind::number,
          .is_loose = own.omitted != 0 && offset >= std::ssize(own.bytes),
          .number = static_cast<std::uint8_t>(offset < std::ssize(own.bytes) ? own.bytes[offset] : 0)};
}

void ShadowMemory::put(Object& object, std::int64_t offset, const Cell& cell) {
  if (home_of(object, offset) == 0) {
    if (spare_end_ == AddressSpace::first_spare + limits::spare_bytes)
      throw Stop("writes more to memory that is not its own than can be kept");
    object.spare_pages[offset & -page_bytes] = std::exchange(spare_end_, spare_end_ + page_bytes);
  }
  const Address home = home_of(object, offset);
  if (page_at(home) == nullptr) {
    trail_.spend(page_bytes / 8);
    last_page_.second = page_by_number_[home / page_bytes] = &pages_.emplace_back();
  }
  (*last_page_.second)[home % page_bytes] = cell;
  *flat_.at(home, 1) = static_cast<char>(cell.number);
}

void ShadowMemory::write(Object& object, std::int64_t offset, const Value& value) {
  const Value whole = trail_.resize(value, 8 * byte_count(value.bits));
  for (int position = 0; position < whole.bits / 8; ++position)
    put(object, offset + position, byte_of(whole, position));
}

void ShadowMemory::note_read(const Location& at) {
  if (at.object->kind == Object::Kind::variable && !at.object->is_fixed &&
      build_.is_in_graph(at.object->variable))
    trail_.trace.reads_state = true;
}

/// So many bytes that are parts of one value.
Value ShadowMemory::read_part(const Cell& first, Word number, int bytes, const code::Instruction& x) {
  if (first.kind == Cell::Kind::input) return read_input(first, bytes, x);
  if (first.kind == Cell::Kind::number) return plain_value(8 * bytes, number);
  Value part = {.number = number, .term = first.term, .bits = first.term->bits};
  if (first.offset != 0)
    part = trail_.apply(Op::shift_right, part.bits, part, plain_value(part.bits, 8 * first.offset));
  part = trail_.resize(part, 8 * bytes);
  part.number = number;
  return part;
}

Value ShadowMemory::read(const Location& at, const code::Instruction& x) {
  note_read(at);
  const int length = byte_count(x.bits);
  std::array<Cell, sizeof(Word)> cells;
  bool is_loose = at.fixed_part.has_value();
  for (int i = 0; i < length; ++i) {
    cells[i] = cell_at(*at.object, at.offset + i);
    is_loose = is_loose || cells[i].is_loose;
  }
  Value whole = plain_value(8 * length, 0);
  for (int first = 0, count = 0; first < length; first += count) {
    Word number = 0;
    for (count = 0; first + count < length && continues(cells[first], cells[first + count], count); ++count)
      number |= Word{cells[first + count].number} << 8 * count;
    if (count == length) {
      whole = read_part(cells[first], number, count, x);
      break;
    }
    const Value part = trail_.resize(read_part(cells[first], number, count, {}), whole.bits);
    whole = trail_.apply(
        Op::add, whole.bits, whole,
        trail_.apply(Op::shift_left, whole.bits, part, plain_value(whole.bits, Word{8} * first)));
  }
  whole.is_loose = whole.is_loose || is_loose;
  return trail_.resize(whole, x.bits);
}

Value ShadowMemory::load(const Value& pointer, const code::Instruction& x) {
  const bool is_register = x.is_volatile && pointer.term == nullptr && object_at(pointer) == nullptr;
  if (is_register) {
    return trail_.reading({.identity = support::Hasher().add("register").add(pointer.number).digest(),
                           .label = fmt::format("the register at {:#x}", pointer.number)},
                          x);
  }
  Location at = locate(pointer);
  if (const std::optional<Rows> rows = rows_at(at, pointer, x.bits)) {
    if (decide_row(*at.object, *rows, x.bits)) {
      at.fixed_part.reset();
    } else if (const std::optional<Value> value = any_row(*at.object, *rows, x)) {
      return *value;
    }
  }
  // An interrupt may have changed it.
  if (x.is_volatile && at.object->kind == Object::Kind::variable && !is_written(*at.object, at.offset)) {
    return trail_.reading({.identity = support::Hasher().add("volatile").add(pointer.number).digest(),
                           .label = build_.image.program.places[x.value].name},
                          x);
  }
  return read(at, x);
}

void ShadowMemory::store(const Value& pointer, const Value& value) {
  const bool is_low_register = pointer_bits_ == 16 && pointer.term == nullptr && pointer.number > 0 &&
                               pointer.number < build_.space.first;
  if (is_low_register) return;
  const Location at = locate(pointer);
  const std::optional<Rows> rows = rows_at(at, pointer, value.bits);
  if (at.fixed_part && !(rows && decide_row(*at.object, *rows, value.bits)))
    at.object->loose_from = std::min({at.object->loose_from, *at.fixed_part, at.offset});
  write(*at.object, at.offset, value);
}

void ShadowMemory::loosen(const Value& pointer) {
  begin_write(locate(pointer), {.is_loose = true});
}

bool ShadowMemory::is_empty_write(const Value& length) {
  if (length.number == 0 && trail_.decide(trail_.equal(length, 0))) return true;
  const Word longest = std::min(limits::longest_copy, code::all_ones(length.bits));
  trail_.require(trail_.less(length, plain_value(length.bits, longest)));
  return false;
}

std::int64_t ShadowMemory::begin_write(const Location& at, const Value& length) {
  std::int64_t& loose_from = at.object->loose_from;
  if (at.fixed_part || length.depends_on_inputs())
    loose_from = std::min({loose_from, at.fixed_part.value_or(at.offset), at.offset});
  if (length.number > limits::copied_bytes)
    loose_from = std::min(loose_from, at.offset + limits::copied_bytes);
  const auto count = static_cast<std::int64_t>(std::min<Word>(length.number, limits::copied_bytes));
  trail_.spend(count / cells_for_a_step);
  return count;
}

void ShadowMemory::copy_cells(const Location& to, const Location& from, std::int64_t count) {
  const bool goes_backward = to.object == from.object && to.offset > from.offset;
  for (std::int64_t done = 0; done < count; ++done) {
    const std::int64_t i = goes_backward ? count - 1 - done : done;
    Cell cell = cell_at(*from.object, from.offset + i);
    cell.is_loose = cell.is_loose || from.fixed_part.has_value();
    put(*to.object, to.offset + i, cell);
  }
}

void ShadowMemory::copy(const Value& to, const Value& from, const Value& length) {
  if (is_empty_write(length)) return;
  const Location source = locate(from);
  note_read(source);
  const Location at = locate(to);
  copy_cells(at, source, begin_write(at, length));
}

void ShadowMemory::fill(const Value& to, const Value& byte, const Value& length) {
  if (is_empty_write(length)) return;
  const Location at = locate(to);
  Object& object = *at.object;
  const Cell cell = byte_of(trail_.resize(byte, 8), 0);
  const bool fills_all =
      at.offset == 0 && !at.fixed_part && object.size > 0 && length.number >= static_cast<Word>(object.size);
  if (fills_all && !byte.depends_on_inputs()) {
    trail_.spend(object.size / page_bytes);
    erase_cells(home_of(object, 0), object.size);
    object.blank = Object::Blank::filled;
    object.fill = cell.number;
    object.spare_pages.clear();
    object.loose_from = length.depends_on_inputs() ? 0 : Object::reach;
    return;
  }
  const std::int64_t count = begin_write(at, length);
  for (std::int64_t i = 0; i < count; ++i) put(object, at.offset + i, cell);
}

void ShadowMemory::move_contents(Object& to, Object& from) {
  to.blank = from.blank;
  to.fill = from.fill;
  to.origin = from.origin;
  to.origin_start = from.origin_start;
  to.loose_from = from.loose_from;
  const std::int64_t end = from.spare_pages.empty() ? std::min(to.size, from.size) : to.size;
  const std::int64_t count = begin_write({.object = &to}, trail_.word(end));
  for (std::int64_t offset = 0; offset < count; ++offset) {
    if (is_written(from, offset)) put(to, offset, cell_at(from, offset));
  }
  to.spare_pages = std::move(from.spare_pages);
}

Value ShadowMemory::text_length(const Value& pointer) {
  Location at = locate(pointer);
  note_read(at);
  for (Word length = 0;; ++length, ++at.offset) {
    trail_.spend(2);
    const Cell cell = cell_at(*at.object, at.offset);
    if (const std::optional<Value> rest = length_of_input_text(at, cell))
      return trail_.apply(Op::add, pointer_bits_, *rest, trail_.word(length));
    if (trail_.decide(trail_.equal(read(at, {.bits = 8}), 0), 1)) return trail_.word(length);
  }
}

/// Unset unless the rest of the string is one from outside, or a copy of that.
std::optional<Value> ShadowMemory::length_of_input_text(const Location& at, const Cell& first) {
  if (first.kind != Cell::Kind::input || first.offset < 0) return std::nullopt;
  const Value end = text_end(first.origin);
  if (trail_.decide(trail_.less(end, trail_.word(first.offset)))) return std::nullopt;
  Value rest = trail_.apply(Op::subtract, pointer_bits_, end, trail_.word(first.offset));
  rest.is_loose = at.fixed_part.has_value();
  const auto last = static_cast<std::int64_t>(std::min<Word>(rest.number, limits::checked_text_bytes));
  trail_.spend(last / cells_for_a_step);
  for (std::int64_t distance = 1; distance <= last; ++distance) {
    const Cell cell = cell_at(*at.object, at.offset + distance);
    // A copy may have left out the zero, and have one written after it.
    const bool closes = distance == static_cast<std::int64_t>(rest.number) &&
                        cell.kind != Cell::Kind::input && cell.number == 0;
    if (!closes && !continues(first, cell, distance)) return std::nullopt;
  }
  return rest;
}

}  // namespace memcontract::machine
