// The calls that a Machine does not run as code: the heap, the memory functions, and code without source.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "checker/code/task_starters.hpp"
#include "checker/compare/machine.hpp"

namespace memcontract::compare {
namespace {

using code::Instruction;
using code::Op;
using code::RootAllocator;

constexpr std::uint64_t longest_copy = 1 << 28;
/// A block is given no more addresses than this, whatever its size.
constexpr std::uint64_t largest_modelled_block = 1 << 20;
constexpr std::size_t most_tried_targets = 12;
constexpr std::size_t most_kept_calls = 24;

}  // namespace

Machine::Values Machine::call(Frame& frame, support::Index at) {
  const Instruction& x = frame.symbol.instructions[at];
  Values arguments;
  for (const support::Index argument : frame.symbol.arguments(at))
    arguments.push_back(operand(frame, argument));
  const code::Call& known = graph_.call({frame.function, at});
  if (const support::Index direct = frame.symbol.direct_callee(at); direct != support::no_index)
    return known.root != nullptr ? Values{call_root(*known.root, arguments)}
                                 : call_target(direct, arguments, x);
  return call_pointer(known, without_choices(operand(frame, frame.symbol.operands(at).front())), arguments,
                      x);
}

Machine::Values Machine::call_pointer(const code::Call& known, const Value& pointer, const Values& arguments,
                                      const Instruction& x) {
  run_.is_loose = run_.is_loose || pointer.is_loose;
  support::Index target = function_at(pointer);
  const bool allocates_itself = target != support::no_index && graph_.effects(target).allocates;
  if (known.root != nullptr && !allocates_itself) return {call_root(*known.root, arguments)};
  if (target == support::no_index && pointer.term == nullptr) throw Crash();
  if (target == support::no_index) {
    const Term origin = code::variables_in({pointer.term}).front();
    const InputKind kind = world_.inputs[origin->value].kind;
    const bool is_from_app = kind == InputKind::argument || kind == InputKind::memory;
    // What an app's own callback takes is the app's business.
    if (known.targets.empty() || (is_from_app && known.resolution != code::Resolution::listed))
      return {x.bits == 0 ? Value{}
                          : reading(support::Hasher().add("callback").add(origin->value).digest(),
                                    "what a callback returns", x)};
    const Value choice = input(
        world_.inputs.find(support::Hasher().add("target").add(origin->value).digest(), 32,
                           [&] {
                             const bool is_sure = known.resolution != code::Resolution::by_type;
                             return Input{.label = "the target of " + world_.inputs[origin->value].label,
                                          .kind = is_sure ? kind : InputKind::guess};
                           }),
        32);
    run_.is_loose = run_.is_loose || known.targets.size() > most_tried_targets;
    target = known.targets.front();
    for (support::Index i = 1;
         i < std::min(known.targets.size(), most_tried_targets) && target == known.targets.front(); ++i) {
      const Value identity = number(32, world_.builds.matching.identity(side_, known.targets[i]));
      if (decide(apply(Op::equal, 1, choice, identity), i)) target = known.targets[i];
    }
  }
  const RootAllocator* root = graph_.roots.of_function(program_.symbols[target], arguments.size());
  return root != nullptr ? Values{call_root(*root, arguments)} : call_target(target, arguments, x);
}

Machine::Values Machine::call_target(support::Index target, const Values& arguments, const Instruction& x) {
  const code::Symbol& callee = program_.symbols[target];
  if (const auto result = call_primitive(callee.link_name, arguments)) return {*result};
  if (callee.is_read()) {
    note_started_task(callee, arguments);
    return call_function(target, arguments);
  }
  if (callee.is_defined() && world_.builds.matching.is_changed(side_, target))
    cut(fmt::format("clang cannot read {}()", callee.name));
  return {call_sourceless(target, arguments, x)};
}

std::optional<Value> Machine::call_primitive(const std::string& name, const Values& arguments) {
  if (name == "strlen" && arguments.size() == 1) return string_length(arguments[0]);
  if (name == "exit" && may_settle_) throw Settled();
  if (name == "memcontract_run" && arguments.size() == 2) {
    if (const support::Index function = function_at(arguments[0]); function != support::no_index)
      run_later(function, {arguments[1]});
    return Value{};
  }
  const bool fills = name == "memset";
  if ((!fills && name != "memmove" && name != "memcpy") || arguments.size() != 3) return std::nullopt;
  const Value& length = arguments[2];
  if (length.number == 0 && length.term == nullptr) return arguments[0];
  if (length.number == 0 && decide(apply(Op::equal, 1, length, number(length.bits, 0)))) return arguments[0];
  require(
      apply(Op::less, 1, length, number(length.bits, std::min(longest_copy, code::all_ones(length.bits)))));
  const auto count = static_cast<std::int64_t>(length.number);
  if (fills) {
    write(arguments[0], {{.kind = Cell::Kind::fill, .length = count, .value = resize(arguments[1], 8)}},
          length);
  } else {
    const Location from = locate(arguments[1]);
    note_read(from);
    Value copied = length;
    copied.is_loose =
        length.is_loose || from.fixed_part.has_value() || from.offset + count > from.object->loose_from;
    write(arguments[0], from.object->contents.read(from.offset, count), copied);
  }
  return arguments[0];
}

/// Runs a constructor, a task or a callback to its end or into its endless loop. Missing arguments are
/// unknown.
void Machine::run_later(support::Index function, Values arguments) {
  constexpr int deepest = 3;
  const code::Symbol& symbol = program_.symbols[function];
  if (!symbol.is_read() || later_depth_ >= deepest) return;
  // What cannot touch the heap is not worth the steps, unless it sets up the state that APIs start from.
  if (!symbol.runs_at_start && !graph_.effects(function).allocates && !graph_.effects(function).frees) return;
  for (auto i = static_cast<support::Index>(arguments.size()); i < symbol.parameters.size(); ++i) {
    const Instruction& x = symbol.instructions[i];
    const support::Digest identity =
        support::Hasher().add("later").add(world_.builds.matching.identity(side_, function)).add(i).digest();
    arguments.push_back(input(world_.inputs.find(identity, x.bits,
                                                 [&] {
                                                   return Input{.label = symbol.parameters[i].name,
                                                                .kind = x.is_pointer ? InputKind::guess
                                                                                     : InputKind::environment,
                                                                .is_pointer = x.is_pointer};
                                                 }),
                              x.bits));
  }
  const std::size_t depth = calls_.size();
  const bool might_settle = std::exchange(may_settle_, true);
  ++later_depth_;
  try {
    call_function(function, arguments);
  } catch (const Settled&) {
    calls_.resize(depth);
  }
  --later_depth_;
  may_settle_ = might_settle;
}

/// A model runs the task itself.
void Machine::note_started_task(const code::Symbol& callee, const Values& arguments) {
  if (!started_tasks_ || callee.linkage == code::Linkage::model) return;
  const code::TaskStarter* starter = code::find_task_starter(callee.name, arguments.size());
  if (starter == nullptr) return;
  const StartedTask task = {function_at(arguments[starter->function]), arguments[starter->argument]};
  // One starter calls another.
  const bool is_noted = std::ranges::any_of(*started_tasks_, [&](const StartedTask& other) {
    return other.function == task.function && other.argument.number == task.argument.number;
  });
  if (task.function != support::no_index && !is_noted) started_tasks_->push_back(task);
}

/// What a task does before its endless loop belongs to the start of the firmware. A task that cannot be
/// followed that far takes nothing from what start-up has shown.
void Machine::run_started_tasks() {
  constexpr std::int64_t most_steps_for_a_task = 60'000;
  constexpr std::size_t most_tasks = 32;
  stops_at_endless_loop_ = true;
  for (std::size_t next = 0; next < std::min(started_tasks_->size(), most_tasks); ++next) {
    const StartedTask task = (*started_tasks_)[next];
    const code::Symbol& symbol = program_.symbols[task.function];
    if (!symbol.is_read() || !graph_.effects(task.function).allocates) continue;
    steps_left_ = most_steps_for_a_task;
    try {
      run_later(task.function, {task.argument});
    } catch (const Crash&) {
      run_.unfinished_tasks.insert(symbol.name);
    } catch (const CutShort&) {
      run_.unfinished_tasks.insert(symbol.name);
    }
    calls_.clear();
    later_depth_ = 0;
  }
  stops_at_endless_loop_ = false;
  started_tasks_.reset();
}

Value Machine::call_sourceless(support::Index function, const Values& arguments, const Instruction& x) {
  const code::Symbol& callee = program_.symbols[function];
  const bool is_unknown = graph_.is_unknown(function);
  if (is_unknown) run_.unknown.insert(callee.name);
  const AddressSpace space = AddressSpace::of(pointer_bits_);
  support::Hasher source = support::Hasher().add(callee.link_name);
  for (const Value& given : arguments) {
    // `setting(A)` and `setting(B)` answer apart. Addresses on the stack and the heap differ between builds.
    if (given.term == nullptr && (given.number < space.stack || given.number >= space.end))
      source.add(given.number);
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Value& given = arguments[i];
    if (const support::Index callback = function_at(given);
        callback != support::no_index && callee.link_name != "__cxa_atexit")
      run_later(callback, {});
    const auto [start, object] =
        given.term == nullptr ? object_at(given.number) : std::pair<std::uint64_t, Object*>();
    if (object == nullptr || object->is_fixed) continue;
    if (object->kind == Object::Kind::block && is_unknown) run_.given_blocks.insert(callee.name);
    // It may write there. What is empty, or just one number, is taken to be meant for that.
    const auto offset = static_cast<std::int64_t>(given.number - start);
    Cell rest = object->contents.at(offset);
    const bool is_empty = rest.kind == Cell::Kind::uninitialised;
    if (is_empty || (object->kind == Object::Kind::stack && object->size <= 8 && rest.value.number == 0)) {
      const support::Digest identity = support::Hasher().add(callee.link_name).add(i).digest();
      const std::int64_t length = is_empty ? std::min(rest.length, Contents::reach) : object->size;
      rest = input_cell(
          {.identity =
               support::Hasher().add(identity).add(run_.steps.size()).add(readings_[identity]++).digest(),
           .label = fmt::format("what {}() writes", callee.name),
           .kind = InputKind::environment});
      rest.length = length;
      object->contents.write(offset, rest);
    } else if (object->kind == Object::Kind::stack) {
      object->loose_from = std::min(object->loose_from, offset);
    }
  }
  return x.bits == 0 ? Value{} : reading(source.digest(), callee.name + "()", x);
}

std::vector<code::CodeRef> Machine::innermost_calls() const {
  return {calls_.end() - static_cast<std::ptrdiff_t>(std::min(calls_.size(), most_kept_calls)), calls_.end()};
}

void Machine::note_peak() {
  if (run_.steps.empty()) return;
  std::vector<Total>& peaks = run_.steps.back().peaks;
  spend(20 * std::ssize(peaks));
  // With nothing freed since the last request, that was no peak.
  if (is_rising_) peaks.pop_back();
  add_peak(terms_, peaks, live_);
  is_rising_ = peaks.back().term == live_.term;
}

Value Machine::allocate(const RootAllocator& root, const Value& size) {
  const std::uint64_t addresses = std::min(size.number, pointer_bits_ == 16 ? 256 : largest_modelled_block);
  Object block{
      .kind = Object::Kind::block,
      .size = static_cast<std::int64_t>(addresses),
      .contents = Contents(root.zeroes ? Cell{.kind = Cell::Kind::fill, .value = number(8, 0)} : Cell{})};
  const auto is_running = [&](code::CodeRef call) { return std::ranges::count(calls_, call) > 0; };
  const auto leads_here = [&](const std::vector<code::CodeRef>& path) {
    return std::ranges::all_of(path, is_running);
  };
  if (!root.internal && std::ranges::none_of(world_.builds.code[side_]->sites.arena_paths, leads_here)) {
    const contract::HeapModel heap = world_.builds.heap_of(root);
    block.cost = {heap.cost(static_cast<Bytes>(std::min<std::uint64_t>(size.number, Contents::reach))),
                  heap_cost(terms_, heap, term_of(size))};
    const auto is_levelled = [&](code::CodeRef call) { return world_.levelled[side_].contains(call); };
    if (!world_.levelled[side_].empty() && std::ranges::any_of(calls_, is_levelled))
      block.cost = {1, terms_.constant(block.cost.term->bits, 1)};
    block.request = run_.requests.size();
    run_.requests.push_back({.bytes = block.cost.bytes,
                             .calls = innermost_calls(),
                             .step = static_cast<support::Index>(run_.steps.size())});
    run_.sizes.push_back(term_of(size));
    run_.is_loose = run_.is_loose || size.is_loose;
    live_ = {live_.bytes + block.cost.bytes, terms_.add(live_.term, block.cost.term)};
    spend(40 + std::ssize(live_.term->operands));
    note_peak();
  }
  return number(pointer_bits_, add_object(std::move(block)));
}

/// The block that was freed, or null.
Machine::Object* Machine::release(const RootAllocator& root, const Value& pointer) {
  const Value address = without_choices(resize(pointer, pointer_bits_));
  if (decide(apply(Op::equal, 1, address, number(pointer_bits_, 0)))) return nullptr;
  const Term outside = address.term != nullptr ? outside_pointer(address.term) : nullptr;
  Object* block = outside != nullptr ? &outside_object(outside->value) : object_at(address.number).second;
  if (block == nullptr || (block->kind != Object::Kind::block && outside == nullptr)) return nullptr;
  if (block->is_freed) throw Crash();
  block->is_freed = true;
  is_rising_ = false;
  if (outside != nullptr && !root.internal) {
    const support::Index size =
        world_.inputs.find(support::Hasher().add("block").add(outside->value).digest(), pointer_bits_, [&] {
          const Input& own = world_.inputs[outside->value];
          return Input{.label = "the size of " + own.label,
                       .kind = own.kind == InputKind::argument ? InputKind::memory : own.kind,
                       .usual = 16};
        });
    const Value bytes = input(size, pointer_bits_);
    const contract::HeapModel heap = world_.builds.heap_of(root);
    run_.sizes.push_back(bytes.term);
    block->cost = {heap.cost(static_cast<Bytes>(std::min<std::uint64_t>(bytes.number, Contents::reach))),
                   heap_cost(terms_, heap, bytes.term)};
  }
  if (block->request != support::no_index) {
    run_.requests[block->request].is_freed = true;
    run_.requests[block->request].freed_by = innermost_calls();
  } else if (outside != nullptr) {
    run_.outside_frees.push_back(innermost_calls());
  }
  if (block->cost.term != nullptr)
    live_ = {live_.bytes - block->cost.bytes, terms_.subtract(live_.term, block->cost.term)};
  return block;
}

/// A block that is resized is replaced in one step, as allocators do where they can.
Value Machine::call_root(const RootAllocator& root, const Values& arguments) {
  const Value null = number(pointer_bits_, 0);
  if (std::max({root.size, root.count, root.string, root.longest, root.alignment, root.frees, root.output}) >
      std::ssize(arguments))
    cut(fmt::format("{}() has fewer arguments than the contract says", root.name));
  const auto argument = [&](int position) { return resize(arguments[position - 1], pointer_bits_); };
  if (root.frees == code::any_argument && !arguments.empty()) {
    const auto is_block = [&](const Value& given) {
      const Object* object = given.term == nullptr ? object_at(given.number).second : nullptr;
      return object != nullptr && object->kind == Object::Kind::block;
    };
    // A heap or a context comes before the block.
    const auto last = std::find_if(arguments.rbegin(), arguments.rend(), is_block);
    if (last != arguments.rend() || arguments.size() == 1)
      release(root, last != arguments.rend() ? *last : arguments[0]);
  }
  const Object* old = root.frees > 0 ? release(root, argument(root.frees)) : nullptr;
  if (!root.allocates()) return null;
  if (root.string != 0) {
    Value length = string_length(argument(root.string));
    if (root.longest != 0)
      length = choose(apply(Op::less, 1, length, argument(root.longest)), length, argument(root.longest));
    const Value copy = allocate(root, apply(Op::add, pointer_bits_, length, number(pointer_bits_, 1)));
    call_primitive("memmove", {copy, argument(root.string), length});
    store(number(pointer_bits_, copy.number + length.number), number(8, 0));
    return copy;
  }
  Value size = argument(root.size);
  if (root.count != 0) size = apply(Op::multiply, pointer_bits_, argument(root.count), size);
  if (root.frees > 0 && size.term == nullptr && size.number == 0) return null;
  if (root.alignment != 0) {
    const Value natural = number(pointer_bits_, code::natural_alignment(pointer_bits_));
    const Value excess = apply(Op::subtract, pointer_bits_, argument(root.alignment), natural);
    size = apply(Op::add, pointer_bits_, size,
                 choose(apply(Op::less, 1, natural, argument(root.alignment)), excess, null));
  }
  const Value made = allocate(root, size);
  if (old != nullptr) {
    Object& block = objects_.at(made.number);
    block.contents = old->contents;
    block.loose_from = old->loose_from;
    spend(std::min<std::int64_t>(block.size, 4096) / 8);
  }
  if (root.output == 0) return made;
  store(argument(root.output), made);
  return null;
}

}  // namespace memcontract::compare
