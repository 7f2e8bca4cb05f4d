#include "checker/machine/shadow.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace memcontract::machine {

using code::Instruction;
using code::Op;

Shadow::Shadow(Start start, std::int64_t steps, HeapMeter& meter, Trace& into)
    : trail(std::move(start), into),
      memory(trail),
      build_(trail.start.build),
      machine_(trail.start.machine),
      meter_(meter),
      steps_given_(steps) {
  machine_.begin_trace(*this, steps);
}

Value Shadow::value_of(support::Index instruction) {
  const Frame& own = frame();
  const int bits = own.symbol->instructions[instruction].bits;
  return {.number = own.numbers[instruction] & code::all_ones(bits),
          .term = own.shades[instruction].term,
          .bits = bits,
          .is_loose = own.shades[instruction].is_loose};
}

Values Shadow::values_of(std::span<const support::Index> instructions) {
  Values values;
  values.reserve(instructions.size());
  for (const support::Index instruction : instructions) values.push_back(value_of(instruction));
  return values;
}

void Shadow::set(support::Index instruction, const Value& value) {
  Frame& own = frame();
  const int bits = own.symbol->instructions[instruction].bits;
  if (bits == 0) return;
  const Value fitted = value.bits == 0 ? plain_value(bits, 0) : trail.resize(value, bits);
  own.numbers[instruction] = fitted.number;
  own.shades[instruction] = {fitted.term, fitted.is_loose};
}

void Shadow::took_stack(Address address, Word bytes) {
  variadic_area_ = address - build_.space.bank;
  memory.add_slot(variadic_area_, bytes);
}

Value Shadow::new_slot(Word bytes) {
  return trail.word(machine_.take_stack(std::min(bytes, limits::addresses_of_block)) - build_.space.bank);
}

Value Shadow::pointer_to(const Value& value) {
  const Value variable = new_slot(byte_count(value.bits));
  memory.store(variable, value);
  return variable;
}

void Shadow::spilled(Address address, int bytes, std::size_t argument) {
  memory.store(trail.word(address - build_.space.bank), trail.resize(passed_[argument], 8 * bytes));
}

void Shadow::entered() {
  if (frames_.size() <= machine_.depth()) frames_.resize(machine_.depth() + 1);
  Frame& own = frame();
  const support::Index function = machine_.caller(0).symbol;
  const code::Symbol& symbol = build_.symbol(function);
  own = {.function = function,
         .symbol = &symbol,
         .numbers = machine_.registers(),
         .shades = std::move(own.shades),
         .variadic_area = variadic_area_};
  own.shades.assign(symbol.instructions.size(), {});
  trail.spend(4 + std::ssize(own.shades) / 32);
  trail.trace.entered_change = trail.trace.entered_change || build_.identity(function).is_changed;
  for (support::Index i = 0; i < symbol.parameters.size(); ++i) {
    const Value given = value_of(i);
    // A call through a pointer of another type may have put an argument into other parameters.
    const bool is_as_passed =
        i < passed_.size() && (passed_[i].number & code::all_ones(given.bits)) == given.number;
    const bool is_loose = !is_as_passed && std::ranges::any_of(passed_, &Value::depends_on_inputs);
    set(i,
        is_as_passed ? passed_[i] : Value{.number = given.number, .bits = given.bits, .is_loose = is_loose});
    if (const Word bytes = symbol.parameters[i].copied_bytes) {
      const Value copy = new_slot(bytes);
      memory.copy(copy, value_of(i), trail.word(bytes));
      set(i, copy);
    }
  }
  if (build_.service(function) == Service::format) begin_format();
}

void Shadow::leave(support::Index instruction) {
  returned_.clear();
  for (const support::Index result : frame().symbol->operands(instruction))
    returned_.push_back(value_of(result));
  if (frame().is_formatting) end_format();
}

support::Index Shadow::next_block(support::Index last) {
  const auto operands = frame().symbol->operands(last);
  const Value chooser = value_of(operands[0]);
  for (support::Index position = 2; position < operands.size(); position += 2) {
    if (trail.decide(trail.apply(Op::equal, 1, chooser, value_of(operands[position])), position))
      return operands[position + 1];
  }
  return operands[1];
}

void Shadow::go_round_endless_loop(support::Index loop) {
  Frame& own = frame();
  if (!build_.is_in_graph(own.function)) return;
  if (!stops_at_endless_loop_ && ++own.endless_rounds < limits::rounds_of_endless_loop) return;
  bool makes_calls = false;
  for (const code::Call& call : build_.graph.calls(own.function)) {
    if (!own.symbol->loop_contains(loop, own.symbol->block_of(call.instruction))) continue;
    makes_calls = true;
    const auto touches_heap = [&](support::Index target) { return build_.touches_heap(target); };
    if (call.root != nullptr || std::ranges::any_of(call.targets, touches_heap))
      trail.leave_gap(fmt::format("{}() has an endless loop that uses the heap", own.symbol->name));
  }
  if (!may_settle_ && !makes_calls) throw Crash();
  throw Settled();
}

