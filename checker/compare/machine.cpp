#include "checker/compare/machine.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace memcontract::compare {
namespace {

using code::Instruction;
using code::Op;

constexpr std::size_t deepest_call = 2000;
constexpr int deepest_term = 120;
/// One run may not use up what a whole search has.
constexpr std::int64_t most_steps_in_a_run = 1'500'000;
constexpr int rounds_of_an_endless_loop = 3;
constexpr std::int64_t steps_to_make_a_term = 12;

bool makes_calls(const code::Symbol& function, const code::CallGraph& graph, support::Index index,
                 support::Index loop) {
  return std::ranges::any_of(graph.calls(index), [&](const code::Call& call) {
    return function.loop_contains(loop, function.block_of(call.instruction));
  });
}

}  // namespace

Machine::Machine(World& world, Side side, const Scenario& scenario, const Assignment& values)
    : world_(world),
      terms_(world.terms),
      side_(side),
      scenario_(scenario),
      program_(world.builds.program(side)),
      graph_(world.builds.graph(side)),
      pointer_bits_(program_.pointer_bits),
      value_of_(world.solver.valuation(values)),
      steps_left_(most_steps_in_a_run),
      stack_end_(AddressSpace::of(pointer_bits_).stack),
      heap_end_(AddressSpace::of(pointer_bits_).heap) {}

Run Machine::run(std::size_t step_count) {
  const Total nothing{.term = terms_.constant(total_bits(pointer_bits_), 0)};
  live_ = nothing;
  try {
    if (!scenario_.from_any_state && scenario_.steps.front().function[side_] != support::no_index) {
      run_constructors();
      live_ = nothing;
      run_.reads_state = false;
    }
    for (const Step& step : std::span(scenario_.steps).first(step_count)) run_step(step);
  } catch (const Crash&) {
    return std::move(run_);
  } catch (const CutShort&) {
    return std::move(run_);
  }
  return std::move(run_);
}

void Machine::run_constructors() {
  for (const support::Index function : graph_.constructors()) run_later(function, {});
}

void Machine::run_step(const Step& step) {
  run_.steps.push_back({.before = live_, .peaks = {live_}, .after = live_});
  is_rising_ = true;
  readings_.clear();
  read_here_.clear();
  const support::Index function = step.function[side_];
  Value made = number(pointer_bits_, 0);
  if (function == support::no_index) {
    run_constructors();
  } else {
    const code::Symbol& symbol = program_.symbols[function];
    Values arguments;
    for (support::Index parameter = 0; parameter < symbol.parameters.size(); ++parameter)
      arguments.push_back(argument(step, function, parameter));
    may_settle_ = is_start_up(symbol);
    if (is_start_up(symbol) && step.is_subject) started_tasks_.emplace();
    try {
      if (const Values results = call_function(function, arguments); !results.empty()) made = results.front();
    } catch (const Settled&) {
      calls_.clear();
    }
    if (started_tasks_) run_started_tasks();
    // A function that makes an object may hand it back through a pointer.
    const auto output =
        std::ranges::find_if(symbol.parameters, [](const auto& each) { return each.pointee.ends_with('*'); });
    if (symbol.returned_record.empty() && output != symbol.parameters.end())
      made = load(arguments[output - symbol.parameters.begin()],
                  {.bits = static_cast<std::uint8_t>(pointer_bits_), .is_pointer = true});
  }
  handles_.push_back(made);
  run_.steps.back().after = live_;
  run_.steps.back().is_finished = true;
}

