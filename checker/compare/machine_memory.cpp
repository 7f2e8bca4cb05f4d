// The Machine's memory. Its own objects lie at plain addresses. What an app passes in has no address: it is
// found by the input that points to it, and its contents become inputs as they are read.
#include <fmt/core.h>

#include <algorithm>

#include "checker/compare/machine.hpp"

namespace memcontract::compare {
namespace {

using code::Instruction;
using code::Node;
using code::Op;

/// An access this close to address 0 is through a null pointer.
constexpr std::uint64_t null_page = 4096;
/// An index into a table with no more rows than this is tried with each value.
constexpr std::int64_t longest_constant_table = 64;
constexpr std::int64_t longest_variable_table = 8;

std::int64_t byte_count(int bits) {
  return (bits + 7) / 8;
}

/// Rounded up so that any alignment that code may test for holds.
std::uint64_t span_of(std::int64_t size, const AddressSpace& space) {
  return (size / space.gap + 3) * space.gap;
}

}  // namespace

std::uint64_t Machine::address_of(support::Index symbol) {
  const Matching& matching = world_.builds.matching;
  const auto [entry, added] = world_.address_by_identity.try_emplace(matching.identity(side_, symbol));
  if (!added) return entry->second;
  Both<support::Index> both;
  both[side_] = symbol;
  both[other(side_)] = matching.counterpart(side_, symbol);
  std::int64_t size = 0;
  for (const Side side : both_sides) {
    if (both[side] != support::no_index)
      size = std::max<std::int64_t>(size, world_.builds.symbol(side, both[side]).size);
  }
  const AddressSpace space = AddressSpace::of(pointer_bits_);
  entry->second = space.symbols + world_.symbols_end + space.gap;
  world_.symbols_end += span_of(size, space);
  if (space.symbols + world_.symbols_end > space.stack) cut("its variables are too large to model");
  world_.symbol_by_address[entry->second] = both;
  return entry->second;
}

support::Index Machine::function_at(const Value& address) const {
  const auto found = world_.symbol_by_address.find(address.number);
  if (address.term != nullptr || found == world_.symbol_by_address.end()) return support::no_index;
  const support::Index symbol = found->second[side_];
  return symbol != support::no_index && program_.symbols[symbol].is_function() ? symbol : support::no_index;
}

std::uint64_t Machine::add_object(Object object) {
  const AddressSpace space = AddressSpace::of(pointer_bits_);
  const bool is_block = object.kind == Object::Kind::block;
  std::uint64_t& end = is_block ? heap_end_ : stack_end_;
  const std::uint64_t address = end + space.gap;
  end += span_of(object.size, space);
  if (end > (is_block ? space.end : space.heap)) cut("it takes more memory than can be modelled");
  spend(8);
  objects_.emplace(address, std::move(object));
  return address;
}

Cell Machine::input_cell(Origin origin) {
  origins_.push_back(std::move(origin));
  return {.kind = Cell::Kind::input, .origin = static_cast<support::Index>(origins_.size() - 1)};
}

/// The object in or next to which an address lies, with its own address; null if there is none.
std::pair<std::uint64_t, Machine::Object*> Machine::object_at(std::uint64_t address) {
  const AddressSpace space = AddressSpace::of(pointer_bits_);
  if (address < space.symbols || address >= space.end) return {};
  if (address >= space.stack) {
    const auto after = objects_.upper_bound(address + space.gap / 2);
    if (after == objects_.begin()) return {};
    auto& [start, object] = *std::prev(after);
    return address < start + object.size + space.gap ? std::pair(start, &object)
                                                     : std::pair<std::uint64_t, Object*>();
  }
  const auto after = world_.symbol_by_address.upper_bound(address + space.gap / 2);
  if (after == world_.symbol_by_address.begin()) return {};
  const std::uint64_t start = std::prev(after)->first;
  const support::Index index = std::prev(after)->second[side_];
  if (index == support::no_index || program_.symbols[index].is_function()) return {};
  const auto [entry, added] = objects_.try_emplace(start);
  if (!added) return {start, &entry->second};
  const code::Symbol& variable = program_.symbols[index];
  const bool is_fixed = graph_.memory.is_fixed(index);
  const bool is_set_outside = graph_.memory.is_set_outside(index);
  Cell contents{.kind = Cell::Kind::initial, .origin = index};
  if (is_set_outside || (scenario_.from_any_state && !is_fixed)) {
    contents =
        input_cell({.identity = support::Hasher().add("variable").add(start).digest(),
                    .label = variable.name,
                    .kind = is_set_outside ? InputKind::environment : InputKind::state,
                    .is_one_sided = world_.builds.matching.counterpart(side_, index) == support::no_index});
  }
  entry->second = {.kind = Object::Kind::variable,
                   .size = variable.size,
                   .contents = Contents(contents),
                   .is_fixed = is_fixed};
  return {start, &entry->second};
}

Machine::Object& Machine::outside_object(support::Index pointer) {
  const auto [entry, added] = outside_.try_emplace(pointer);
  if (!added) return entry->second;
  Origin origin{.identity = support::Hasher().add("pointee").add(pointer).digest(),
                .label = "an unknown address",
                .kind = InputKind::guess};
  if (pointer != support::no_index) {
    const Input& own = world_.inputs[pointer];
    origin = {.identity = origin.identity,
              .label = own.label,
              .kind = own.kind == InputKind::argument ? InputKind::memory : own.kind,
              .is_pointer = true,
              .is_one_sided = own.is_one_sided,
              .indirections = own.indirections + 1};
  }
  return entry->second = {.kind = Object::Kind::outside, .contents = Contents(input_cell(std::move(origin)))};
}

/// A string or a vector that an app passes is a valid one, of any length. Both are three words in libstdc++.
void Machine::lay_out_container(support::Index pointer, const code::Parameter& parameter) {
  const bool is_string = parameter.pointee.starts_with("std::basic_string<char,");
  if ((!is_string && parameter.item_size == 0) || parameter.pointee.ends_with('*')) return;
  const auto part = [&](const char* role, Input described) {
    return world_.inputs.find(support::Hasher().add(role).add(pointer).digest(), pointer_bits_,
                              [&] { return described; });
  };
  const Input own = world_.inputs[pointer];
  const support::Index items = part("items", {.label = own.label, .kind = own.kind, .is_pointer = true});
  const Value first = input(items, pointer_bits_);
  require(apply(Op::less, 1, number(pointer_bits_, 0), first));
  std::array<Value, 3> words = {first};
  if (is_string) {
    words[1] = words[2] = string_end(outside_object(items).contents.at(0).origin);
  } else {
    constexpr std::uint64_t most_items = 1 << 10;
    const Value count =
        input(part("count", {.label = own.label + ".size()", .kind = own.kind}), pointer_bits_);
    require(apply(Op::less, 1, count, number(pointer_bits_, most_items)));
    words[1] = words[2] =
        apply(Op::add, pointer_bits_, first,
              apply(Op::multiply, pointer_bits_, count, number(pointer_bits_, parameter.item_size)));
  }
  const std::int64_t word = pointer_bits_ / 8;
  for (std::int64_t i = 0; i < std::ssize(words); ++i)
    outside_object(pointer).contents.write(i * word,
                                           {.kind = Cell::Kind::value, .length = word, .value = words[i]});
}

/// Decides which of several addresses is meant.
Value Machine::without_choices(Value address) {
  for (support::Index option = 0; address.term != nullptr; ++option) {
    const Term term = address.term;
    const TermList parts = term->kind == Node::Kind::sum ? term->operands : TermList{term};
    const auto found = std::ranges::find_if(parts, [](Term part) { return part->is(Op::select); });
    if (found == parts.end()) break;
    const Term choice = *found;
    const Term taken = choice->operands[decide(from_term(choice->operands[0]), option) ? 1 : 2];
    TermList replaced = parts;
    replaced[found - parts.begin()] = taken;
    const Term simpler = term == choice ? taken : terms_.rebuild(term, replaced);
    address.term = simpler->is_constant() ? nullptr : simpler;
  }
  return address;
}

/// The input that an address is based on, or null.
Term Machine::outside_pointer(Term address) const {
  if (address->is(code::Source::input)) return address;
  if (address->kind != Node::Kind::sum) return nullptr;
  for (std::size_t i = 0; i < address->operands.size(); ++i) {
    const Term part = address->operands[i];
    if (!part->is(code::Source::input) || address->factors[i] != 1) continue;
    // A pointer that came as an integer, as in a small struct that is passed in registers.
    const bool is_plain_offset = address->operands.size() == 1 && address->value < null_page;
    if (world_.inputs[part->value].is_pointer || is_plain_offset) return part;
  }
  return nullptr;
}

Machine::Location Machine::locate(const Value& pointer) {
  const Value address = without_choices(resize(pointer, pointer_bits_));
  const auto distance = [&](std::uint64_t to, std::uint64_t from) {
    return code::as_signed(to - from, pointer_bits_);
  };
  const std::uint64_t fixed = address.term == nullptr                 ? address.number
                              : address.term->kind == Node::Kind::sum ? address.term->value
                                                                      : 0;
  Location at;
  bool is_exact = address.term == nullptr;
  std::uint64_t start = 0;
  if (const Term base = is_exact ? nullptr : outside_pointer(address.term)) {
    const Value own = from_term(base);
    require(apply(Op::bit_xor, 1, apply(Op::equal, 1, own, number(pointer_bits_, 0)), number(1, 1)));
    at = {.object = &outside_object(base->value), .offset = distance(address.number, own.number)};
    is_exact = address.term->operands.size() <= 1;
  } else {
    std::tie(start, at.object) = object_at(fixed);
    if (at.object == nullptr) std::tie(start, at.object) = object_at(address.number);
    if (at.object == nullptr && address.number < null_page) {
      // With other inputs it might not have crashed, and the run cannot say with which.
      run_.is_loose = run_.is_loose || !is_exact || address.is_loose;
      throw Crash();
    }
    if (at.object == nullptr) at.object = &outside_object(support::no_index);
    at.offset = distance(address.number, start);
  }
  if (at.object->is_freed || std::abs(at.offset) >= Contents::reach) throw Crash();
  if (!is_exact) at.fixed_part = distance(fixed, start);
  if (address.is_loose) at.fixed_part = 0;
  return at;
}

void Machine::note_read(const Location& at) {
  if (at.object->kind == Object::Kind::variable && !at.object->is_fixed) run_.reads_state = true;
}

/// Makes the index into a variable a decision, if it has few values. Whether the offset is exact now.
bool Machine::enumerate_offset(Location& at, const Value& pointer, int bits) {
  const Value address = without_choices(resize(pointer, pointer_bits_));
  const Object& table = *at.object;
  const bool is_sized = table.kind == Object::Kind::variable && table.size >= byte_count(bits);
  if (!is_sized || address.term == nullptr || address.is_loose || address.term->kind != Node::Kind::sum)
    return false;
  const Value offset =
      apply(Op::subtract, pointer_bits_, address, number(pointer_bits_, address.number - at.offset));
  require(apply(Op::less, 1, offset, number(pointer_bits_, table.size - byte_count(bits) + 1)));
  const auto stride =
      static_cast<std::int64_t>(std::min<std::uint64_t>(std::ranges::min(address.term->factors), table.size));
  if (table.size / stride > (table.is_fixed ? longest_constant_table : longest_variable_table)) return false;
  for (std::int64_t row = at.offset % stride; row < table.size; row += stride) {
    if (decide(apply(Op::equal, 1, offset, number(pointer_bits_, row)), row + 1)) break;
  }
  at.fixed_part.reset();
  return true;
}

Value Machine::load(const Value& address, const Instruction& x) {
  const bool is_register =
      x.is_volatile && address.term == nullptr && object_at(address.number).second == nullptr;
  if (is_register)
    return reading(support::Hasher().add("register").add(address.number).digest(),
                   fmt::format("the register at {:#x}", address.number), x);
  Location at = locate(address);
  if (at.fixed_part) enumerate_offset(at, address, x.bits);
  // An interrupt may have changed it.
  if (x.is_volatile && at.object->kind == Object::Kind::variable &&
      at.object->contents.at(at.offset).kind != Cell::Kind::value)
    return reading(support::Hasher().add("volatile").add(address.number).digest(),
                   program_.places[x.value].name, x);
  return read(at, x);
}

Value Machine::read(const Location& at, const Instruction& x) {
  note_read(at);
  const std::int64_t length = byte_count(x.bits);
  Cell cell = at.object->contents.at(at.offset);
  Value whole;
  if (cell.length >= length) {
    cell.length = length;
    whole = read_cell(cell, x);
  } else {
    whole = number(static_cast<int>(8 * length), 0);
    std::uint64_t shift = 0;
    for (const Cell& part : at.object->contents.read(at.offset, length)) {
      const Value piece = resize(read_cell(part, {}), whole.bits);
      whole = apply(Op::add, whole.bits, whole,
                    apply(Op::shift_left, whole.bits, piece, number(whole.bits, shift)));
      shift += 8 * part.length;
    }
  }
  whole.is_loose = whole.is_loose || at.fixed_part.has_value() || at.offset + length > at.object->loose_from;
  return resize(whole, x.bits);
}

/// The cell is at most 8 bytes long.
Value Machine::read_cell(const Cell& cell, const Instruction& x) {
  const int bits = static_cast<int>(8 * cell.length);
  switch (cell.kind) {
    case Cell::Kind::value:
      if (cell.offset == 0) return resize(cell.value, bits);
      return resize(
          apply(Op::shift_right, cell.value.bits, cell.value, number(cell.value.bits, 8 * cell.offset)),
          bits);
    case Cell::Kind::fill:
      return apply(Op::multiply, bits, resize(cell.value, bits), number(bits, 0x0101'0101'0101'0101));
    case Cell::Kind::initial:
      return read_initial(cell);
    case Cell::Kind::input:
      return read_input(cell, x);
    default:
      // Code that is right does not depend on it, as on the rest of a word of bit-fields.
      return number(bits, 0);
  }
}

Value Machine::read_initial(const Cell& cell) {
  const code::Symbol& variable = program_.symbols[cell.origin];
  Frame frame{.function = cell.origin, .symbol = variable};
  const bool is_omitted = variable.omitted != 0 && cell.offset + cell.length > std::ssize(variable.bytes);
  Value value{.bits = static_cast<int>(8 * cell.length), .is_loose = is_omitted};
  for (std::int64_t i = 0; i < cell.length; ++i) {
    const std::int64_t offset = cell.offset + i;
    std::uint64_t byte = offset >= 0 && offset < std::ssize(variable.bytes)
                             ? static_cast<unsigned char>(variable.bytes[offset])
                             : 0;
    const auto after = std::ranges::upper_bound(variable.computed, offset, {}, &code::ComputedValue::offset);
    if (after != variable.computed.begin() &&
        offset - after[-1].offset < byte_count(variable.instructions[after[-1].instruction].bits)) {
      frame.values.resize(variable.instructions.size());
      byte = operand(frame, after[-1].instruction).number >> 8 * (offset - after[-1].offset) & 0xff;
    }
    if (variable.private_part_in(offset, 1) == nullptr) value.number |= byte << 8 * i;
  }
  for (std::int64_t i = 0; i < cell.length && !variable.private_parts.empty(); ++i) {
    const code::DataPart* part = variable.private_part_in(cell.offset + i, 1);
    if (part == nullptr) continue;
    const Value byte = resize(withheld_byte(cell.origin, cell.offset + i, part->is_text), value.bits);
    value =
        apply(Op::add, value.bits, value, apply(Op::shift_left, value.bits, byte, number(value.bits, 8 * i)));
  }
  return value;
}

/// It can have any value, and has the same in both builds.
Value Machine::withheld_byte(support::Index variable, std::int64_t offset, bool is_of_text) {
  const support::Digest identity = support::Hasher()
                                       .add("withheld")
                                       .add(world_.builds.matching.identity(side_, variable))
                                       .add(offset)
                                       .digest();
  const auto describe = [] {
    return Input{.label = "private data", .kind = InputKind::withheld, .usual = 'a'};
  };
  const Value byte = input(world_.inputs.find(identity, 8, describe), 8);
  return is_of_text ? choose(apply(Op::equal, 1, byte, number(8, 0)), number(8, 'a'), byte) : byte;
}

/// The offset of the first zero in outside memory.
Value Machine::string_end(support::Index index) {
  const Origin& origin = origins_[index];
  const auto describe = [&] {
    return Input{.label = "strlen(" + origin.label + ')',
                 .kind = origin.kind,
                 .usual = 3,
                 .is_one_sided = origin.is_one_sided};
  };
  return input(world_.inputs.find(support::Hasher().add(origin.identity).add("length").digest(),
                                  pointer_bits_, describe),
               pointer_bits_);
}

/// An input is known by where the release has its field, so that a layout can change around it.
Value Machine::read_input(const Cell& cell, const Instruction& x) {
  const Origin origin = origins_[cell.origin];
  const Matching& matching = world_.builds.matching;
  const code::Place& place = program_.places[x.value];
  const support::Index twin = matching.place_counterpart(side_, x.value);
  const bool is_field = place.name.find('.') != std::string::npos;
  // The inside of a container is not the app's to choose. Most containers are empty when they are all zeros.
  if (place.name.starts_with("std::") && origin.kind == InputKind::memory)
    return {.bits = static_cast<int>(8 * cell.length), .is_loose = true};
  std::int64_t offset = cell.offset;
  if (side_ == Side::now && twin != support::no_index)
    offset += std::int64_t{world_.builds.program(Side::then).places[twin].offset} - place.offset;
  const bool is_own_field = is_field && twin == support::no_index;
  const bool is_text = x.value == 0 && cell.length == 1 && offset >= 0;
  const support::Digest field = is_field ? matching.place_identity(side_, x.value) : 0;
  const int bits = static_cast<int>(8 * cell.length);
  const support::Index index = world_.inputs.find(
      support::Hasher().add(origin.identity).add(offset).add(is_own_field ? field : 0).digest(), bits, [&] {
        std::string label = origin.label;
        if (is_field) {
          label += (origin.is_pointer ? "->" : ".") + place.name.substr(place.name.rfind('.') + 1);
        } else if (origin.is_pointer || offset != 0) {
          label += fmt::format("[{}]", offset / cell.length);
        }
        return Input{.label = std::move(label),
                     .kind = origin.kind,
                     .is_pointer = x.is_pointer,
                     .usual = is_text ? 'a' : 1U,
                     .indirections = origin.indirections,
                     .is_one_sided = origin.is_one_sided || is_own_field,
                     .field = field};
      });
  Input& known = world_.inputs[index];
  if (field != 0 && known.field != 0 && known.field != field && side_ == Side::now) known.is_one_sided = true;
  const Value value = input(index, bits);
  if (!is_text) return value;
  // The bytes of a string must agree with its length.
  const Value end = string_end(cell.origin);
  const Value here = number(pointer_bits_, offset);
  const Value letter = choose(apply(Op::equal, 1, value, number(8, 0)), number(8, 'a'), value);
  return choose(apply(Op::less, 1, here, end), letter,
                choose(apply(Op::equal, 1, here, end), number(8, 0), value));
}

void Machine::store(const Value& address, const Value& value) {
  const AddressSpace space = AddressSpace::of(pointer_bits_);
  const bool is_low_register =
      pointer_bits_ == 16 && address.term == nullptr && address.number > 0 && address.number < space.symbols;
  if (is_low_register) return;
  Location at = locate(address);
  if (at.fixed_part && !enumerate_offset(at, address, value.bits))
    at.object->loose_from = std::min({at.object->loose_from, *at.fixed_part, at.offset});
  const std::int64_t length = byte_count(value.bits);
  at.object->contents.write(
      at.offset,
      {.kind = Cell::Kind::value, .length = length, .value = resize(value, static_cast<int>(8 * length))});
}

void Machine::write(const Value& address, const std::vector<Cell>& cells, const Value& length) {
  const Location at = locate(address);
  if (at.fixed_part || length.term != nullptr || length.is_loose)
    at.object->loose_from = std::min({at.object->loose_from, at.fixed_part.value_or(at.offset), at.offset});
  spend(4 * std::ssize(cells));
  std::int64_t offset = at.offset;
  for (const Cell& cell : cells) {
    at.object->contents.write(offset, cell);
    offset += cell.length;
  }
}

Value Machine::string_length(const Value& address) {
  Location at = locate(address);
  note_read(at);
  for (std::int64_t length = 0;; ++length, ++at.offset) {
    spend(4);
    const Cell cell = at.object->contents.at(at.offset);
    if (cell.kind == Cell::Kind::input && cell.offset >= 0) {
      const Value end = string_end(cell.origin);
      const Value start = number(pointer_bits_, cell.offset);
      if (!decide(apply(Op::less, 1, end, start))) {
        Value whole = apply(Op::add, pointer_bits_, end, number(pointer_bits_, length - cell.offset));
        whole.is_loose = at.fixed_part.has_value();
        // A copy may have left out the zero, and have one written after it.
        const auto rest = static_cast<std::int64_t>(end.number) - cell.offset;
        if (rest < cell.length) return whole;
        const Cell next = at.object->contents.at(at.offset + cell.length);
        const bool is_closed = next.kind == Cell::Kind::value || next.kind == Cell::Kind::fill;
        if (rest == cell.length && is_closed && (next.value.number & 0xff) == 0) return whole;
      }
    }
    const code::DataPart* withheld = cell.kind == Cell::Kind::initial
                                         ? program_.symbols[cell.origin].private_part_in(cell.offset, 1)
                                         : nullptr;
    if (withheld != nullptr && withheld->is_text) continue;
    if (decide(apply(Op::equal, 1, read(at, {.bits = 8}), number(8, 0)), 1))
      return number(pointer_bits_, length);
  }
}

std::uint64_t Machine::variadic_area(const Frame& frame) {
  const std::int64_t word = pointer_bits_ / 8;
  const std::uint64_t address = add_object({.size = 8 * std::ssize(frame.extra_arguments) + 8});
  std::int64_t offset = 0;
  for (const Value& extra : frame.extra_arguments) {
    const std::int64_t length = std::max(word, byte_count(extra.bits));
    offset = pointer_bits_ == 16 ? offset : (offset + length - 1) / length * length;
    store(number(pointer_bits_, address + offset), extra);
    offset += length;
  }
  return address;
}

}  // namespace memcontract::compare
