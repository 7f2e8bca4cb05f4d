#include "checker/code/flow.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "checker/code/flow_reader.hpp"
#include "checker/code/limits.hpp"

namespace memcontract::code {

using support::Hasher;
using support::Index;
using support::no_index;

Flow read_flow(const FlowRequest& request, Index function) {
  return FlowReader(request).read(function);
}

bool is_accessor(const LiveCalls& live, Index function) {
  const Symbol& symbol = live.graph.program.symbols[function];
  return symbol.is_read() && symbol.loops.empty() && !live.may_touch_heap(function) &&
         symbol.linkage != Linkage::model &&
         symbol.instructions.size() - symbol.first_executed() <= limits::accessor_instructions;
}

FlowReader::FlowReader(const FlowRequest& request)
    : request_(request),
      live_(request.live),
      program_(request.live.graph.program),
      identities_(request.identities),
      unknowns_(request.unknowns),
      terms_(unknowns_.terms),
      conditions_(unknowns_.conditions) {}

Flow FlowReader::read(Index function) {
  const Symbol& symbol = program_.symbols[function];
  outermost_ = request_.callee(function);
  for (Index number = 0; number < symbol.parameters.size(); ++number) {
    const Parameter& declared = symbol.parameters[number];
    const Instruction& x = symbol.instructions[number];
    const Index shared = request_.parameters.empty() ? number : request_.parameters[number];
    const Hasher identity = Hasher().add(shared).add(shared == no_index ? declared.name : "");
    flow_.parameters.push_back(unknowns_.find(Source::parameter, x.bits, identity, [&] {
      const bool has_record = !declared.pointee.empty() && declared.pointee != "void";
      return Unknown{.name = declared.name.empty() ? fmt::format("argument {}", number + 1) : declared.name,
                     .kind = identity.digest(),
                     .holder = {.identity = has_record ? support::digest_of(declared.pointee) : 0},
                     .parameter = shared,
                     .is_pointer = x.is_pointer,
                     .is_never_null = declared.name == "this" || declared.name == "return",
                     .is_one_sided = shared == no_index};
    }));
    flow_.records[flow_.parameters.back()] = declared.pointee;
  }
  Frame frame{.function = function, .symbol = symbol};
  flow_.results = read_function(frame, flow_.parameters);
  flow_.returns = frame.returns;
  const bool has_record = !symbol.returned_record.empty() && symbol.returned_record != "void";
  when_ = flow_.returns;
  for (const Term result : flow_.results)
    hand_over(result, 0, {.identity = has_record ? support::digest_of(symbol.returned_record) : 0},
              Handover::Way::result);
  return std::move(flow_);
}

TermList FlowReader::read_function(Frame& frame, const TermList& arguments) {
  const Symbol& symbol = frame.symbol;
  frame.values.resize(symbol.instructions.size());
  frame.edges.resize(symbol.blocks.size());
  frame.finished_loops.resize(symbol.loops.size());
  for (std::size_t i = 0; i < symbol.parameters.size(); ++i) {
    const int bits = symbol.instructions[i].bits;
    frame.values[i] = i < arguments.size() ? terms_.resize(arguments[i], bits) : terms_.constant(bits, 0);
  }
  frame.edges[0].push_back({.when = when_});
  read_region(frame, no_index);
  TermList results;
  for (std::vector<Alternative>& options : frame.returned)
    results.push_back(unknowns_.merge(std::move(options)));
  return results;
}

/// Reads each inner loop whole where it begins, so that what follows it knows how it ends.
void FlowReader::read_region(Frame& frame, Index loop) {
  const Symbol& symbol = frame.symbol;
  for (Index block = loop == no_index ? 0 : symbol.loops[loop].header; block < symbol.blocks.size();
       ++block) {
    const Index own = symbol.blocks[block].loop;
    if (own == loop) {
      read_block(frame, block);
    } else if (own != no_index && symbol.loops[own].header == block && symbol.loops[own].outer == loop) {
      read_loop(frame, own);
    }
  }
}

void FlowReader::read_loop(Frame& frame, Index loop) {
  const Symbol& symbol = frame.symbol;
  const Loop& shape = symbol.loops[loop];
  Condition entered = never;
  for (const Edge& edge : frame.edges[shape.header]) entered = conditions_.either(entered, edge.when);
  if (entered == never) return;
  when_ = entered;
  frame.block = shape.header;
  const Term limit = shape.limit == no_index ? nullptr : size_term(value(frame, shape.limit));
  forget_what_loop_writes(frame, loop, 0);
  const std::size_t first_event = flow_.events.size();
  const std::size_t entries = frame.edges[shape.header].size();
  read_region(frame, loop);

  Condition stays = never;
  for (const Edge& edge : std::span(frame.edges[shape.header]).subspan(entries))
    stays = conditions_.either(stays, edge.when);
  const Term goes_on = conditions_.term(conditions_.given(stays, entered));
  Term rounds = limit != nullptr ? limit : terms_.constant(size_bits, 1);
  if (limit == nullptr ? !goes_on->is(0) : !goes_on->is(1)) {
    const Term unknown = unknowns_.find(Source::input, 8, Hasher().add(goes_on->id), [&] {
      return Unknown{.name = fmt::format("the rounds of the loop at line {}", shape.line)};
    });
    rounds = terms_.multiply(rounds, terms_.resize(unknown, size_bits));
  }
  // What comes before the test of a counted loop runs once more than what comes after it.
  const bool tests_last =
      limit != nullptr && std::ranges::count(symbol.successors(shape.test), shape.header) > 0;
  if (tests_last) rounds = terms_.add(rounds, terms_.constant(size_bits, 1));
  for (Event& event : std::span(flow_.events).subspan(first_event))
    event.repeats = terms_.multiply(event.repeats, rounds);

  // A path that stays for now leaves later, by the loop's own test.
  for (Index from = limit != nullptr ? shape.test : shape.header;
       from < symbol.blocks.size() && stays != never; ++from) {
    for (const Index to : symbol.loop_contains(loop, from) ? symbol.successors(from) : std::vector<Index>()) {
      if (!symbol.loop_contains(loop, to) && !live_.is_fatal(frame.function, to))
        add_edge(frame, from, to, std::exchange(stays, never));
    }
  }
  frame.finished_loops[loop] = Hasher().add(goes_on->id).add(rounds->id).digest();
  when_ = entered;
  frame.block = shape.header;
  forget_what_loop_writes(frame, loop, frame.finished_loops[loop]);
}

void FlowReader::read_block(Frame& frame, Index block) {
  const Symbol& symbol = frame.symbol;
  when_ = never;
  for (const Edge& edge : frame.edges[block]) when_ = conditions_.either(when_, edge.when);
  frame.block = block;
  const Index last = symbol.last_of(block);
  for (Index at = symbol.blocks[block].first; at < last && when_ != never; ++at) {
    if (++steps_ > request_.most_steps) throw LimitReached("it is too long to read with its callees");
    frame.at = at;
    const Instruction& x = symbol.instructions[at];
    if (x.op == Op::store) {
      store(frame, x);
    } else if (x.op == Op::call) {
      const TermList& results = frame.results[at] = call(frame, at);
      if (x.bits != 0 && !results.empty()) frame.values[at] = terms_.resize(results.front(), x.bits);
    } else {
      const Term made = compute(frame, at);
      frame.values[at] = made->depth > limits::deepest_flow_term ? unknowns_.stand_in(made, {}) : made;
    }
  }
  frame.at = last;
  if (when_ != never) end_block(frame, block);
}

void FlowReader::end_block(Frame& frame, Index block) {
  const Symbol& symbol = frame.symbol;
  const Instruction& x = symbol.instructions[symbol.last_of(block)];
  const auto operands = symbol.operands(x);
  if (x.op == Op::leave) {
    frame.returns = conditions_.either(frame.returns, when_);
    frame.returned.resize(std::max(frame.returned.size(), operands.size()));
    for (std::size_t i = 0; i < operands.size(); ++i)
      frame.returned[i].push_back({when_, operand(frame, x, i)});
    return;
  }
  if (x.op == Op::unreachable) {
    flow_.raises = conditions_.either(flow_.raises, when_);
    return;
  }
  const Index loop = symbol.blocks[block].loop;
  const bool counts =
      loop != no_index && symbol.loops[loop].limit != no_index && symbol.loops[loop].test == block;
  std::vector<Index> ways = symbol.successors(block);
  std::erase_if(ways, [&](Index to) {
    return live_.is_fatal(frame.function, to) || (counts && !symbol.loop_contains(loop, to));
  });
  if (ways.size() == 1) return add_edge(frame, block, ways.front(), when_);
  if (x.op != Op::branch) return;
  const Term chooser = operand(frame, x, 0);
  Condition others = when_;
  for (std::size_t position = 2; position < operands.size(); position += 2) {
    const Term option = operand(frame, x, position);
    const Condition test =
        condition_of(frame, option->is(0) ? unknowns_.is_null(chooser) : terms_.equal(chooser, option));
    add_edge(frame, block, operands[position + 1], conditions_.both(when_, test));
    others = conditions_.without(others, test);
  }
  add_edge(frame, block, operands[1], others);
}

void FlowReader::add_edge(Frame& frame, Index from, Index to, Condition when) {
  if (when == never) return;
  if (live_.is_fatal(frame.function, to)) {
    flow_.halts = conditions_.either(flow_.halts, when);
  } else if (to <= from && !frame.symbol.dominates(to, from)) {
    flow_.gap = fmt::format("{}() jumps into the middle of a loop", frame.symbol.name);
  } else {
    frame.edges[to].push_back({from, when});
  }
}

Condition FlowReader::condition_of(Frame& frame, Term truth) {
  const Condition condition = conditions_.of(truth);
  const Frame* called = &frame;
  while (!called->is_authors && !called->caller->is_authors) called = called->caller;
  // An accessor's test is as good as its caller's own.
  const Frame* owner =
      !called->is_authors && !live_.may_touch_heap(called->function) ? called->caller : called;
  for (const Term test : conditions_.tests_in(condition)) {
    if (owner->is_authors) {
      flow_.tests.try_emplace(
          test, Test{{owner->function, owner->at}, owner == called ? "" : short_name(called->symbol)});
    } else {
      flow_.callee_tests.try_emplace(test, identities_.symbols[called->function]);
    }
  }
  return condition;
}

Term FlowReader::phi(Frame& frame, Index at) {
  const Symbol& symbol = frame.symbol;
  const Instruction& x = symbol.instructions[at];
  const auto operands = symbol.operands(x);
  std::vector<Alternative> options;
  for (const Edge& edge : frame.edges[frame.block]) {
    for (std::size_t position = 0; position < operands.size(); position += 2) {
      if (operands[position] != edge.from) continue;
      options.push_back({edge.when, terms_.resize(operand(frame, x, position + 1), x.bits)});
      break;
    }
  }
  const Term first = options.empty() ? terms_.constant(x.bits, 0) : unknowns_.merge(std::move(options));
  const Index loop = symbol.blocks[frame.block].loop;
  if (loop == no_index || symbol.loops[loop].header != frame.block) return first;
  const support::Digest identity = Hasher().add(identity_of(first)).add(recurrence(frame, at, loop)).digest();
  const int ordinal = ordinal_of(identity, {.when = when_}, writes_.size() + 1);
  return unknowns_.find(Source::computed, x.bits, Hasher().add(identity).add(ordinal), [&] {
    // A pointer that walks a list is held by whatever held the first item.
    const Term object = unknowns_.object_of(first);
    Unknown walker = object->kind == Node::Kind::variable ? unknowns_[object] : Unknown();
    return Unknown{.name = fmt::format("a variable of the loop at line {}", symbol.loops[loop].line),
                   .kind = identity,
                   .holder = walker.holder,
                   .is_pointer = walker.is_pointer};
  });
}

/// A digest of the code in a loop that works out a value, with the values that this code is given.
support::Digest FlowReader::recurrence(Frame& frame, Index at, Index loop) {
  const Symbol& symbol = frame.symbol;
  Hasher hasher;
  std::vector<Index> slice = {at};
  std::unordered_map<Index, std::size_t> numbers = {{at, 0}};
  const auto include = [&](const Instruction& user, std::size_t position) {
    const Index used = symbol.operands(user)[position];
    if (used < symbol.first_executed() || !symbol.loop_contains(loop, symbol.block_of(used))) {
      hasher.add(identity_of(operand(frame, user, position)));
      return;
    }
    const auto [entry, added] = numbers.try_emplace(used, slice.size());
    if (added) slice.push_back(used);
    hasher.add(entry->second);
  };
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows
  for (std::size_t next = 0; next < slice.size(); ++next) {
    const Instruction& x = symbol.instructions[slice[next]];
    const auto operands = symbol.operands(x);
    steps_ += 1;
    hasher.add(static_cast<int>(x.op)).add(x.bits);
    const Index callee = x.op == Op::call ? symbol.direct_callee(slice[next]) : no_index;
    if (callee != no_index && request_.callee(callee).reading == Callee::Reading::followed)
      hasher.add(initial_contents(callee, 0));
    const bool is_field = (x.op == Op::load || x.op == Op::store) && x.value != 0;
    if (is_field) hasher.add(identities_.places[x.value]);
    for (std::size_t position = is_field ? 1 : 0; position < operands.size(); ++position) {
      if (!is_block_operand(x.op, position)) include(x, position);
    }
    if (x.op != Op::phi) continue;
    const Index block = symbol.block_of(slice[next]);
    const Index chooser = symbol.blocks[block].dominator;
    const Instruction& test = symbol.instructions[symbol.last_of(chooser)];
    if (test.op == Op::branch && symbol.loop_contains(loop, chooser)) include(test, 0);
  }
  return hasher.digest();
}

Term FlowReader::compute(Frame& frame, Index at) {
  const Instruction& x = frame.symbol.instructions[at];
  const auto get = [&](std::size_t position) { return operand(frame, x, position); };
  const auto opaque = [&](Hasher identity, std::string_view name) {
    for (std::size_t position = 0; position < x.operand_count; ++position)
      identity.add(identity_of(get(position)));
    return unknowns_.find(Source::computed, x.bits, identity.add(static_cast<int>(x.op)),
                          [&] { return Unknown{.name = fmt::format("{} at line {}", name, x.line)}; });
  };
  switch (x.op) {
    case Op::constant:
      return terms_.constant(x.bits, x.value);
    case Op::layout_offset:
      return unknowns_.layout_distance(x.bits, x.value);
    case Op::type_size:
      return terms_.constant(x.bits, identities_.sizes[x.value]);
    case Op::address:
      return terms_.resize(address_of(x.value), x.bits);
    case Op::undefined:
      return at < frame.symbol.first_executed() ? terms_.constant(x.bits, 0) : opaque({}, "the jump");
    case Op::stack_slot:
      return unknowns_.find(Source::slot, x.bits, Hasher().add(slots_++), [] {
        return Unknown{.name = "a local variable", .is_pointer = true, .is_never_null = true};
      });
    case Op::raised:
      return last_call_may_throw_ ? opaque(Hasher().add(last_call_), "an exception") : terms_.truth(false);
    case Op::load:
      return load(frame, x);
    case Op::phi:
      return phi(frame, at);
    case Op::result: {
      const TermList& all = frame.results[frame.symbol.operands(x).front()];
      return x.value < all.size() ? terms_.resize(all[x.value], x.bits)
                                  : opaque(Hasher().add(x.value), "the result");
    }
    case Op::select: {
      const Condition test = conditions_.given(condition_of(frame, terms_.resize(get(0), 1)), when_);
      return terms_.resize(terms_.select(conditions_.term(test), get(1), get(2)), x.bits);
    }
    case Op::native: {
      const TermList given = {get(0), get(x.operand_count - 1)};
      return std::ranges::all_of(given, &Node::is_constant)
                 ? terms_.variable(Source::native, x.bits, x.value, given)
                 : opaque(Hasher().add(x.value), "the arithmetic");
    }
    case Op::opaque: {
      const support::Digest text = x.value == 0 ? 0 : support::digest_of(frame.symbol.assembly[x.value - 1]);
      for (std::size_t position = 0; position < x.operand_count; ++position) {
        if (get(position)->has(Source::slot)) write(get(position), {.identity = text});
      }
      return opaque(Hasher().add(text).add(ordinal_of(text, {.when = when_}, writes_.size() + 1)),
                    "the assembly");
    }
    case Op::multiply_overflows:
    case Op::signed_multiply_overflows:
      return terms_.truth(false);
    default:
      break;
  }
  if (!is_arithmetic(x.op)) return opaque({}, "the arguments");
  if (x.op == Op::truncate && x.bits == 1 && (get(0)->kind == Node::Kind::variable || get(0)->is(Op::select)))
    return terms_.negate(unknowns_.is_null(get(0)));
  if (x.operand_count == 1) return terms_.apply(x.op, x.bits, get(0));
  const Term a = get(0);
  const Term b = get(1);
  if (x.op == Op::equal && (a->is(0) || b->is(0))) return unknowns_.is_null(a->is(0) ? b : a);
  // A callee that asks whether it was given the text that it holds was not, if that is a literal.
  const auto is_literal = [&](Term pointer) {
    return symbol_at(pointer) != nullptr && symbol_at(pointer)->is_literal;
  };
  if (x.op == Op::equal && !frame.is_authors && is_literal(a) != is_literal(b)) return terms_.truth(false);
  const Term made = terms_.apply(x.op, x.bits, a, b);
  if (x.bits != 1 || !made->has(Source::layout)) return made;
  const Term exact = terms_.apply(x.op, x.bits, unknowns_.with_layout(a), unknowns_.with_layout(b));
  if (exact->is_constant()) return exact;
  // A test of addresses is the same test after a layout has changed.
  const support::Digest identity =
      Hasher().add(static_cast<int>(x.op)).add(identity_of(a)).add(identity_of(b)).digest();
  return opaque(Hasher().add(ordinal_of(identity, {.exactly = made->id, .when = when_}, 0)), "the test");
}

Term FlowReader::value(Frame& frame, Index instruction) {
  const Symbol& symbol = frame.symbol;
  const int bits = std::max<int>(symbol.instructions[instruction].bits, 1);
  if (instruction < symbol.first_executed() && frame.values[instruction] == nullptr)
    frame.values[instruction] = compute(frame, instruction);
  const Term own = frame.values[instruction];
  if (own == nullptr) return terms_.constant(bits, 0);
  if (instruction < symbol.first_executed() || symbol.loops.empty()) return own;
  // A number that a loop has worked out depends on when that loop ends.
  Hasher ends;
  for (Index loop = symbol.blocks[symbol.block_of(instruction)].loop;
       loop != no_index && frame.finished_loops[loop] != 0; loop = symbol.loops[loop].outer)
    ends.add(frame.finished_loops[loop]);
  const Term object = unknowns_.object_of(own);
  const bool is_pointer = symbol.instructions[instruction].is_pointer || object->is(Op::select) ||
                          (object->kind == Node::Kind::variable && unknowns_[object].is_pointer);
  const bool is_of_last_round =
      bits == 1 || (is_pointer && bits == program_.pointer_bits && !own->has(Source::computed));
  if (ends.digest() == 0 || own->is_constant() || is_of_last_round) return own;
  return unknowns_.find(Source::computed, bits, ends.add(identity_of(own)), [&] {
    Unknown after = object->kind == Node::Kind::variable ? unknowns_[object] : Unknown();
    after.name = fmt::format("what the loop at line {} works out",
                             symbol.loops[symbol.blocks[symbol.block_of(instruction)].loop].line);
    after.parameter = no_index;
    return after;
  });
}

Term FlowReader::operand(Frame& frame, const Instruction& user, std::size_t position) {
  const Index used = frame.symbol.operands(user)[position];
  const Instruction& x = frame.symbol.instructions[used];
  if (x.op == Op::constant && request_.relabel)
    return terms_.constant(x.bits, request_.relabel(frame.symbol, user, x));
  return value(frame, used);
}

Term FlowReader::address_of(Index symbol) {
  const Symbol& own = program_.symbols[symbol];
  const Hasher identity =
      own.is_literal ? Hasher().add(own.bytes).add(own.size) : Hasher().add(identities_.symbols[symbol]);
  const Term address = unknowns_.find(Source::address, program_.pointer_bits, identity, [&] {
    // A weak function without source is tested for being there.
    return Unknown{.name = own.is_literal ? "a string" : own.name,
                   .kind = identity.digest(),
                   .is_pointer = true,
                   .is_never_null = own.is_defined() || !own.is_function(),
                   .is_one_sided = !own.is_literal && !identities_.has_twin_symbol[symbol]};
  });
  symbols_[address] = symbol;
  return address;
}

Term FlowReader::size_term(Term value) {
  return terms_.resize(unknowns_.with_layout(value), size_bits);
}

void FlowReader::add_event(const Frame& frame, Event event) {
  event.when = event.when == always ? when_ : event.when;
  event.repeats = terms_.constant(size_bits, 1);
  const Symbol* called = event.callee != no_index ? &program_.symbols[event.callee] : nullptr;
  // An inline function is new to the build once it is used, though its header may be old.
  const auto is_written_here = [](const Frame& each) {
    return each.is_authors &&
           (each.caller == nullptr || !each.symbol.is_inline || each.symbol.file == each.caller->symbol.file);
  };
  const Frame* authors = &frame;
  for (; !is_written_here(*authors); authors = authors->caller) {
    called = &authors->symbol;
    if (!authors->is_authors) event.through = identities_.symbols[authors->function];
    // The author knows it by the function that they call.
    if (event.kind == Event::Kind::take || event.kind == Event::Kind::call)
      event.name = short_name(authors->symbol);
  }
  event.at = {authors->function, authors->at};
  event.reports_error = called != nullptr && name_has(*called, {"throw", "error", "exception", "raise"});
  if (event.object != nullptr) {
    // Taking or releasing nothing is no event, so `if (p) free(p)` is `free(p)`.
    const Condition is_there = conditions_.negate(conditions_.of(unknowns_.is_null(event.object)));
    if (!conditions_.overlap(event.when, is_there)) return;
    event.when = request_.requests_can_fail ? conditions_.both(event.when, is_there)
                                            : conditions_.given(event.when, is_there);
  }
  flow_.events.push_back(std::move(event));
}

}  // namespace memcontract::code