void Shadow::go_to(support::Index block) {
  Frame& own = frame();
  own.last_block = std::exchange(own.block, block);
  const support::Index loop = own.symbol->blocks[block].loop;
  const bool is_endless = loop != support::no_index && own.symbol->loops[loop].endless;
  if (is_endless && (stops_at_endless_loop_ || block <= own.last_block)) go_round_endless_loop(loop);
}

/// All phis of a block take their values at once. The machine moves the numbers.
void Shadow::take_phis() {
  Frame& own = frame();
  const code::Symbol& symbol = *own.symbol;
  const support::Index first = symbol.blocks[own.block].first;
  incoming_.clear();
  for (support::Index at = first; symbol.instructions[at].op == Op::phi; ++at) {
    const auto operands = symbol.operands(at);
    std::size_t position = 0;
    while (position + 2 < operands.size() && operands[position] != own.last_block) position += 2;
    incoming_.push_back(trail.resize(value_of(operands[position + 1]), symbol.instructions[at].bits));
  }
  for (std::size_t i = 0; i < incoming_.size(); ++i)
    own.shades[first + i] = {incoming_[i].term, incoming_[i].is_loose};
}

/// Of an operation that no solver is asked about. The machine has worked out its number.
Value Shadow::loose_result(support::Index instruction) {
  const Instruction& x = frame().symbol->instructions[instruction];
  const auto operands = frame().symbol->operands(x);
  const Value a = value_of(operands.front());
  const Value b = value_of(operands.back());
  const auto op = static_cast<code::Native>(x.value);
  const bool is_test = op == code::Native::float_less || op == code::Native::float_equal;
  if (op <= code::Native::float_resize || op == code::Native::to_signed || op == code::Native::to_unsigned) {
    trail.note_real(a);
    trail.note_real(b);
  }
  if (is_test && a.depends_on_inputs() != b.depends_on_inputs()) {
    const double bound = code::to_real((a.depends_on_inputs() ? b : a).number, a.bits);
    if (std::isfinite(bound)) trail.trace.real_bounds.insert(bound);
  }
  return {.number = value_of(instruction).number,
          .bits = x.bits,
          .is_loose = a.depends_on_inputs() || b.depends_on_inputs()};
}

Value Shadow::result_of(support::Index instruction) {
  const code::Symbol& symbol = *frame().symbol;
  const Instruction& x = symbol.instructions[instruction];
  const auto operand = [&](std::size_t position) { return value_of(symbol.operands(x)[position]); };
  switch (x.op) {
    case Op::raised:
      return value_of(instruction);
    case Op::opaque:
      return run_assembly(x);
    case Op::variadic_area:
      return frame().variadic_area != 0 ? trail.word(frame().variadic_area) : new_slot(0);
    case Op::stack_slot:
      return new_slot(x.operand_count == 0 ? x.value : operand(0).number);
    case Op::load:
      return memory.load(operand(0), x);
    case Op::call:
      return returned_.empty() ? Value() : returned_.front();
    case Op::result:
      return x.value < returned_.size() ? returned_[x.value] : Value{.bits = x.bits, .is_loose = true};
    case Op::select:
      return trail.choose(operand(0), operand(1), operand(2));
    case Op::native:
      return loose_result(instruction);
    default:
      break;
  }
  if (!code::is_arithmetic(x.op)) return memory.constant(symbol, instruction);
  const Value a = operand(0);
  const Value b = x.operand_count > 1 ? operand(1) : Value();
  if (x.op >= Op::divide && x.op <= Op::signed_remainder) trail.require_not_zero(b);
  if (a.term != nullptr || b.term != nullptr) return trail.apply(x.op, x.bits, a, b);
  return {.number = value_of(instruction).number, .bits = x.bits, .is_loose = a.is_loose || b.is_loose};
}

void Shadow::trace(support::Index instruction) {
  const code::Symbol& symbol = *frame().symbol;
  const Instruction& x = symbol.instructions[instruction];
  switch (x.op) {
    case Op::store:
      return memory.store(value_of(symbol.operands(x)[0]), value_of(symbol.operands(x)[1]));
    case Op::phi:
      return take_phis();
    case Op::jump:
      return go_to(symbol.operands(x)[0]);
    case Op::branch:
      return go_to(next_block(instruction));
    case Op::leave:
      return leave(instruction);
    case Op::unreachable:
      throw Crash();
    default:
      return set(instruction, result_of(instruction));
  }
}

}  // namespace memcontract::machine
