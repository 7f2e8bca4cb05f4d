// Memory that is made as a run reads it: what an app passes in, what code without source writes, and private
// data.
#include <fmt/core.h>

#include <algorithm>

#include "checker/machine/shadow_memory.hpp"

namespace memcontract::machine {
namespace {

/// The bytes of a string are any but zero.
Value as_letter(Trail& trail, const Value& byte) {
  return trail.choose(trail.equal(byte, 0), plain_value(8, 'a'), byte);
}

std::string label_of_part(const Origin& origin, const code::Place& place, std::int64_t index) {
  if (const std::size_t dot = place.name.rfind('.'); dot != std::string::npos)
    return origin.source.label + (origin.is_pointer ? "->" : ".") + place.name.substr(dot + 1);
  return origin.is_pointer || index != 0 ? fmt::format("{}[{}]", origin.source.label, index)
                                         : origin.source.label;
}

}  // namespace

void ShadowMemory::give_origin(Object& object, Origin origin) {
  object.blank = Object::Blank::input;
  object.origin = origins_.size();
  origins_.push_back(std::move(origin));
}

Object& ShadowMemory::outside_object(support::Index pointer) {
  const auto [entry, added] = outside_.try_emplace(pointer, Object{.kind = Object::Kind::outside});
  if (!added) return entry->second;
  Origin origin = {.source = {.identity = support::Hasher().add("pointee").add(pointer).digest(),
                              .label = "an unknown address",
                              .kind = InputKind::guess}};
  if (pointer != support::no_index) {
    const Input& own = trail_.start.inputs[pointer];
    origin.source.label = own.label;
    origin.source.kind = own.kind == InputKind::argument ? InputKind::memory : own.kind;
    origin.is_pointer = true;
    origin.is_one_sided = own.is_one_sided;
    origin.indirections = own.indirections + 1;
  }
  give_origin(entry->second, std::move(origin));
  return entry->second;
}

/// Both are three words in libstdc++.
void ShadowMemory::lay_out_container(support::Index pointer, const code::Parameter& parameter) {
  const bool is_string = parameter.pointee.starts_with("std::basic_string<char,");
  const bool is_container = (is_string || parameter.item_size != 0) && !parameter.pointee.ends_with('*');
  if (!is_container || outside_.contains(pointer)) return;
  Inputs& inputs = trail_.start.inputs;
  const auto part = [&](const char* role, Input described) {
    return inputs.find(support::Hasher().add(role).add(pointer).digest(), pointer_bits_,
                       [&] { return described; });
  };
  const Input own = inputs[pointer];
  const support::Index items = part("items", {.label = own.label, .kind = own.kind, .is_pointer = true});
  const Value first = trail_.input(items, pointer_bits_);
  trail_.require_not_zero(first);
  Value end;
  if (is_string) {
    end = text_end(outside_object(items).origin);
  } else {
    const Value count =
        trail_.input(part("count", {.label = own.label + ".size()", .kind = own.kind}), pointer_bits_);
    trail_.require(trail_.less(count, trail_.word(limits::items_in_vector)));
    end = trail_.apply(
        code::Op::add, pointer_bits_, first,
        trail_.apply(code::Op::multiply, pointer_bits_, count, trail_.word(parameter.item_size)));
  }
  std::int64_t offset = 0;
  for (const Value& word : {first, end, end})
    write(outside_object(pointer), std::exchange(offset, offset + pointer_bits_ / 8), word);
}

/// What is uninitialised, or a local variable that is just one number and 0, is taken to be meant for that.
bool ShadowMemory::take_answer(Object& object, std::int64_t offset, const Source& source) {
  const bool is_empty = object.blank == Object::Blank::uninitialised && !is_written(object, offset);
  const bool is_local_number = object.kind == Object::Kind::stack && offset == 0 && object.size > 0 &&
                               object.size <= static_cast<std::int64_t>(sizeof(Word));
  if (!is_empty) {
    if (!is_local_number ||
        read({.object = &object}, {.bits = static_cast<std::uint8_t>(8 * object.size)}).number != 0)
      return false;
    erase_cells(home_of(object, 0), object.size);
  }
  Origin origin = {.source = source};
  origin.source.identity = trail_.next_identity(source.identity);
  give_origin(object, std::move(origin));
  object.origin_start = offset;
  return true;
}

void ShadowMemory::take_text(const Value& pointer, const Value& size, Source source) {
  const Location at = locate(pointer);
  const Word room = std::min<Word>(size.number, std::max<std::int64_t>(at.object->size - at.offset, 0));
  if (room == 0 || size.depends_on_inputs()) return loosen(pointer);
  source.identity = trail_.next_identity(support::Hasher().add("text").add(source.identity).digest());
  const auto origin = static_cast<support::Index>(origins_.size());
  origins_.push_back({.source = std::move(source)});
  const std::int64_t count = begin_write(at, trail_.word(room));
  for (std::int64_t i = 0; i < count; ++i)
    put(*at.object, at.offset + i, {.kind = Cell::Kind::input, .origin = origin, .offset = i});
  trail_.require(trail_.less(text_end(origin), trail_.word(room)));
}

/// It can have any value, and has the same in both builds.
Value ShadowMemory::withheld_byte(support::Index variable, std::int64_t offset, bool is_of_text) {
  const support::Digest identity =
      support::Hasher().add("withheld").add(build_.identity(variable).number).add(offset).digest();
  const auto describe = [] {
    return Input{.label = "private data", .kind = InputKind::withheld, .usual = 'a'};
  };
  const Value byte = trail_.input(trail_.start.inputs.find(identity, 8, describe), 8);
  return is_of_text ? as_letter(trail_, byte) : byte;
}

/// The offset of the first zero in outside memory.
Value ShadowMemory::text_end(support::Index origin) {
  const Origin& own = origins_[origin];
  const auto describe = [&] {
    return Input{.label = "strlen(" + own.source.label + ')',
                 .kind = own.source.kind,
                 .usual = 3,
                 .is_one_sided = own.is_one_sided};
  };
  const support::Index index = trail_.start.inputs.find(
      support::Hasher().add(own.source.identity).add("length").digest(), pointer_bits_, describe);
  if (own.source.question != 0) trail_.trace.questions[index] = own.source.question;
  return trail_.input(index, pointer_bits_);
}

/// An input is known by where the release has its field, so that a layout can change around it.
Value ShadowMemory::read_input(const Cell& first, int bytes, const code::Instruction& x) {
  const Origin& origin = origins_[first.origin];
  const code::Place& place = build_.image.program.places[x.value];
  // The inside of a container is not the app's to choose. Most containers are empty when they are all zeros.
  if (place.name.starts_with("std::") && origin.source.kind == InputKind::memory)
    return {.bits = 8 * bytes, .is_loose = true};
  const PlaceIdentity& identity = build_.place_identity(x.value);
  const std::int64_t offset = first.offset + identity.shift.value_or(0);
  const bool is_field = place.name.find('.') != std::string::npos;
  const bool is_own_field = is_field && !identity.shift;
  const bool is_text = x.value == 0 && bytes == 1 && offset >= 0;
  const support::Digest field = is_field ? identity.number : 0;
  const support::Index index = trail_.start.inputs.find(
      support::Hasher().add(origin.source.identity).add(offset).add(is_own_field ? field : 0).digest(),
      8 * bytes, [&] {
        return Input{.label = label_of_part(origin, place, offset / bytes),
                     .kind = origin.source.kind,
                     .is_pointer = x.is_pointer,
                     .usual = is_text ? 'a' : 1U,
                     .indirections = origin.indirections,
                     .is_one_sided = origin.is_one_sided || is_own_field,
                     .field = field};
      });
  Input& known = trail_.start.inputs[index];
  const bool is_read_as_another_field = field != 0 && known.field != 0 && known.field != field;
  if (is_read_as_another_field && !trail_.start.is_release) known.is_one_sided = true;
  if (origin.source.question != 0) trail_.trace.questions[index] = origin.source.question;
  const Value value = trail_.input(index, 8 * bytes);
  if (!is_text) return value;
  // The bytes of a string must agree with its length.
  const Value end = text_end(first.origin);
  const Value is_within = trail_.less(trail_.word(offset), end);
  const Value letter = as_letter(trail_, value);
  return trail_.choose(is_within, letter, trail_.choose(trail_.equal(end, offset), plain_value(8, 0), value));
}

}  // namespace memcontract::machine
