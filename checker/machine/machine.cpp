#include "checker/machine/machine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "checker/code/arithmetic.hpp"
#include "checker/machine/address_space.hpp"
#include "checker/machine/library.hpp"
#include "checker/support/units.hpp"

namespace memcontract::machine {
namespace {

constexpr Address stack_alignment = 16;

Step& writable(const Step* step) {
  return *const_cast<Step*>(step);
}

}  // namespace

Machine::Machine(const Image& laid_out, FindPrimitive find_primitive)
    : image(laid_out),
      find_primitive_(std::move(find_primitive)),
      functions_(image.program.symbols.size()),
      frames_(limits::call_depth + 1),
      top_(frames_.data()) {
  memory.restore(image.initial_memory());
  if (image.is_traced()) memory.extend_to_limits();
}

void Machine::begin(std::int64_t most_steps) {
  leave_frames_above(frames_.data());
  jumps_.clear();
  marks_ = 0;
  is_raised_ = false;
  steps_left_ = most_steps;
  stack_ = image.initial_memory().low;
}

Word Machine::call(support::Index function, Arguments arguments, std::int64_t most_steps) {
  begin(most_steps);
  passed_.fill(0);
  std::ranges::copy(arguments, passed_.begin());
  try {
    Function& callee = prepared(function);
    if (callee.primitive)
      throw Stop(fmt::format("has no code for {}()", image.program.symbols[function].name));
    return execute(enter(callee, arguments.size(), stack_));
  } catch (const Stop& stop) {
    throw Stop(stop.what() + place_text());
  }
}

void Machine::begin_trace(Tracer& tracer, std::int64_t most_steps) {
  tracer_ = &tracer;
  begin(most_steps);
  drop_spare_registers();
}

Word Machine::call_within(support::Index function, Arguments arguments) {
  Function& callee = prepared(function);
  if (arguments.size() > limits::arguments) throw Stop("passes too many values at once");
  require_room_for_call();
  std::ranges::copy(arguments, passed_.begin());
  *++top_ = {.outer_stack = stack_};
  const auto go_back = [this, host = top_] {
    leave_frames_above(host);
    stack_ = host->outer_stack;
    top_ = host - 1;
  };
  try {
    const Word result = execute(enter(callee, arguments.size(), stack_));
    go_back();
    return result;
  } catch (...) {
    go_back();
    throw;
  }
}

void Machine::save(State& state) const {
  memory.save(state.memory);
  state.hardware = hardware_;
}

void Machine::restore(const State& state) {
  leave_frames_above(frames_.data());
  memory.restore(state.memory);
  hardware_ = state.hardware;
  for (const auto& [function, block] : std::exchange(reached_, {})) {
    Routine& routine = functions_[function].routine;
    routine.steps[routine.block_steps[block]].kind = Kind::watched;
  }
  met_.clear();
  drop_spare_registers();
}

/// What one run kept must not count against the next.
void Machine::drop_spare_registers() {
  if (register_bytes_ < limits::register_bytes / 4) return;
  for (Function& function : functions_) {
    function.spare = nullptr;
    function.all_registers.clear();
  }
  register_bytes_ = 0;
}

void Machine::watch(const std::vector<BlockRef>& blocks) {
  for (const auto& [function, block] : blocks) functions_[function].watched_blocks.push_back(block);
  for (Function& function : functions_) {
    if (function.entry != nullptr) arm_watches(function);
  }
}

void Machine::arm_watches(Function& function) {
  for (const support::Index block : std::exchange(function.watched_blocks, {})) {
    Step& first = function.routine.steps[function.routine.block_steps[block]];
    if (function.watched_steps.try_emplace(&first, block, first.kind).second) first.kind = Kind::watched;
  }
}

Machine::Function& Machine::prepared(support::Index index) {
  Function& function = functions_[index];
  if (function.is_prepared) return function;
  const code::Symbol& symbol = image.program.symbols[index];
  const bool has_source = symbol.linkage > code::Linkage::model;
  // A tracer answers for primitives itself.
  if (!image.is_traced()) {
    if (!has_source || image.is_replaced(index)) function.primitive = find_primitive_(symbol);
    if (!function.primitive) function.primitive = library_primitive(symbol);
  }
  if (!function.primitive && !symbol.is_defined()) {
    function.primitive = [name = symbol.name + "()"](Machine& machine, Arguments) {
      machine.met_.insert(name);
      machine.passed_.fill(0);
      return Word{0};
    };
  }
  if (!function.primitive) {
    if (!symbol.is_read() || image.is_replaced(index))
      throw Stop(fmt::format("calls {}(), which clang cannot read", symbol.name));
    if (symbol.parameters.size() > limits::arguments) throw Stop("passes too many values at once");
    function.routine = decode(image, symbol);
    function.entry = function.routine.steps.data();
    const bool is_direct =
        function.routine.parameter_count <= direct_arguments && !function.routine.is_variadic;
    function.direct_limit = is_direct ? direct_arguments + 1 : 0;
    arm_watches(function);
  }
  function.slots =
      function.primitive ? maths_slots(symbol.link_name) : slots_of(symbol, image.program.pointer_bits);
  function.pointer_limit = function.slots.empty() ? function.direct_limit : 0;
  function.is_prepared = true;
  return function;
}

void Machine::require_room_for_call() const {
  if (depth() == limits::call_depth)
    throw Stop(fmt::format("nests more than {} calls", support::grouped_number(limits::call_depth)));
}

const Step* Machine::enter(Function& callee, std::size_t count, Address outer_stack) {
  require_room_for_call();
  if (callee.spare == nullptr) {
    register_bytes_ += sizeof(Registers) + sizeof(Word) * callee.routine.registers.size();
    if (register_bytes_ > limits::register_bytes) throw Stop("nests its calls too deeply");
    callee.spare = callee.all_registers.emplace_back(std::make_unique<Registers>()).get();
    callee.spare->storage = callee.routine.registers;
    callee.spare->values = callee.spare->storage.data();
  }
  Registers* registers = std::exchange(callee.spare, callee.spare->next_spare);
  for (std::size_t i = 0; i < callee.routine.parameter_count; ++i)
    registers->values[i] = i < count ? passed_[i] : 0;
  *++top_ = {.function = &callee, .registers = registers, .at = callee.entry, .outer_stack = outer_stack};
  if (tracer_ != nullptr) tracer_->entered();
  return callee.entry;
}

const Step* Machine::make_call(support::Index function) {
  if (tracer_ != nullptr) {
    const Tracer::Answer answer = tracer_->call(top_->at->d);
    if (answer.function == support::no_index) return return_to_caller(answer.result);
    function = answer.function;
  }
  if (function == support::no_index) throw Stop("calls an address at which there is no function");
  Function& callee = prepared(function);
  std::size_t count = top_->at->c;
  const Step& given = top_->at[1];
  const Word* values = top_->registers->values;
  std::ranges::copy(std::array{values[given.a], values[given.b], values[given.c], values[given.d]},
                    passed_.begin());
  if (top_->at->kind == Kind::call_pointer && !callee.slots.empty() && !callee.routine.is_variadic)
    count = repack(image.program, running(), top_->at->d, callee.slots, passed_);
  if (!callee.primitive) {
    const Address outer_stack = stack_;
    if (callee.routine.is_variadic) spill_variadic(callee, count);
    return enter(callee, count, outer_stack);
  }
  for (std::size_t i = std::max<std::size_t>(count, direct_arguments); i < least_arguments; ++i)
    passed_[i] = 0;
  return return_to_caller(
      callee.primitive(*this, Arguments(passed_).first(std::max(count, least_arguments))));
}

/// A primitive may have left its call for an outer one, which is then the one that returns.
inline const Step* Machine::return_to_caller(Word result) {
  const Step* call = top_->at;
  top_->registers->values[call->a] = result & code::all_ones(running().instructions[call->d].bits);
  return call + 2;
}

void Machine::spill_variadic(const Function& callee, std::size_t count) {
  const int word = image.pointer_bytes();
  const int wide_alignment = word == 2 ? 1 : image.program.target.starts_with("i386") ? 4 : 8;
  const int least = image.program.target.starts_with("x86_64") ? 8 : word;
  const auto arguments = running().arguments(top_->at->d);
  variadic_area_ = take_stack(sizeof(Word) * (count + 1));
  Bytes next = variadic_area_;
  for (std::size_t i = callee.routine.parameter_count; i < count; ++i) {
    const int bits = running().instructions[arguments[i]].bits;
    const int bytes = bits > 32 ? 8 : std::max(least, bits > 16 ? 4 : 2);
    if (bytes == 8) next = support::round_up(next, wide_alignment);
    memory.write(next, bytes, passed_[i]);
    if (tracer_ != nullptr) tracer_->spilled(static_cast<Address>(next), bytes, i);
    next += bytes;
  }
}

void Machine::leave_frames_above(const Frame* frame) {
  for (; top_ > frame; --top_) {
    top_->registers->next_spare = std::exchange(top_->function->spare, top_->registers);
    stack_ = top_->outer_stack;
  }
}

Address Machine::take_stack(Word bytes) {
  const Address floor = image.initial_memory().low - limits::stack_bytes;
  const Word taken = tracer_ != nullptr ? bytes + AddressSpace::stack_gap : bytes;
  if (taken > stack_ - floor) throw Stop("overflows the stack");
  stack_ = (stack_ - static_cast<Address>(taken)) / stack_alignment * stack_alignment;
  memory.extend_stack(stack_);
  if (tracer_ != nullptr) tracer_->took_stack(stack_, bytes);
  return stack_;
}

void Machine::restore_stack(Word address) {
  if (address < stack_ || address > top_->outer_stack) throw Stop("restores a stack that it never had");
  stack_ = static_cast<Address>(address);
}

void Machine::spend(Word steps) {
  steps_left_ -= static_cast<std::int64_t>(std::min<Word>(steps, limits::heap_bytes));
}

// The buffer holds only the number of a record, which is checked before it is used.
void Machine::set_jump(Word buffer) {
  const auto has_ended = [&](const Jump& jump) { return jump.frame > top_ || jump.frame->mark != jump.mark; };
  while (!jumps_.empty() && has_ended(jumps_.back())) jumps_.pop_back();
  if (top_->mark == 0) top_->mark = ++marks_;
  std::size_t number = jumps_.size();
  for (std::size_t i = jumps_.size(); i > 0 && jumps_[i - 1].frame == top_; --i) {
    spend(1);
    if (jumps_[i - 1].at == top_->at && jumps_[i - 1].stack == stack_) number = i - 1;
  }
  if (number == limits::jump_buffers) throw Stop("calls setjmp() in too many places at once");
  if (number == jumps_.size()) jumps_.push_back({top_, top_->mark, top_->at, stack_});
  memory.write(buffer, 8, Word{top_->mark} << 32 | number);
}

void Machine::long_jump(Word buffer) {
  const Word number = memory.read(buffer, 4);
  const Jump* jump = number < jumps_.size() ? &jumps_[number] : nullptr;
  const auto is_hosts = [](const Frame& frame) { return frame.function == nullptr; };
  if (jump == nullptr || jump->mark != memory.read(buffer + 4, 4) || jump->frame > top_ ||
      jump->frame->mark != jump->mark || std::any_of(jump->frame, top_, is_hosts))
    throw Escape("jumps to a call that is not in progress");
  leave_frames_above(jump->frame);
  top_->at = jump->at;
  stack_ = jump->stack;
}

void Machine::unwind() {
  const auto has_landing_pad = [](const Frame& frame) {
    const Step* next = frame.at + 2;
    while (next->kind == Kind::result || next->kind == Kind::trace) ++next;
    return next->kind == Kind::raised;
  };
  const Frame* catching = top_;
  while (catching->function != nullptr && !has_landing_pad(*catching)) --catching;
  if (catching->function == nullptr) throw Escape("throws an exception that nothing catches");
  leave_frames_above(catching);
  is_raised_ = true;
}

const code::Symbol& Machine::running() const {
  return image.program.symbols[top_->function - functions_.data()];
}

code::CodeRef Machine::caller(std::size_t outward) const {
  const Frame& frame = *(top_ - outward);
  if (frame.function == nullptr) return {support::no_index, 0};
  return {static_cast<support::Index>(frame.function - functions_.data()), frame.at->d};
}

/// Of the innermost function that is the firmware's own.
std::string Machine::place_text() const {
  for (const Frame* frame = top_; frame > frames_.data(); --frame) {
    const code::Symbol& symbol = image.program.symbols[frame->function - functions_.data()];
    if (symbol.file.starts_with(code::added_folder)) continue;
    const Kind kind = frame->at->kind;
    const bool has_instruction = (kind >= Kind::load8 && kind <= Kind::store) || kind == Kind::opaque ||
                                 kind == Kind::call || kind == Kind::call_pointer ||
                                 kind == Kind::unreachable;
    return fmt::format(", in {}() at {}:{}", symbol.name, symbol.file,
                       has_instruction ? symbol.instructions[frame->at->d].line : symbol.line);
  }
  return {};
}

void Machine::require_hardware(Address address, std::string_view verb) {
  constexpr Address near_null = 256;
  constexpr Address peripheral_bytes = 4096;
  const code::Instruction& access = running().instructions[top_->at->d];
  const bool is_at_fixed_address =
      running().instructions[running().operands(access)[0]].op == code::Op::constant;
  if (address < near_null || !(access.is_volatile || is_at_fixed_address))
    throw Stop(fmt::format("{} address {:#x}, where there is no memory", verb, address));
  spend(100);
  if (met_.size() < limits::hardware_registers)
    met_.insert(fmt::format("hardware at {:#x}", address / peripheral_bytes * peripheral_bytes));
  if (hardware_.size() < limits::hardware_registers) hardware_.try_emplace(address);
}

/// A register gives what was written to it. One that is polled flips its bits, so that the wait ends.
Word Machine::read_hardware(Address address) {
  constexpr int reads_of_a_wait = 16;
  require_hardware(address, "reads");
  const auto found = hardware_.find(address);
  if (found == hardware_.end()) return 0;
  Register& own = found->second;
  return ++own.reads % reads_of_a_wait == 0 ? ~own.value : own.value;
}

void Machine::carry_out_rare_step() {
  const Step& step = *top_->at;
  if (step.kind == Kind::trace) return tracer_->trace(step.d);
  Word* values = top_->registers->values;
  if (step.kind >= Kind::load8 && step.kind <= Kind::store) {
    const auto address = static_cast<Address>(values[step.b] + step.c);
    const code::Instruction& x = running().instructions[step.d];
    const bool loads = step.kind <= Kind::load;
    const int bits = loads ? x.bits : running().instructions[running().operands(x)[1]].bits;
    const int bytes = (bits + 7) / 8;
    const bool is_memory = memory.holds(address, bytes);
    if (loads) {
      values[step.a] =
          (is_memory ? memory.read(address, bytes) : read_hardware(address)) & code::all_ones(bits);
    } else if (is_memory) {
      memory.write(address, bytes, values[step.a]);
    } else {
      require_hardware(address, "writes to");
      if (const auto found = hardware_.find(address); found != hardware_.end())
        found->second = {values[step.a]};
    }
    return;
  }
  switch (step.kind) {
    case Kind::stack_slot:
      values[step.a] = take_stack(values[step.b]);
      return;
    case Kind::own_copy: {
      const Word original = std::exchange(values[step.a], take_stack(step.c));
      std::memmove(memory.at(stack_, step.c), memory.at(original, step.c), step.c);
      return spend(step.c / 16);
    }
    case Kind::opaque:
      if (running().instructions[step.d].value == 0)
        throw Stop("needs an operation that is not stored, such as one on 128 bits");
      spend(50);
      met_.insert("assembly in " + running().name + "()");
      values[step.a] = 0;
      return;
    case Kind::watched: {
      const auto [block, own_kind] = top_->function->watched_steps.at(&step);
      reached_.push_back({static_cast<support::Index>(top_->function - functions_.data()), block});
      writable(&step).kind = own_kind;
      return;
    }
    default:
      throw Stop("reaches code that should be unreachable, as after a fatal error");
  }
}

}  // namespace memcontract::machine
