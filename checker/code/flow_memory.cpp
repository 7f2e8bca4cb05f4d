// The FlowReader's memory. A load gives what was stored through the same pointer, or else an unknown that is
// named after the field and after what may have written it since. Two pointers are taken to be apart.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "checker/code/flow_reader.hpp"
#include "checker/code/limits.hpp"
#include "checker/support/ascii.hpp"

namespace memcontract::code {
namespace {

using support::Hasher;
using support::Index;
using support::no_index;

std::uint64_t bytes_in(int bits) {
  return (bits + 7) / 8;
}

bool is_field(const Place& place) {
  return place.name.find('.') != std::string::npos;
}

}  // namespace

const Symbol* FlowReader::symbol_at(Term address) const {
  const auto found = symbols_.find(address);
  return found == symbols_.end() ? nullptr : &program_.symbols[found->second];
}

/// The same in both builds for the same value, though layouts differ.
support::Digest FlowReader::identity_of(Term value) {
  const Term object = unknowns_.object_of(value);
  if (object->kind != Node::Kind::variable || !unknowns_[object].is_pointer)
    return unknowns_.without_layout(value)->id;
  const Term plain = unknowns_.without_layout(value);
  support::Digest parts = 0;
  for (const Term part : variables_in({plain}))
    parts += Hasher().add(part->is(Source::slot) ? 0 : part->id + 1).digest();
  const bool has_own_offset =
      plain->kind == Node::Kind::sum && !object->is(Source::address) && !object->is(Source::slot);
  return Hasher().add(parts).add(has_own_offset ? plain->value : 0).digest();
}

/// Readings on one path are numbered in order, and those on different paths alike. One that was made since
/// the given time is not made again.
int FlowReader::ordinal_of(support::Digest identity, Reading reading, std::size_t fresh_since) {
  std::vector<Reading>& earlier = readings_[identity];
  steps_ += std::ssize(earlier) / 8;
  for (auto at = earlier.rbegin(); at != earlier.rend(); ++at) {
    if (!conditions_.overlap(at->when, reading.when)) continue;
    if (at->exactly == reading.exactly && at->time >= fresh_since) return at->ordinal;
    reading.ordinal = std::max(reading.ordinal, at->ordinal + 1);
  }
  reading.time = writes_.size();
  earlier.push_back(reading);
  return reading.ordinal;
}

/// A callee does not know which variable it is given the address of.
Index FlowReader::place_at(Term address, const Instruction& access) const {
  const Symbol* variable = symbol_at(address);
  return access.value == 0 && variable != nullptr ? variable->place : static_cast<Index>(access.value);
}

Term FlowReader::load(Frame& frame, const Instruction& x) {
  const Symbol& symbol = frame.symbol;
  const Index pointer = symbol.operands(x).front();
  Access access{.place = static_cast<Index>(x.value), .bits = x.bits, .is_pointer = x.is_pointer};
  const Place& place = program_.places[access.place];
  if (is_field(place) && request_.is_unset && request_.is_unset(access.place))
    return terms_.constant(x.bits, 0);
  if (symbol.instructions[pointer].op == Op::add && pointer >= symbol.first_executed()) {
    const Instruction& distance = symbol.instructions[symbol.operands(pointer)[1]];
    if (distance.op == Op::constant && distance.value != place.offset) access.element = distance.value;
  }
  std::vector<Alternative> options = unknowns_.alternatives(value(frame, pointer), when_);
  for (auto& [when, address] : options) {
    access.address = address;
    access.place = place_at(address, x);
    if (const Term object = unknowns_.object_of(address); object->is(Source::parameter))
      flow_.reads_through[object] = conditions_.either(flow_.reads_through[object], when);
    if (is_field(place))
      flow_.records.try_emplace(unknowns_.object_of(address),
                                std::string_view(place.name).substr(0, place.name.rfind('.')));
    const Write interrupt = {};
    address = x.is_volatile && !address->has(Source::slot)
                  ? unknown_contents(access, when, &interrupt, writes_.size() + 1)
                  : read(access, when, writes_.size());
  }
  return unknowns_.merge(std::move(options));
}

bool FlowReader::may_change(const Write& write, const Access& access, Term object, Term offset) {
  if (write.object != object && (write.object != nullptr || object->is(Source::slot) || access.place == 0))
    return false;
  if (write.callee != no_index)
    return live_.may_write(write.callee, access.place) ||
           (write.object != nullptr && live_.may_write(write.callee, 0));
  const MemoryUses& memory = live_.graph.memory;
  if (write.place != 0 && access.place != 0 && memory.group_of(write.place) != memory.group_of(access.place))
    return false;
  const Term gap = write.offset == nullptr ? nullptr : terms_.subtract(offset, write.offset);
  if (gap == nullptr || !gap->is_constant()) return true;
  const std::int64_t start = as_signed(gap->value, gap->bits);
  return start + static_cast<std::int64_t>(bytes_in(access.bits)) > 0 &&
         (write.length == 0 || start < static_cast<std::int64_t>(write.length));
}

/// What is there after the first so many writes.
Term FlowReader::read(const Access& access, Condition when, std::size_t time) {
  const Term object = unknowns_.object_of(access.address);
  const Term offset = unknowns_.with_layout(terms_.subtract(access.address, object));
  const Index variable = symbol_at(object) != nullptr ? symbols_.at(object) : no_index;
  const bool is_fixed = variable != no_index && live_.graph.memory.is_fixed(variable);
  if (const Term fixed = is_fixed ? initial_value(access, object, offset) : nullptr) return fixed;
  const bool is_new_state = variable != no_index && request_.is_new_state && request_.is_new_state(variable);
  const bool is_untouched = is_new_state && request_.is_first_call;
  flow_.reads_new_state = flow_.reads_new_state || is_new_state;
  std::vector<Alternative> options;
  const Write* last = nullptr;
  steps_ += static_cast<std::int64_t>(time / 32);
  for (; time > 0 && when != never; --time) {
    const Write& write = writes_[time - 1];
    if (is_untouched && write.object != object) continue;
    if (!may_change(write, access, object, offset) || !conditions_.overlap(write.when, when)) continue;
    const Term gap = write.kind == Write::Kind::unknown ? nullptr : terms_.subtract(offset, write.offset);
    const bool is_inside = gap != nullptr && gap->is_constant() && as_signed(gap->value, gap->bits) >= 0 &&
                           gap->value + bytes_in(access.bits) <= write.length;
    if (!is_inside) {
      last = &write;
      break;
    }
    const Condition here = conditions_.both(when, write.when);
    Term found = terms_.constant(access.bits, 0);
    if (write.kind == Write::Kind::value) {
      const int bits = write.value->bits;
      found = terms_.resize(
          terms_.apply(Op::shift_right, bits, write.value, terms_.constant(bits, 8 * gap->value)),
          access.bits);
    } else if (write.kind == Write::Kind::copy) {
      Access original = access;
      original.address = terms_.add(write.value, gap);
      found = read(original, here, time - 1);
    }
    options.push_back({here, found});
    when = conditions_.without(when, write.when);
  }
  const Term first = is_untouched && last == nullptr ? initial_value(access, object, offset) : nullptr;
  if (when != never)
    options.push_back({when, first != nullptr ? first : unknown_contents(access, when, last, time)});
  return unknowns_.merge(std::move(options));
}

/// Null unless it reads a known part of the variable.
Term FlowReader::initial_value(const Access& access, Term object, Term offset) {
  const Symbol* variable = symbol_at(object);
  if (!offset->is_constant()) return nullptr;
  const std::uint64_t start = offset->value;
  const std::uint64_t length = bytes_in(access.bits);
  if (variable->omitted != 0 || start + length > variable->size ||
      variable->private_part_in(start, length) != nullptr)
    return nullptr;
  const auto part = std::ranges::lower_bound(variable->computed, start, {}, &ComputedValue::offset);
  if (part != variable->computed.end() && part->offset < start + length) {
    Frame own{.function = symbols_.at(object),
              .symbol = *variable,
              .values = TermList(variable->instructions.size())};
    return part->offset == start ? terms_.resize(value(own, part->instruction), access.bits) : nullptr;
  }
  std::uint64_t number = 0;
  if (start < variable->bytes.size())
    std::memcpy(&number, variable->bytes.data() + start, std::min(length, variable->bytes.size() - start));
  return terms_.constant(access.bits, number);
}

/// `last` is what may have written it most lately, at that time; or null.
Term FlowReader::unknown_contents(const Access& access, Condition when, const Write* last, std::size_t time) {
  const Place& place = program_.places[access.place];
  const Term object = unknowns_.object_of(access.address);
  const Term offset = unknowns_.with_layout(terms_.subtract(access.address, object));
  Hasher identity = Hasher().add(identities_.places[access.place]);
  if (is_field(place)) {
    const Term plain = unknowns_.without_layout(access.address);
    const Term constant_part =
        terms_.constant(plain->bits, plain->kind == Node::Kind::sum ? plain->value : 0);
    identity.add(identity_of(terms_.subtract(plain, constant_part))).add(access.element);
  } else {
    identity.add(identity_of(access.address)).add(object->is(Source::address) ? offset->id : 0);
  }
  if (const Symbol* variable = symbol_at(object); variable != nullptr && !variable->is_function()) {
    const bool is_one_part = offset->is_constant() && variable->computed.empty() && variable->omitted == 0;
    std::string first_value = variable->bytes.substr(
        std::min<std::size_t>(offset->value, variable->bytes.size()), bytes_in(access.bits));
    first_value.resize(bytes_in(access.bits));
    identity.add(is_one_part ? support::digest_of(first_value)
                             : initial_contents(symbols_.at(object), limits::content_depth));
  }
  if (last != nullptr && last->identity != 0) identity.add(last->identity);
  const int ordinal = ordinal_of(identity.digest(), {.exactly = access.address->id, .when = when}, time);
  return unknowns_.find(Source::load, access.bits, identity.add(ordinal), [&] {
    const bool is_named_pointer = object->kind == Node::Kind::variable && !object->is(Source::computed);
    const std::string field = place.name.substr(place.name.rfind('.') + 1);
    const std::string owner = is_named_pointer ? unknowns_[object].name : "";
    const bool is_own_name =
        !is_field(place) || !is_named_pointer || object->is(Source::slot) || owner.size() > 40;
    const std::string name = access.place == 0
                                 ? (object->is(Source::slot) ? owner : '*' + unknowns_.text(object))
                             : is_own_name     ? place.name
                             : owner == "this" ? field
                                               : owner + (object->is(Source::address) ? "." : "->") + field;
    return Unknown{
        .name = name,
        .kind = identities_.places[access.place],
        .holder = {.identity = access.place == 0 ? 0 : identities_.places[access.place], .is_place = true},
        .is_pointer = access.is_pointer,
        .is_one_sided = access.place != 0 && !identities_.has_twin_place[access.place]};
  });
}

void FlowReader::store(Frame& frame, const Instruction& x) {
  const Term address = value(frame, frame.symbol.operands(x).front());
  const Term stored = operand(frame, x, 1);
  const Index place = place_at(address, x);
  const support::Digest where = identities_.places[place];
  write(address, {.kind = Write::Kind::value,
                  .length = bytes_in(stored->bits),
                  .value = stored,
                  .place = place,
                  .identity = identity_of(stored)});
  const Term object = unknowns_.object_of(address);
  const bool is_local = object->is(Source::slot);
  hand_over(stored, where, {.identity = place == 0 ? 0 : where, .is_place = true}, Handover::Way::store);
  if (const Symbol* named = symbol_at(stored); named != nullptr && named->is_function() && frame.is_authors &&
                                               live_.may_touch_heap(symbols_.at(stored))) {
    add_event(frame, {.kind = Event::Kind::store,
                      .what = identities_.symbols[symbols_.at(stored)],
                      .name = fmt::format("{}() in {}", short_name(*named),
                                          place == 0 ? "a pointer" : program_.places[place].name),
                      .is_callback = true,
                      .summary = request_.summary(symbols_.at(stored))});
  }
  // In `free(ring[i]); ring[i] = malloc(n);` the index decides how many blocks there are.
  const auto empties_it = [&](const Event& event) {
    return event.kind == Event::Kind::release && event.resource.holder.identity == where;
  };
  TermList indexes = variables_in({unknowns_.without_layout(address)});
  std::erase(indexes, object);
  if (place != 0 && !indexes.empty() && stored->is(Source::result) &&
      std::ranges::any_of(flow_.events, empties_it)) {
    const Term index = unknowns_.without_layout(terms_.subtract(address, object));
    const Term slot = unknowns_.stand_in(index->kind == Node::Kind::sum ? index->operands.back() : index, {});
    add_event(frame, {.kind = Event::Kind::store,
                      .what = where + 1,
                      .name = program_.places[place].name,
                      .values = {slot},
                      .steers = {.choice = true},
                      .is_index = true});
  }

  const auto number =
      static_cast<std::size_t>(std::ranges::find(flow_.parameters, object) - flow_.parameters.begin());
  const bool is_output = place == 0 && number < flow_.parameters.size() && outermost_.steering != nullptr;
  const Steers steers = is_output
                            ? outermost_.steering->output(outermost_.steered_as, unknowns_[object].parameter)
                        : request_.steers && identities_.has_twin_place[place] ? request_.steers(where)
                                                                               : Steers();
  // A local variable steers through the calls that it is given to, and a callee's own state is its business.
  const bool is_deep_in_callee = !frame.is_authors && !frame.caller->is_authors && !frame.symbol.in_library;
  if (!steers.any() || is_local || is_deep_in_callee) return;
  for (const auto& [when, each] : unknowns_.alternatives(stored, when_)) {
    add_event(frame, {.kind = Event::Kind::store,
                      .when = when,
                      .what = is_output ? object->id : where,
                      .name = is_output ? '*' + unknowns_[object].name : program_.places[place].name,
                      .values = {contents(each, false)},
                      .steers = steers});
  }
}

void FlowReader::write(Term address, Write write) {
  for (const auto& [when, each] : unknowns_.alternatives(address, when_)) {
    write.when = when;
    write.object = unknowns_.object_of(each);
    if (write.kind != Write::Kind::unknown)
      write.offset = unknowns_.with_layout(terms_.subtract(each, write.object));
    writes_.push_back(write);
  }
}

/// At a loop's start, earlier rounds may have written all that a round can; after its `end`, any number have.
void FlowReader::forget_what_loop_writes(Frame& frame, Index loop, support::Digest end) {
  const Symbol& symbol = frame.symbol;
  const auto forget_object = [&](Index pointer, const Write& change) {
    const Index base = based_address(symbol, pointer).base;
    const bool is_outside =
        base < symbol.first_executed() || !symbol.loop_contains(loop, symbol.block_of(base));
    if (is_outside && !value(frame, base)->is_constant()) write(value(frame, base), change);
  };
  for (Index block = symbol.loops[loop].header; block < symbol.blocks.size(); ++block) {
    if (!symbol.loop_contains(loop, block) || live_.is_fatal(frame.function, block)) continue;
    for (Index at = symbol.blocks[block].first; at < symbol.last_of(block); ++at) {
      const Instruction& x = symbol.instructions[at];
      if (x.op != Op::store && x.op != Op::call) continue;
      const Index callee =
          x.op == Op::call ? LiveCalls::sure_target(live_.graph.call({frame.function, at})) : no_index;
      if (x.op == Op::call && (callee == no_index || live_.only_reads(callee))) continue;
      const Write anywhere = {
          .when = when_, .place = x.op == Op::store ? static_cast<Index>(x.value) : 0, .callee = callee};
      if (anywhere.place != 0 || callee != no_index) writes_.push_back(anywhere);
      for (const Index pointer : x.op == Op::store ? symbol.operands(x).first(1) : symbol.arguments(at)) {
        const Op base = symbol.instructions[based_address(symbol, pointer).base].op;
        if (x.op == Op::call && base != Op::stack_slot) continue;
        Write change = anywhere;
        if (base == Op::stack_slot)
          change.identity = Hasher().add(recurrence(frame, at, loop)).add(end).digest();
        forget_object(pointer, change);
      }
    }
  }
}

/// What matters of a value that steers. For a pointer, that is what is known of the memory behind it, and
/// not which object it is.
Term FlowReader::contents(Term value, bool with_locals) {
  std::vector<Alternative> options = unknowns_.alternatives(value, when_);
  const auto is_pointer = [&](const Alternative& each) {
    const Term object = unknowns_.object_of(each.value);
    return object->kind == Node::Kind::variable && unknowns_[object].is_pointer;
  };
  if (std::ranges::none_of(options, is_pointer)) return unknowns_.with_layout(value);
  for (auto& [when, each] : options) {
    const Term object = unknowns_.object_of(each);
    const Symbol* named = symbol_at(object);
    support::Digest digest = named == nullptr ? 0
                             : named->is_function()
                                 ? identities_.symbols[symbols_.at(object)] + 1
                                 : initial_contents(symbols_.at(object), limits::content_depth);
    for (const Write& write :
         with_locals && object->is(Source::slot) ? std::span(writes_) : std::span<Write>()) {
      const bool is_zero =
          write.kind == Write::Kind::zeros || (write.kind == Write::Kind::value && write.value->is(0));
      if (write.object != object || is_zero || !conditions_.overlap(write.when, when)) continue;
      const Term held = write.value == nullptr ? nullptr : contents(write.value, false);
      digest += Hasher()
                    .add(identities_.places[write.place])
                    .add(held == nullptr ? write.identity : held->id)
                    .add(conditions_.given(write.when, when))
                    .digest();
    }
    const bool is_plain_text = named != nullptr && named->is_literal && named->computed.empty() &&
                               named->size == named->bytes.size() + 1 &&
                               std::ranges::none_of(named->bytes, [](char letter) {
                                 return letter == '%' || letter == 0 || support::is_ascii_digit(letter);
                               });
    const int bits = each->bits;
    // Plain text counts by its length, so that a shorter one is seen to be no more.
    const Term any_text = unknowns_.find(Source::address, bits, Hasher().add("text"),
                                         [] { return Unknown{.name = "a string"}; });
    each = is_plain_text ? terms_.add(any_text, terms_.constant(bits, named->size))
           : digest == 0 ? terms_.constant(bits, 0)
                         : unknowns_.find(Source::address, bits, Hasher().add("contents").add(digest),
                                          [&] { return Unknown{.name = unknowns_[object].name}; });
  }
  return unknowns_.merge(std::move(options));
}

/// Zeros are left out, so that a new field changes nothing. A function is known by its own code.
support::Digest FlowReader::initial_contents(Index variable, int depth) {
  const Symbol& symbol = program_.symbols[variable];
  std::string bytes = symbol.bytes;
  if (!symbol.is_constant) std::erase(bytes, '\0');
  if (bytes.empty() && symbol.instructions.empty() && symbol.omitted == 0) return 0;
  Hasher hasher = Hasher().add(bytes).add(symbol.omitted);
  steps_ += std::ssize(symbol.instructions) / 4;
  for (const Instruction& x : symbol.instructions) {
    const bool is_data = x.op == Op::address && !program_.symbols[x.value].is_function() && depth > 0;
    if (x.op == Op::type_size) hasher.add(identities_.sizes[x.value]);
    if (x.op == Op::address) hasher.add(is_data ? initial_contents(x.value, depth - 1) : 0);
    if (symbol.is_function()) hasher.add(static_cast<int>(x.op)).add(x.op == Op::constant ? x.value : 0);
  }
  return hasher.digest();
}

}  // namespace memcontract::code
