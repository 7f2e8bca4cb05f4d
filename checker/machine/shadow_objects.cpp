// Which object, and which offset in it, a pointer means.
#include <algorithm>
#include <numeric>

#include "checker/machine/shadow_memory.hpp"

namespace memcontract::machine {
namespace {

using code::Node;
using code::Op;
using code::Term;

/// An access this close to address 0 is through a null pointer.
constexpr Word null_page = 4096;

std::string_view initial_bytes(const code::Symbol& variable, std::size_t offset, std::size_t length) {
  return std::string_view(variable.bytes).substr(std::min(offset, variable.bytes.size()), length);
}

/// Where a table's value changes, and to what.
using TableRuns = std::span<const std::pair<std::int64_t, Value>>;

Value choose_run(Trail& trail, const Value& offset, TableRuns runs) {
  if (runs.size() == 1) return runs.front().second;
  const std::size_t half = runs.size() / 2;
  const Value is_before = trail.less(offset, trail.word(runs[half].first));
  const Value before = choose_run(trail, offset, runs.first(half));
  return trail.choose(is_before, before, choose_run(trail, offset, runs.subspan(half)));
}

}  // namespace

Value ShadowMemory::constant(const code::Symbol& symbol, support::Index instruction, int depth) {
  if (depth > limits::deepest_constant) throw Stop("has a constant of too many operations");
  trail_.spend(1);
  const code::Instruction& x = symbol.instructions[instruction];
  const auto operand = [&](std::size_t position) {
    return position < x.operand_count ? constant(symbol, symbol.operands(x)[position], depth + 1) : Value();
  };
  if (x.op == Op::constant || x.op == Op::layout_offset) return plain_value(x.bits, x.value);
  if (x.op == Op::address) return plain_value(x.bits, address_of(x.value));
  if (x.op == Op::type_size) {
    trail_.trace.type_sizes.insert(x.value);
    return plain_value(x.bits, trail_.start.type_size(x.value));
  }
  if (x.op != Op::select && !code::is_arithmetic(x.op)) return {.bits = x.bits, .is_loose = true};
  const Value first = operand(0);
  if (x.op == Op::select) return trail_.resize(operand(first.number != 0 ? 1 : 2), x.bits);
  return trail_.apply(x.op, x.bits, first, operand(1));
}

Word ShadowMemory::address_of(support::Index symbol) {
  if (const auto known = addresses_.find(symbol); known != addresses_.end()) return known->second;
  const Word start = addresses_[symbol] = trail_.start.addresses.of(build_, symbol);
  const code::Symbol& own = build_.symbol(symbol);
  if (own.is_function()) {
    functions_[start] = symbol;
    return start;
  }
  Object& variable = objects_[start] = {.kind = Object::Kind::variable,
                                        .start = start,
                                        .size = own.size,
                                        .variable = symbol,
                                        .blank = Object::Blank::initial,
                                        .is_fixed = build_.is_fixed(symbol)};
  const bool is_in_graph = build_.is_in_graph(symbol);
  const bool is_set_outside = is_in_graph ? build_.graph.memory.is_set_outside(symbol) : !own.is_defined();
  if (is_set_outside || (trail_.start.is_in_any_state && is_in_graph && !variable.is_fixed)) {
    give_origin(variable, {.source = {.identity = support::Hasher().add("variable").add(start).digest(),
                                      .label = own.name,
                                      .kind = is_set_outside ? InputKind::environment : InputKind::state},
                           .is_one_sided = build_.identity(symbol).twin == nullptr});
  }
  return start;
}

support::Index ShadowMemory::function_at(const Value& pointer) const {
  const auto found = functions_.find(pointer.number);
  return pointer.term != nullptr || found == functions_.end() ? support::no_index : found->second;
}

void ShadowMemory::add_slot(Word start, Word size) {
  if (!build_.space.holds(start)) throw Stop("overflows the stack");
  trail_.spend(4 + static_cast<std::int64_t>(size) / page_bytes);
  // The stack grows downward, so all slots below this one's end are of calls that have ended.
  objects_.erase(objects_.begin(), objects_.lower_bound(start + size + AddressSpace::stack_gap));
  objects_.emplace_hint(objects_.begin(), start,
                        Object{.start = start, .size = static_cast<std::int64_t>(size)});
  erase_cells(static_cast<Address>(start + build_.space.bank), size);
}

Object& ShadowMemory::add_block(Word size, bool is_zeroed) {
  const Word gap = build_.space.gap;
  size = std::min(size,
                  pointer_bits_ == 16 ? limits::addresses_of_block_on_16_bits : limits::addresses_of_block);
  const Word start = (heap_end_ + gap / 2) / gap * gap + gap;
  heap_end_ = start + size + gap;
  if (heap_end_ > build_.space.end) throw Stop("takes more blocks than there are addresses for");
  trail_.spend(8);
  return objects_[start] = {.kind = Object::Kind::block,
                            .start = start,
                            .size = static_cast<std::int64_t>(size),
                            .blank = is_zeroed ? Object::Blank::filled : Object::Blank::uninitialised};
}

Object* ShadowMemory::object_near(Word pointer) {
  const AddressSpace& space = build_.space;
  if (!space.holds(pointer)) return nullptr;
  const Word gap = pointer < space.symbols ? AddressSpace::stack_gap : space.gap;
  const auto after = objects_.upper_bound(pointer + gap / 2);
  if (after == objects_.begin()) return nullptr;
  Object& object = std::prev(after)->second;
  return pointer < object.start + object.size + gap ? &object : nullptr;
}

Object* ShadowMemory::object_at(const Value& pointer) {
  return pointer.term == nullptr ? object_near(pointer.number) : nullptr;
}

Value ShadowMemory::without_choices(Value pointer) {
  for (support::Index option = 0; pointer.term != nullptr; ++option) {
    const Term term = pointer.term;
    code::TermList parts = term->kind == Node::Kind::sum ? term->operands : code::TermList{term};
    const auto found = std::ranges::find_if(parts, [](Term part) { return part->is(Op::select); });
    if (found == parts.end()) break;
    const Term choice = *found;
    *found = choice->operands[trail_.decide(trail_.from_term(choice->operands[0]), option) ? 1 : 2];
    const Term simpler = term == choice ? *found : trail_.terms.rebuild(term, parts);
    pointer.term = simpler->is_constant() ? nullptr : simpler;
  }
  return pointer;
}

Term ShadowMemory::outside_pointer(Term address) const {
  if (address == nullptr || address->is(code::Source::input)) return address;
  if (address->kind != Node::Kind::sum) return nullptr;
  for (std::size_t i = 0; i < address->operands.size(); ++i) {
    const Term part = address->operands[i];
    if (!part->is(code::Source::input) || address->factors[i] != 1) continue;
    // A pointer that came as an integer, as in a small struct that is passed in registers.
    const bool is_plain_offset = address->operands.size() == 1 && address->value < null_page;
    if (trail_.start.inputs[part->value].is_pointer || is_plain_offset) return part;
  }
  return nullptr;
}

ShadowMemory::Location ShadowMemory::locate(const Value& pointer) {
  const Value address = without_choices(trail_.resize(pointer, pointer_bits_));
  const auto distance = [&](Word to, Word from) { return code::as_signed(to - from, pointer_bits_); };
  bool is_exact = address.term == nullptr;
  const Word fixed = is_exact                                ? address.number
                     : address.term->kind == Node::Kind::sum ? address.term->value
                                                             : 0;
  Location at;
  if (const Term base = outside_pointer(address.term)) {
    const Value own = trail_.from_term(base);
    trail_.require(trail_.equal(trail_.equal(own, 0), 0));
    at = {.object = &outside_object(base->value), .offset = distance(address.number, own.number)};
    is_exact = address.term->operands.size() <= 1;
  } else {
    at.object = object_near(fixed);
    if (at.object == nullptr) at.object = object_near(address.number);
    if (at.object == nullptr && address.number < null_page) {
      // With other inputs it might not have crashed, and the run cannot say with which.
      trail_.trace.is_loose = trail_.trace.is_loose || address.depends_on_inputs();
      throw Crash();
    }
    if (at.object == nullptr) at.object = &outside_object(support::no_index);
    at.offset = distance(address.number, at.object->start);
  }
  if (at.object->is_freed || at.offset <= -Object::reach || at.offset >= Object::reach) throw Crash();
  if (!is_exact) at.fixed_part = distance(fixed, at.object->start);
  if (address.is_loose) at.fixed_part = 0;
  return at;
}

/// Unset unless the pointer is an index into a variable. That index must then be within it.
std::optional<ShadowMemory::Rows> ShadowMemory::rows_at(const Location& at, const Value& pointer, int bits) {
  const Object& table = *at.object;
  if (!at.fixed_part || table.kind != Object::Kind::variable || table.size < byte_count(bits))
    return std::nullopt;
  const Value address = without_choices(trail_.resize(pointer, pointer_bits_));
  if (address.term == nullptr || address.is_loose || address.term->kind != Node::Kind::sum)
    return std::nullopt;
  const Value offset = trail_.apply(Op::subtract, pointer_bits_, address, trail_.word(table.start));
  const std::int64_t end = table.size - byte_count(bits) + 1;
  trail_.require(trail_.less(offset, trail_.word(end)));
  Word step = 0;
  for (const Word factor : address.term->factors)
    step = std::gcd(step, std::min(factor, (0 - factor) & code::all_ones(pointer_bits_)));
  const auto stride = static_cast<std::int64_t>(std::min<Word>(step, table.size));
  const std::int64_t first = at.offset % stride;
  return Rows{
      .offset = offset, .first = first, .stride = stride, .count = (end - first + stride - 1) / stride};
}

/// Makes the index a decision: in a short table for every row, and in a long constant one for those that
/// differ from the other build's. Whether the run's own row is one of these.
bool ShadowMemory::decide_row(const Object& table, const Rows& rows, int bits) {
  const SymbolIdentity& identity = build_.identity(table.variable);
  const bool is_short =
      rows.count <= (table.is_fixed ? limits::rows_of_constant_table : limits::rows_of_variable_table);
  if (!is_short && !(table.is_fixed && identity.is_changed && identity.twin != nullptr)) return false;
  const auto differs = [&](std::int64_t offset) {
    return initial_bytes(build_.symbol(table.variable), offset, byte_count(bits)) !=
           initial_bytes(*identity.twin, offset, byte_count(bits));
  };
  trail_.spend(rows.count / 8);
  int tried = 0;
  for (std::int64_t row = 0; row < rows.count && (is_short || tried < limits::changed_rows); ++row) {
    const std::int64_t offset = rows.first + row * rows.stride;
    if (!is_short && !differs(offset)) continue;
    ++tried;
    if (trail_.decide(trail_.equal(rows.offset, offset), offset + 1)) return true;
  }
  return false;
}

/// What a constant table gives, as a term of the index. Unset if that would be too large.
std::optional<Value> ShadowMemory::any_row(Object& table, const Rows& rows, const code::Instruction& x) {
  if (!table.is_fixed || rows.count > limits::rows_in_term) return std::nullopt;
  std::vector<std::pair<std::int64_t, Value>> runs;
  for (std::int64_t row = 0; row < rows.count; ++row) {
    trail_.spend(1);
    const std::int64_t offset = rows.first + row * rows.stride;
    const Value value = read({.object = &table, .offset = offset}, x);
    if (runs.empty() || runs.back().second.number != value.number) runs.emplace_back(offset, value);
    if (value.depends_on_inputs() || runs.size() > limits::runs_in_table) return std::nullopt;
  }
  return choose_run(trail_, rows.offset, runs);
}

}  // namespace memcontract::machine
