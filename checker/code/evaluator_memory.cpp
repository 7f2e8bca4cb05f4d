// The Evaluator's view of memory: constants in variables and tables, and what stores may feed a load.
#include <algorithm>
#include <cstring>

#include "checker/code/evaluator.hpp"
#include "checker/code/limits.hpp"

namespace memcontract::code {
namespace {

/// The variable or stack slot that an address lies in; null if it is not plain which.
Term base_of(Term address) {
  const auto is_base = [](Term term) { return term->is(Source::address) || term->is(Source::slot); };
  if (address->kind != Node::Kind::sum) return is_base(address) ? address : nullptr;
  const auto base = std::ranges::find_if(address->operands, is_base);
  return base != address->operands.end() && address->factors[base - address->operands.begin()] == 1 ? *base
                                                                                                    : nullptr;
}

}  // namespace

Term Evaluator::initial_value(support::Index variable, std::uint64_t offset, int bits) {
  const Symbol& symbol = program.symbols[variable];
  const std::uint64_t length = (bits + 7) / 8;
  const bool is_omitted = symbol.omitted != 0 && offset + length > symbol.bytes.size();
  if (is_omitted || offset >= symbol.size || offset + length > symbol.size) return nullptr;
  if (symbol.private_part_in(offset, length) != nullptr) return nullptr;
  const auto part = std::ranges::lower_bound(symbol.computed, offset, {}, &ComputedValue::offset);
  if (part != symbol.computed.end() && part->offset < offset + length) {
    const Term own = value({variable, part->instruction});
    return part->offset == offset && own->bits == bits ? own : nullptr;
  }
  std::uint64_t number = 0;
  if (offset < symbol.bytes.size())
    std::memcpy(&number, symbol.bytes.data() + offset, std::min(length, symbol.bytes.size() - offset));
  return terms.constant(bits, number);
}

/// An index past the table is taken for its last row.
Term Evaluator::table_entry(support::Index variable, Term offset, int bits) {
  const bool is_sum = offset->kind == Node::Kind::sum;
  if (is_sum && offset->operands.size() != 1) return nullptr;
  const Term index = is_sum ? offset->operands[0] : offset;
  const std::uint64_t stride = is_sum ? offset->factors[0] : 1;
  const std::uint64_t size = program.symbols[variable].size;
  if (stride > size || size / stride > limits::table_rows) return nullptr;
  const std::int64_t start = is_sum ? as_signed(offset->value, offset->bits) : 0;
  const auto step = static_cast<std::int64_t>(stride);
  const std::int64_t column = (start % step + step) % step;
  Term entry = nullptr;
  for (std::int64_t row = static_cast<std::int64_t>(size / stride) - 1; row >= 0; --row) {
    const Term own = initial_value(variable, row * step + column, bits);
    if (own == nullptr) return nullptr;
    const Term number = terms.constant(index->bits, row - (start - column) / step);
    entry = entry == nullptr ? own : terms.select(terms.equal(index, number), own, entry);
  }
  return entry;
}

/// The value in a local variable whose address goes to `call` and nowhere else; null unless it has just one.
Term Evaluator::local_value(CodeRef slot, std::uint64_t offset, int bits, CodeRef call) {
  if (slot.symbol != call.symbol) return nullptr;
  const Symbol& symbol = program.symbols[slot.symbol];
  const auto is_inside = [&](support::Index address) {
    return based_address(symbol, address).base == slot.instruction;
  };
  Term initial = nullptr;
  Term stored = nullptr;
  for (support::Index at = slot.instruction; at < symbol.instructions.size(); ++at) {
    const Instruction& x = symbol.instructions[at];
    const auto operands = symbol.operands(x);
    if (x.op == Op::store && is_inside(operands[0])) {
      const auto where = based_address(symbol, operands[0]).offset;
      if (where && where != offset) continue;
      const bool always_runs_first =
          at < call.instruction && symbol.dominates(symbol.block_of(at), symbol.block_of(call.instruction));
      if (!where || !always_runs_first) return nullptr;
      stored = value({slot.symbol, operands[1]});
    } else if (x.op == Op::call && at != call.instruction && std::ranges::any_of(operands, is_inside)) {
      const std::string name = graph.callee_name({slot.symbol, at});
      if (operands.size() != 4 || operands[1] != slot.instruction || initial != nullptr) return nullptr;
      const Term source = value({slot.symbol, operands[2]});
      if (name == "memset" && source->is(0)) initial = terms.constant(bits, 0);
      if (name == "memmove" && source->is(Source::address) && graph.memory.is_fixed(source->value))
        initial = initial_value(source->value, offset, bits);
      if (initial == nullptr) return nullptr;
    }
  }
  if (stored == nullptr) return initial;
  return stored->bits == bits ? stored : nullptr;
}

Term Evaluator::load(Term address, support::Index place, int bits, std::optional<CodeRef> call) {
  const Term base = base_of(address);
  const Term offset = base != nullptr ? with_sizes(terms.subtract(address, base)) : nullptr;
  Term found = nullptr;
  if (base != nullptr && base->is(Source::address) && graph.memory.is_fixed(base->value)) {
    found = offset->is_constant() ? initial_value(base->value, offset->value, bits)
                                  : table_entry(base->value, offset, bits);
  } else if (base != nullptr && base->is(Source::slot) && call && offset->is_constant()) {
    found = local_value(slot_of(base), offset->value, bits, *call);
  } else if (base == nullptr && address->has(Source::address) && !address->has(Source::load)) {
    // A pointer out of a table of pointers: the choice goes outside the load.
    const Term plain = with_sizes(address);
    const bool has_offset = plain->kind == Node::Kind::sum && plain->factors == std::vector<std::uint64_t>{1};
    const Term choice = has_offset ? plain->operands[0] : plain;
    if (choice->is(Op::select)) {
      const Term distance = terms.subtract(plain, choice);
      const Term if_true = load(terms.add(choice->operands[1], distance), place, bits, call);
      found = terms.select(choice->operands[0], if_true,
                           load(terms.add(choice->operands[2], distance), place, bits, call));
    }
  }
  return found != nullptr ? found : terms.variable(Source::load, bits, place, {address});
}

Term Evaluator::string_length(Term address) {
  const Symbol* variable = address->is(Source::address) ? &program.symbols[address->value] : nullptr;
  if (variable != nullptr && variable->is_constant && variable->omitted == 0) {
    const std::size_t length = std::min(variable->bytes.find('\0'), variable->bytes.size());
    const DataPart* part = variable->private_part_in(0, length);
    if (part == nullptr || part->is_text) return terms.constant(program.pointer_bits, length);
  }
  return terms.variable(Source::result, program.pointer_bits, string_length_result, {address});
}

/// What the function stores in a local variable, and what its callees store through the variable's address.
std::vector<Feed> Evaluator::feeds_of_slot(CodeRef slot) {
  std::vector<Feed> found;
  const auto add_stores = [&](support::Index function, support::Index base) {
    const Symbol& symbol = program.symbols[function];
    for (const Instruction& x : symbol.instructions) {
      if (x.op != Op::store || symbol.operands(x)[0] != base) continue;
      const CodeRef stored = {function, symbol.operands(x)[1]};
      found.push_back({.origin = {function, static_cast<support::Index>(&x - symbol.instructions.data())},
                       .value = value(stored)});
    }
  };
  add_stores(slot.symbol, slot.instruction);
  for (const Call& call : graph.calls(slot.symbol)) {
    const auto given = program.symbols[slot.symbol].arguments(call.instruction);
    const auto position =
        static_cast<support::Index>(std::ranges::find(given, slot.instruction) - given.begin());
    if (position < given.size() && call.targets.size() == 1) add_stores(call.targets[0], position);
  }
  return found;
}

std::vector<Feed> Evaluator::feeds(Term load, std::size_t most_stores) {
  const Term address = load->operands[0];
  if (load->value == 0)
    return address->is(Source::slot) ? feeds_of_slot(slot_of(address)) : std::vector<Feed>();
  std::vector<Feed> found;
  const std::vector<CodeRef>& stores = graph.memory.stored_in(load->value);
  if (stores.size() > most_stores) return found;
  for (const CodeRef store : stores) {
    const Symbol& symbol = program.symbols[store.symbol];
    const bool is_store = symbol.instructions[store.instruction].op == Op::store;
    found.push_back({.origin = store,
                     .value = value({store.symbol,
                                     is_store ? symbol.operands(store.instruction)[1] : store.instruction})});
  }
  const Term base = base_of(address);
  const Term offset = base != nullptr ? with_sizes(terms.subtract(address, base)) : nullptr;
  if (base != nullptr && base->is(Source::address) && offset->is_constant()) {
    const Term initial = initial_value(base->value, offset->value, load->bits);
    if (initial != nullptr && initial->is_constant())
      found.push_back({.origin = {static_cast<support::Index>(base->value), 0}, .value = initial});
  }
  return found;
}

}  // namespace memcontract::code