Value Machine::argument(const Step& step, support::Index function, support::Index parameter) {
  const code::Symbol& symbol = program_.symbols[function];
  const code::Parameter& declared = symbol.parameters[parameter];
  const Instruction& x = symbol.instructions[parameter];
  const support::Index identity = world_.builds.parameter_identity(side_, function, parameter);
  if (const auto handle = step.handles.find(identity);
      handle != step.handles.end() && handle->second < handles_.size()) {
    run_.steps.back().arguments.push_back(support::no_index);
    // An app does not go on with an object that it failed to get.
    require(apply(Op::less, 1, number(pointer_bits_, 0), resize(handles_[handle->second], pointer_bits_)));
    if (!declared.pointee.ends_with('*')) return resize(handles_[handle->second], x.bits);
    const Value variable = number(x.bits, add_object({.size = pointer_bits_ / 8}));
    store(variable, resize(handles_[handle->second], pointer_bits_));
    return variable;
  }
  // The object that an app keeps for a module is the same in all its calls.
  const bool is_own_object = parameter == 0 && !declared.pointee.empty() &&
                             !declared.pointee.ends_with('*') && declared.pointee != "void" &&
                             !declared.pointee.starts_with("std::") && declared.name != "return";
  support::Hasher name;
  if (is_own_object) {
    name.add(world_.builds.symbol(Side::now, step.function.now).parameters.empty()
                 ? declared.pointee
                 : world_.builds.symbol(Side::now, step.function.now).parameters.front().pointee);
  } else {
    name.add(step.function.now)
        .add(step.arguments)
        .add(identity)
        .add(identity == support::no_index ? declared.name : "");
  }
  const support::Index index = world_.inputs.find(name.digest(), x.bits, [&] {
    return Input{.label = declared.name.empty() ? fmt::format("argument {}", parameter + 1) : declared.name,
                 .kind = scenario_.from_any_state ? InputKind::state : InputKind::argument,
                 .is_pointer = x.is_pointer,
                 .usual = x.bits == 1 ? 1 : 1 + step.arguments,
                 .is_one_sided = identity == support::no_index};
  });
  run_.steps.back().arguments.push_back(index);
  if (x.is_pointer && !outside_.contains(index)) lay_out_container(index, declared);
  return input(index, x.bits);
}

void Machine::spend(std::int64_t steps) {
  world_.budget.spend(steps);
  steps_left_ -= steps;
  if (steps_left_ < 0 || world_.budget.is_spent()) cut("it takes more steps than there are to spend");
}

void Machine::cut(std::string reason) {
  run_.cut_short = std::move(reason);
  throw CutShort();
}

Machine::Values Machine::call_function(support::Index function, const Values& arguments) {
  const code::Symbol& symbol = program_.symbols[function];
  run_.met_interpreter = graph_.is_interpreter(function);
  if (run_.met_interpreter) cut(fmt::format("{}() is part of an interpreter", symbol.name));
  if (calls_.size() >= deepest_call) cut(fmt::format("its calls nest more than {} deep", deepest_call));
  if (!symbol.is_read()) cut(fmt::format("clang cannot read {}()", symbol.name));
  spend(4 + std::ssize(symbol.instructions) / 16);
  Frame frame{.function = function, .symbol = symbol, .values = Values(symbol.instructions.size())};
  for (std::size_t i = 0; i < std::max(arguments.size(), symbol.parameters.size()); ++i) {
    if (i >= symbol.parameters.size()) {
      frame.extra_arguments.push_back(arguments[i]);
    } else {
      frame.values[i] =
          resize(i < arguments.size() ? arguments[i] : number(1, 0), symbol.instructions[i].bits);
    }
  }
  const std::uint64_t stack_start = stack_end_;
  calls_.push_back({function, 0});
  int endless_rounds = 0;
  for (support::Index block = 0;;) {
    const support::Index last = symbol.last_of(block);
    spend(last - symbol.blocks[block].first + 1);
    for (support::Index at = symbol.blocks[block].first; at < last; ++at) execute(frame, at);
    calls_.back().instruction = last;
    if (symbol.instructions[last].op == Op::leave) {
      Values results;
      for (const support::Index result : symbol.operands(last)) results.push_back(operand(frame, result));
      calls_.pop_back();
      objects_.erase(objects_.lower_bound(stack_start), objects_.lower_bound(stack_end_));
      stack_end_ = stack_start;
      return results;
    }
    const support::Index next = next_block(frame, last);
    const support::Index loop = symbol.blocks[next].loop;
    const bool is_in_endless_loop = loop != support::no_index && symbol.loops[loop].endless;
    if (is_in_endless_loop && stops_at_endless_loop_) throw Settled();
    if (is_in_endless_loop && next <= block) {
      if (!may_settle_ && !makes_calls(symbol, graph_, function, loop)) throw Crash();
      if (++endless_rounds >= rounds_of_an_endless_loop) throw Settled();
    }
    enter_block(frame, block, next);
    block = next;
  }
}

support::Index Machine::next_block(Frame& frame, support::Index at) {
  const Op op = frame.symbol.instructions[at].op;
  const auto operands = frame.symbol.operands(at);
  if (op == Op::unreachable) throw Crash();
  if (op == Op::jump) return operands[0];
  const Value chooser = operand(frame, operands[0]);
  for (support::Index position = 2; position < operands.size(); position += 2) {
    if (decide(apply(Op::equal, 1, chooser, operand(frame, operands[position])), position))
      return operands[position + 1];
  }
  return operands[1];
}

