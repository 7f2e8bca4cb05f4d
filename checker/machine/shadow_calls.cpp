// Where a call goes, and what stands in for code that cannot be run.
#include <fmt/core.h>

#include <algorithm>

#include "checker/code/task_starters.hpp"
#include "checker/machine/shadow.hpp"

namespace memcontract::machine {
namespace {

using code::Instruction;
using support::no_index;

/// As `mrs %0, primask` does. Its text ends with its constraints, unless clang refused it.
bool only_gives_registers(std::string_view assembly) {
  const std::size_t colon = assembly.rfind(" : ");
  const std::string_view constraints = colon == std::string_view::npos ? "" : assembly.substr(colon + 3);
  return constraints.starts_with('=') && constraints.find('*') == std::string_view::npos &&
         constraints.find("{memory}") == std::string_view::npos;
}

}  // namespace

void Shadow::check_entry(support::Index function) {
  const code::Symbol& symbol = build_.symbol(function);
  if (build_.is_in_graph(function) && build_.graph.is_interpreter(function)) {
    trail.trace.met_interpreter = true;
    throw Stop(fmt::format("enters {}(), which is part of an interpreter", symbol.name));
  }
  if (!symbol.is_read()) throw Stop(fmt::format("calls {}(), which clang cannot read", symbol.name));
  if (machine_.depth() >= limits::traced_call_depth)
    throw Stop(fmt::format("nests more than {} calls", limits::traced_call_depth));
  variadic_area_ = 0;
}

void Shadow::run(support::Index function, Values arguments) {
  check_entry(function);
  std::vector<Word> numbers;
  numbers.reserve(arguments.size());
  for (const Value& argument : arguments) numbers.push_back(argument.number);
  passed_ = std::move(arguments);
  machine_.call_within(function, numbers);
}

Value Shadow::call(support::Index function, Values arguments, Role role) {
  may_settle_ = role != Role::api;
  if (role == Role::start_up_with_tasks) started_tasks_.emplace();
  Value result = trail.word(0);
  try {
    run(function, std::move(arguments));
    if (!returned_.empty()) result = returned_.front();
  } catch (const Settled&) {  // NOLINT(bugprone-empty-catch): that is how it ends
  }
  if (started_tasks_) run_started_tasks();
  return result;
}

void Shadow::run_constructors() {
  for (const support::Index function : build_.graph.constructors()) run_later(function, {});
}

Tracer::Answer Shadow::call(support::Index instruction) {
  const support::Index caller = frame().function;
  const code::Symbol& symbol = *frame().symbol;
  const Instruction& x = symbol.instructions[instruction];
  Values arguments = values_of(symbol.arguments(instruction));
  const auto answer = [&](const Value& result) {
    returned_ = {result};
    return Answer{.result = result.number};
  };
  const code::Call* known = build_.is_in_graph(caller) ? &build_.graph.call({caller, instruction}) : nullptr;
  const code::RootAllocator* root = known != nullptr ? known->root : nullptr;
  support::Index target = symbol.direct_callee(instruction);
  if (target == no_index) {
    const Value pointer = memory.without_choices(value_of(symbol.operands(x).front()));
    trail.trace.is_loose = trail.trace.is_loose || pointer.is_loose;
    target = memory.function_at(pointer);
    if (target != no_index && build_.is_in_graph(target) && build_.graph.effects(target).allocates)
      root = nullptr;
    if (target == no_index && root == nullptr) {
      if (pointer.term == nullptr) throw Crash();
      const Word input = code::variables_in({pointer.term}).front()->value;
      target = target_of_input(known, input);
      if (target == no_index) {
        const Source callback = {support::Hasher().add("callback").add(input).digest(),
                                 "what a callback returns"};
        return answer(x.bits == 0 ? Value() : trail.reading(callback, x));
      }
    }
    known = nullptr;
  }
  if (root == nullptr && known == nullptr)
    root = build_.graph.roots.of_function(build_.symbol(target), arguments.size());
  if (root != nullptr) return answer(call_allocator(*root, arguments));

  const code::Symbol& callee = build_.symbol(target);
  if (build_.graph.roots.cell_operation(callee, arguments.size()) != nullptr)
    trail.leave_gap(fmt::format("it calls {}(), and runs do not count cells", callee.name));
  if (build_.service(target) > Service::format) return answer(serve(target, std::move(arguments), x));
  if (!callee.is_read() && !(callee.is_defined() && build_.identity(target).is_changed))
    return answer(call_sourceless(target, arguments, x));
  check_entry(target);
  note_started_task(callee, arguments);
  passed_ = std::move(arguments);
  return {.function = target};
}

/// Decides where a pointer that is an input leads. no_index if that is outside the build.
support::Index Shadow::target_of_input(const code::Call* known, Word pointer) {
  Inputs& inputs = trail.start.inputs;
  const InputKind kind = inputs[pointer].kind;
  // What an app's own callback takes is the app's business.
  const bool is_from_app = kind == InputKind::argument || kind == InputKind::memory;
  if (known == nullptr || known->targets.empty() ||
      (is_from_app && known->resolution != code::Resolution::listed))
    return no_index;
  const auto describe = [&] {
    return Input{.label = "the target of " + inputs[pointer].label,
                 .kind = known->resolution != code::Resolution::by_type ? kind : InputKind::guess};
  };
  const Value choice =
      trail.input(inputs.find(support::Hasher().add("target").add(pointer).digest(), 32, describe), 32);
  if (known->targets.size() > limits::pointer_targets)
    trail.leave_gap(fmt::format("{}() calls through a pointer that has {} targets", frame().symbol->name,
                                known->targets.size()));
  for (support::Index i = 1; i < std::min(known->targets.size(), limits::pointer_targets); ++i) {
    if (trail.decide(trail.equal(choice, build_.identity(known->targets[i]).number), i))
      return known->targets[i];
  }
  return known->targets.front();
}

/// Runs a constructor, a task or a callback to its end or into its endless loop. Missing arguments are
/// unknown.
void Shadow::run_later(support::Index function, Values arguments) {
  const code::Symbol& symbol = build_.symbol(function);
  // What cannot touch the heap is not worth the steps, unless it sets up the state that APIs start from.
  if (!symbol.runs_at_start && !build_.touches_heap(function)) return;
  if (!symbol.is_read()) return trail.leave_gap(fmt::format("clang cannot read {}()", symbol.name));
  if (later_depth_ >= limits::nested_callbacks)
    return trail.leave_gap(fmt::format("{}() is a callback within too many others", symbol.name));
  for (auto i = static_cast<support::Index>(arguments.size()); i < symbol.parameters.size(); ++i) {
    const Instruction& x = symbol.instructions[i];
    const support::Digest identity =
        support::Hasher().add("later").add(build_.identity(function).number).add(i).digest();
    const auto describe = [&] {
      return Input{.label = symbol.parameters[i].name,
                   .kind = x.is_pointer ? InputKind::guess : InputKind::environment,
                   .is_pointer = x.is_pointer};
    };
    arguments.push_back(trail.input(trail.start.inputs.find(identity, x.bits, describe), x.bits));
  }
  const bool might_settle = std::exchange(may_settle_, true);
  ++later_depth_;
  try {
    run(function, std::move(arguments));
  } catch (const Settled&) {  // NOLINT(bugprone-empty-catch): that is how it ends
  } catch (const Escape&) {
    trail.leave_gap(fmt::format("{}() ends in a jump or a throw", symbol.name));
  }
  --later_depth_;
  may_settle_ = might_settle;
}

/// A model runs the task itself.
void Shadow::note_started_task(const code::Symbol& callee, const Values& arguments) {
  if (!started_tasks_ || callee.linkage == code::Linkage::model) return;
  const code::TaskStarter* starter = code::find_task_starter(callee.name, arguments.size());
  if (starter == nullptr) return;
  const StartedTask task = {memory.function_at(arguments[starter->function]), arguments[starter->argument]};
  // One starter calls another.
  const bool is_noted = std::ranges::any_of(*started_tasks_, [&](const StartedTask& other) {
    return other.function == task.function && other.argument.number == task.argument.number;
  });
  if (task.function != no_index && !is_noted) started_tasks_->push_back(task);
}

/// What a task does before its endless loop belongs to the start of the firmware. A task that cannot be
/// followed that far takes nothing from what start-up has shown.
void Shadow::run_started_tasks() {
  stops_at_endless_loop_ = true;
  for (std::size_t next = 0; next < std::min(started_tasks_->size(), limits::started_tasks); ++next) {
    const StartedTask task = (*started_tasks_)[next];
    if (!build_.is_in_graph(task.function) || !build_.graph.effects(task.function).allocates) continue;
    const std::string& name = build_.symbol(task.function).name;
    const auto give_up = [&](std::string_view what) {
      trail.trace.unfinished_tasks.insert(name);
      trail.leave_gap(fmt::format("its task {}() {}", name, what));
      trail.skipped.reset();
      later_depth_ = 0;
    };
    steps_given_ = steps_used() + limits::steps_of_task;
    machine_.allow_steps(limits::steps_of_task);
    try {
      run_later(task.function, {task.argument});
    } catch (const Crash&) {
      give_up("crashes when it runs alone");
    } catch (const Stop& stop) {
      give_up(stop.what());
    }
  }
  if (started_tasks_->size() > limits::started_tasks)
    trail.leave_gap(fmt::format("it starts more than {} tasks", limits::started_tasks));
  stops_at_endless_loop_ = false;
  started_tasks_.reset();
}

Value Shadow::answer_from_outside(const Asked& asked, const Values& arguments, const Instruction& x) {
  // Another format gives another text. `setting(A)` and `setting(B)` answer apart too.
  support::Hasher texts = support::Hasher().add(asked.name);
  support::Hasher numbers;
  support::Hasher question = support::Hasher().add(arguments.size());
  for (const Value& given : arguments) {
    const Object* object = memory.object_at(given);
    if (object != nullptr && object->is_fixed) texts.add(build_.symbol(object->variable).bytes);
    if (given.term != nullptr) {
      question.add(given.term->id);
    } else if (!build_.space.holds(given.number) || build_.space.is_of_symbol(given.number)) {
      numbers.add(given.number);
      question.add(given.number);
    }
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    Object* object = memory.object_at(arguments[i]);
    if (object == nullptr || object->is_fixed || object->is_freed) continue;
    const Source written = {.identity = support::Hasher(texts).add(i).digest(),
                            .label = asked.written,
                            .question = question.digest()};
    const bool may_write = asked.is_unknown || object->kind == Object::Kind::stack;
    if (!memory.take_answer(*object, code::as_signed(arguments[i].number - object->start, 64), written) &&
        may_write)
      memory.loosen(arguments[i]);
  }
  if (x.bits == 0) return {};
  Value result = trail.reading({.identity = texts.add(numbers.digest()).digest(),
                                .label = asked.result,
                                .question = question.digest()},
                               x);
  result.is_loose = result.is_loose || std::ranges::any_of(arguments, &Value::is_loose);
  return result;
}

Value Shadow::call_sourceless(support::Index function, const Values& arguments, const Instruction& x) {
  const code::Symbol& callee = build_.symbol(function);
  if (callee.link_name == "exit" && may_settle_) throw Settled();
  if (callee.link_name == "abort" && !build_.is_in_graph(frame().function))
    throw Stop(fmt::format("gives {}() what the machine's C library cannot handle", frame().symbol->name));
  if (callee.is_defined()) trail.leave_gap(fmt::format("clang cannot read {}()", callee.name));
  const bool is_unknown = build_.is_in_graph(function) && build_.graph.is_unknown(function);
  if (is_unknown) trail.trace.unknown.insert(callee.name);
  const bool may_raise = is_unknown || callee.name.starts_with("std::__throw_");
  for (const code::CodeRef call :
       may_raise ? trail.calls(limits::traced_call_depth) : std::vector<code::CodeRef>()) {
    if (build_.has_handler(call.symbol))
      trail.leave_gap(fmt::format("{}(), which has no source, may jump or throw to {}()", callee.name,
                                  build_.symbol(call.symbol).name));
  }
  const bool calls_back = callee.link_name != "__cxa_atexit";
  for (const Value& given : arguments) {
    if (const support::Index callback = memory.function_at(given); callback != no_index && calls_back)
      run_later(callback, {});
    const Object* object = memory.object_at(given);
    if (is_unknown && object != nullptr && object->kind == Object::Kind::block)
      trail.trace.given_blocks.insert(callee.name);
  }
  return answer_from_outside({.name = callee.link_name,
                              .result = callee.name + "()",
                              .written = fmt::format("what {}() writes", callee.name),
                              .is_unknown = is_unknown},
                             arguments, x);
}

Value Shadow::run_assembly(const Instruction& x) {
  const code::Symbol& function = *frame().symbol;
  if (x.value == 0) {
    trail.leave_gap(
        fmt::format("{}() has an operation that is not stored, such as one on 128 bits", function.name));
    return trail.reading({.identity = support::digest_of("not stored"),
                          .label = "an operation that is not stored",
                          .kind = InputKind::guess},
                         x);
  }
  const std::string& text = function.assembly[x.value - 1];
  if (!only_gives_registers(text)) trail.leave_gap(fmt::format("{}() has assembly", function.name));
  return answer_from_outside(
      {.name = text, .result = "what assembly gives", .written = "what assembly writes", .is_unknown = true},
      values_of(function.operands(x)), x);
}

}  // namespace memcontract::machine