/// All phis of a block take their values at once.
void Machine::enter_block(Frame& frame, support::Index from, support::Index to) {
  const support::Index first = frame.symbol.blocks[to].first;
  Values incoming;
  for (support::Index at = first; frame.symbol.instructions[at].op == Op::phi; ++at) {
    const auto operands = frame.symbol.operands(at);
    std::size_t position = 0;
    while (position + 2 < operands.size() && operands[position] != from) position += 2;
    incoming.push_back(resize(operand(frame, operands[position + 1]), frame.symbol.instructions[at].bits));
  }
  std::ranges::copy(incoming, frame.values.begin() + first);
}

const Value& Machine::operand(Frame& frame, support::Index instruction) {
  Value& value = frame.values[instruction];
  if (value.bits != 0) return value;
  if (instruction >= frame.symbol.first_executed()) throw Crash();
  return value = compute(frame, frame.symbol.instructions[instruction]);
}

void Machine::execute(Frame& frame, support::Index at) {
  const Instruction& x = frame.symbol.instructions[at];
  const auto operands = frame.symbol.operands(x);
  calls_.back().instruction = at;
  if (x.op == Op::phi) return;
  if (x.op == Op::store) return store(operand(frame, operands[0]), operand(frame, operands[1]));
  if (x.op != Op::call) {
    frame.values[at] = compute(frame, x);
    return;
  }
  Values results = call(frame, at);
  if (x.bits != 0) frame.values[at] = resize(results.empty() ? number(1, 0) : results.front(), x.bits);
  if (results.size() > 1) frame.results[at] = std::move(results);
}

Value Machine::compute(Frame& frame, const Instruction& x) {
  const auto operands = frame.symbol.operands(x);
  const auto at = [&](std::size_t position) -> const Value& { return operand(frame, operands[position]); };
  const Value anything{.bits = x.bits, .is_loose = true};
  switch (x.op) {
    case Op::constant:
    case Op::layout_offset:
      return number(x.bits, x.value);
    case Op::address:
      return number(x.bits, address_of(x.value));
    case Op::type_size:
      run_.type_sizes.insert(x.value);
      return number(x.bits, size_value(world_.builds, side_, x.value, world_.sizes));
    case Op::raised:
      return number(x.bits, 0);
    case Op::opaque:
      return reading(support::digest_of("assembly"), "what assembly gives", x);
    case Op::variadic_area:
      return number(x.bits, variadic_area(frame));
    case Op::stack_slot: {
      constexpr std::int64_t size_of_dynamic_slot = 1024;
      const auto size = static_cast<std::int64_t>(std::min<std::uint64_t>(x.value, Contents::reach));
      return number(x.bits, add_object({.size = size == 0 ? size_of_dynamic_slot : size}));
    }
    case Op::load:
      return load(at(0), x);
    case Op::result: {
      const Values& results = frame.results[operands[0]];
      return x.value < results.size() ? resize(results[x.value], x.bits) : anything;
    }
    case Op::select:
      return resize(choose(at(0), at(1), at(2)), x.bits);
    case Op::native: {
      const Value& a = at(0);
      const Value& b = at(operands.size() - 1);
      return {.number = calculate(static_cast<code::Native>(x.value), {a.bits, x.bits}, a.number, b.number) &
                        code::all_ones(x.bits),
              .bits = x.bits,
              .is_loose = a.is_loose || b.is_loose || a.term != nullptr || b.term != nullptr};
    }
    default:
      if (!code::is_arithmetic(x.op)) return anything;
      if (x.op >= Op::divide && x.op <= Op::signed_remainder)
        require(apply(Op::less, 1, number(at(1).bits, 0), at(1)));
      return operands.size() == 1 ? apply(x.op, x.bits, at(0)) : apply(x.op, x.bits, at(0), at(1));
  }
}

Term Machine::term_of(const Value& value) {
  return value.term != nullptr ? value.term : terms_.constant(value.bits, value.number);
}

Value Machine::from_term(Term term) {
  return {.number = value_of_(term), .term = term->is_constant() ? nullptr : term, .bits = term->bits};
}

Value Machine::apply(Op op, int bits, const Value& a, const Value& b) {
  Value result{.number = calculate(op, {a.bits, bits}, a.number, b.number & code::all_ones(a.bits)),
               .bits = bits,
               .is_loose = a.is_loose || b.is_loose};
  if (a.term == nullptr && b.term == nullptr) return result;
  // What an app passes in is never one of the objects that the run has made.
  const auto is_apart = [&](const Value& pointer, const Value& own) {
    const AddressSpace space = AddressSpace::of(pointer_bits_);
    const std::uint64_t first = scenario_.from_any_state ? space.stack : space.symbols;
    return pointer.term != nullptr && pointer.term->is(code::Source::input) &&
           world_.inputs[pointer.term->value].is_pointer && own.term == nullptr && own.number >= first &&
           own.number < space.end;
  };
  if (op == Op::equal && (is_apart(a, b) || is_apart(b, a))) return number(bits, 0);
  spend(steps_to_make_a_term);
  const Term term = terms_.apply(op, bits, term_of(a), b.bits == 0 ? nullptr : term_of(b));
  const bool is_too_large = term->depth > deepest_term || term->operands.size() > deepest_term;
  if (!term->is_constant() && !is_too_large) result.term = term;
  result.is_loose = result.is_loose || is_too_large;
  return result;
}

Value Machine::choose(const Value& condition, const Value& if_true, const Value& if_false) {
  Value chosen = resize(condition.number != 0 ? if_true : if_false, if_true.bits);
  chosen.is_loose = chosen.is_loose || condition.is_loose;
  if (condition.term == nullptr) return chosen;
  spend(steps_to_make_a_term);
  const Term term = terms_.select(condition.term, term_of(if_true), term_of(if_false));
  chosen.term = term->is_constant() || term->depth > deepest_term ? nullptr : term;
  chosen.is_loose = chosen.is_loose || if_true.is_loose || if_false.is_loose || term->depth > deepest_term;
  return chosen;
}

bool Machine::decide(const Value& condition, support::Index option) {
  const bool holds = condition.number != 0;
  run_.is_loose = run_.is_loose || condition.is_loose;
  if (condition.term == nullptr) return holds;
  const Term fact = holds ? condition.term : terms_.negate(condition.term);
  if (decided_.insert(fact).second) {
    const code::CodeRef place = calls_.empty() ? code::CodeRef{} : calls_.back();
    run_.decisions.push_back(
        {.condition = fact, .place = place, .option = option, .outcome = holds, .side = side_});
  }
  return holds;
}

void Machine::require(const Value& condition) {
  const std::size_t known = run_.decisions.size();
  const bool was_loose = run_.is_loose;
  if (!decide(condition)) throw Crash();
  run_.is_loose = was_loose;
  if (run_.decisions.size() > known) run_.decisions.back().is_assumed = true;
}

Value Machine::input(support::Index index, int bits) {
  run_.inputs.insert(index);
  return resize(from_term(world_.inputs[index].term), bits);
}

/// The next value of something that can give another one each time.
Value Machine::reading(support::Digest source, const std::string& label, const Instruction& x) {
  // A loop that waits for the hardware has to end, whichever way it tests.
  constexpr int most_inputs_in_one_place = 4;
  if (const int count = ++read_here_[innermost_calls()]; count > most_inputs_in_one_place && !x.is_pointer) {
    constexpr std::array<std::uint64_t, 3> answers = {0, ~std::uint64_t{0}, 1};
    return {
        .number = answers[count % answers.size()] & code::all_ones(x.bits), .bits = x.bits, .is_loose = true};
  }
  const int ordinal = readings_[source]++;
  support::Index first = support::no_index;
  support::Index index = support::no_index;
  for (const int number : {0, ordinal}) {
    index = world_.inputs.find(
        support::Hasher().add(source).add(run_.steps.size()).add(number).digest(), x.bits, [&] {
          return Input{.label = number == 0 ? label : fmt::format("{}, read {} times", label, number + 1),
                       .kind = InputKind::environment,
                       .is_pointer = x.is_pointer,
                       .usual = 0,
                       .indirections = number,
                       .first_reading = first};
        });
    if (first == support::no_index) first = index;
  }
  return input(index, x.bits);
}

void add_peak(Terms& terms, std::vector<Total>& peaks, const Total& peak) {
  const auto is_never_above = [&](const Total& one, const Total& other) {
    return one.bytes <= other.bytes && exceeds(terms, one.term, other.term)->is(0);
  };
  if (std::ranges::any_of(peaks, [&](const Total& known) { return is_never_above(peak, known); })) return;
  std::erase_if(peaks, [&](const Total& known) { return is_never_above(known, peak); });
  peaks.push_back(peak);
}

Run run_scenario(World& world, Side side, const Scenario& scenario, std::size_t step_count,
                 const Assignment& values) {
  return Machine(world, side, scenario, values).run(step_count);
}

}  // namespace memcontract::compare
