// The FlowReader's calls: allocators, callees that are followed, and callees that are summed up.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "checker/code/flow_reader.hpp"
#include "checker/code/limits.hpp"

namespace memcontract::code {

using support::Hasher;
using support::Index;
using support::no_index;

TermList FlowReader::call(Frame& frame, Index at) {
  const Instruction& x = frame.symbol.instructions[at];
  const Call& known = live_.graph.call({frame.function, at});
  TermList arguments;
  for (std::size_t position = 1; position < x.operand_count; ++position)
    arguments.push_back(operand(frame, x, position));
  last_call_may_throw_ = false;
  const bool gives_apps_a_heap = request_.sites.arena_calls.contains({frame.function, at});
  const RootAllocator* root = live_.operation(frame.function, known);
  if (root != nullptr && !gives_apps_a_heap &&
      (root->counts_cells() || has_size_arguments(frame.symbol, at, *root)))
    return {use_allocator(frame, *root, arguments)};

  const Term pointer = operand(frame, x, 0);
  const Symbol* named = symbol_at(pointer);
  const bool is_resolved = known.resolution != Resolution::direct && named != nullptr && named->is_function();
  Index target = is_resolved ? symbols_.at(pointer) : LiveCalls::sure_target(known);
  if (gives_apps_a_heap || known.root != nullptr) target = no_index;
  if (target == no_index) return sum_up(frame, gives_apps_a_heap ? Call() : known, target, arguments);

  const Symbol& callee = program_.symbols[target];
  if (const Term result = use_memory_function(callee, arguments)) return {result};
  const Callee::Reading reading = request_.callee(target).reading;
  bool is_open = depth_ >= limits::followed_depth;
  for (const Frame* outer = &frame; outer != nullptr; outer = outer->caller)
    is_open = is_open || outer->function == target;
  const bool can_be_read = callee.is_read() && callee.instructions.size() <= limits::followed_instructions;
  if (reading == Callee::Reading::summed_up || is_open || !can_be_read)
    return sum_up(frame, known, target, arguments);
  return follow(frame, target, arguments, reading == Callee::Reading::followed && !callee.in_library);
}

TermList FlowReader::follow(Frame& frame, Index target, const TermList& arguments, bool is_authors) {
  Frame inner{
      .function = target, .symbol = program_.symbols[target], .caller = &frame, .is_authors = is_authors};
  TermList given = arguments;
  for (std::size_t i = 0; i < std::min(given.size(), inner.symbol.parameters.size()); ++i) {
    if (inner.symbol.parameters[i].copied_bytes == 0) continue;
    const Term copy = unknowns_.find(Source::slot, given[i]->bits, Hasher().add(slots_++), [] {
      return Unknown{.name = "a local variable", .is_pointer = true, .is_never_null = true};
    });
    write(copy,
          {.kind = Write::Kind::copy, .length = inner.symbol.parameters[i].copied_bytes, .value = given[i]});
    given[i] = copy;
  }
  if (frame.is_authors && !is_authors) flow_.looked_into.insert(identities_.symbols[target]);
  ++depth_;
  TermList results = read_function(inner, given);
  --depth_;
  when_ = inner.returns;
  last_call_may_throw_ = false;
  return results;
}

Term FlowReader::string_length(Term address) {
  std::vector<Alternative> options = unknowns_.alternatives(address, when_);
  for (auto& [when, text] : options) {
    const Symbol* variable = symbol_at(text);
    if (variable != nullptr && variable->is_constant && variable->omitted == 0) {
      text = terms_.constant(program_.pointer_bits,
                             std::min(variable->bytes.find('\0'), variable->bytes.size()));
      continue;
    }
    const Term pointer = text;
    const support::Digest identity =
        Hasher().add("length").add(identity_of(pointer)).add(contents(pointer, true)->id).digest();
    const int ordinal = ordinal_of(identity, {.exactly = pointer->id, .when = when}, 0);
    text = unknowns_.find(Source::result, program_.pointer_bits, Hasher().add(identity).add(ordinal),
                          [&] { return Unknown{.name = "strlen(" + unknowns_.text(pointer) + ')'}; });
  }
  return unknowns_.merge(std::move(options));
}

/// Null for any other function.
Term FlowReader::use_memory_function(const Symbol& callee, const TermList& arguments) {
  const std::string& name = callee.link_name;
  // It only notes a static object for later.
  if (name == "__cxa_atexit" || name == "__aeabi_atexit") return terms_.constant(size_bits, 0);
  if (name == "strlen" && arguments.size() == 1) return string_length(arguments[0]);
  if ((name != "memset" && name != "memmove" && name != "memcpy") || arguments.size() != 3) return nullptr;
  const Term length = unknowns_.with_layout(arguments[2]);
  const bool clears = name == "memset" && arguments[1]->is(0);
  const bool is_known = length->is_constant() &&
                        (clears || (name != "memset" && !unknowns_.object_of(arguments[1])->is(Op::select)));
  write(arguments[0],
        {.kind = !is_known ? Write::Kind::unknown
                 : clears  ? Write::Kind::zeros
                           : Write::Kind::copy,
         .length = is_known ? length->value : 0,
         .value = is_known && !clears ? arguments[1] : nullptr,
         .identity = Hasher().add(identity_of(arguments[1])).add(is_known ? 0 : length->id).digest()});
  return arguments[0];
}

Term FlowReader::request_size(const RootAllocator& root, const TermList& arguments) {
  const auto argument = [&](int number) { return size_term(arguments[number - 1]); };
  if (root.string == 0)
    return root.count == 0 ? argument(root.size) : terms_.multiply(argument(root.count), argument(root.size));
  Term length = size_term(string_length(arguments[root.string - 1]));
  if (root.longest != 0)
    length = terms_.select(terms_.less(length, argument(root.longest)), length, argument(root.longest));
  return terms_.add(length, terms_.constant(size_bits, 1));
}

Term FlowReader::use_allocator(Frame& frame, const RootAllocator& root, const TermList& arguments) {
  const Instruction& x = frame.symbol.instructions[frame.at];
  const std::string name = live_.graph.callee_name({frame.function, frame.at});
  const auto argument = [&](int number) {
    return number > 0 && number <= std::ssize(arguments) ? arguments[number - 1] : nullptr;
  };
  Resource resource{.root = &root};
  if (root.counts_cells()) {
    const Hasher pool = Hasher().add(root.item).add(root.pool == 0 ? 0 : identity_of(argument(root.pool)));
    resource = root.item.empty() ? a_reference
                                 : Resource{.kind = Resource::Kind::cell,
                                            .item = root.item,
                                            .pool = pool.digest(),
                                            .least = 1,
                                            .is_of_named_pool = root.pool != 0};
  }
  const Term given_back = root.frees == any_argument && !arguments.empty()
                              ? arguments.back()
                              : argument(std::max(root.frees, root.releases));
  if (given_back != nullptr) release(frame, given_back, {.name = name, .resource = resource});
  const Term null = terms_.constant(program_.pointer_bits, 0);
  if (!root.allocates() && root.item.empty() && root.retains == 0) return null;

  const Term size = root.allocates() ? request_size(root, arguments) : terms_.constant(size_bits, 1);
  if (size->is(0)) return null;
  if (root.allocates()) {
    const bool starts_above_0 =
        size->is_constant() ||
        (size->kind == Node::Kind::sum && std::ranges::all_of(size->factors, [](std::uint64_t factor) {
           return as_signed(factor, size_bits) > 0;
         }));
    resource.least = starts_above_0 ? std::max<Bytes>(as_signed(size->value, size_bits), 1) : 1;
  }
  // A function that retains either gives back what it was given, or turns an index into a pointer.
  const Term retained = argument(root.retains);
  const bool is_same_value = retained != nullptr && (x.bits == 0 || x.bits == retained->bits);
  const support::Digest kind = Hasher().add("take").add(resource.pool).digest();
  const support::Digest identity = Hasher()
                                       .add(kind)
                                       .add(retained != nullptr          ? identity_of(retained)
                                            : request_.requests_can_fail ? 0
                                                                         : size->id)
                                       .digest();
  const Term made =
      is_same_value
          ? retained
          : unknowns_.find(
                Source::result, program_.pointer_bits,
                Hasher().add(identity).add(ordinal_of(identity, {.when = when_}, writes_.size() + 1)), [&] {
                  return Unknown{.name = name + "()",
                                 .kind = kind,
                                 .is_pointer = true,
                                 .is_never_null = !request_.requests_can_fail};
                });
  for (const auto& [when, each] : unknowns_.alternatives(made, when_)) {
    if (!each->is_constant())
      take(frame, {.when = when,
                   .what = kind,
                   .name = name,
                   .resource = resource,
                   .object = unknowns_.object_of(each),
                   .bytes = size,
                   .is_exact = true});
  }
  if (root.zeroes) write(made, {.kind = Write::Kind::zeros, .length = size->is_constant() ? size->value : 0});
  if (root.output == 0) return made;
  write(argument(root.output),
        {.kind = Write::Kind::value, .length = static_cast<std::uint64_t>(made->bits) / 8, .value = made});
  return request_.requests_can_fail ? terms_.resize(unknowns_.is_null(made), program_.pointer_bits) : null;
}

void FlowReader::take(const Frame& frame, Event event) {
  event.kind = Event::Kind::take;
  if (event.bytes == nullptr) event.bytes = terms_.constant(size_bits, event.resource.least);
  add_event(frame, std::move(event));
}

/// `event` has the name of the function that releases, and what it counts.
void FlowReader::release(const Frame& frame, Term pointer, Event event) {
  event.kind = Event::Kind::release;
  for (const auto& [when, each] : unknowns_.alternatives(pointer, when_)) {
    const Term object = unknowns_.object_of(each);
    if (object->is_constant()) continue;
    if (object->kind == Node::Kind::variable && unknowns_[object].same_object != nullptr) {
      const Condition outer = std::exchange(when_, when);
      release(frame, unknowns_[object].same_object, event);
      when_ = outer;
      continue;
    }
    Event own = event;
    own.when = when;
    own.object = object;
    const auto taken = std::ranges::find_if(flow_.events, [&](const Event& earlier) {
      return earlier.kind == Event::Kind::take && earlier.object == object;
    });
    const bool is_named = object->kind == Node::Kind::variable;
    if (taken != flow_.events.end() && taken->resource.kind != Resource::Kind::reference) {
      own.resource = taken->resource;
      own.bytes = taken->bytes;
      own.is_exact = taken->is_exact;
    } else if (!own.resource.is_block()) {
      own.resource = a_reference;
      own.bytes = terms_.constant(size_bits, 1);
      own.is_exact = true;
    }
    if (is_named && own.resource.holder.identity == 0) own.resource.holder = unknowns_[object].holder;
    own.what = is_named ? unknowns_[object].kind : 0;
    own.detail = identity_of(object);
    const bool is_in_source = is_named && (own.resource.holder.identity != 0 || !object->is(Source::load)) &&
                              !object->is(Source::computed);
    own.name = is_in_source ? unknowns_[object].name : own.resource.is_block() ? "a block" : "a value";
    add_event(frame, std::move(own));
  }
}

void FlowReader::hand_over(Term pointer, support::Digest to, Holder holder, Handover::Way way) {
  if (pointer->bits < program_.pointer_bits || when_ == never) return;
  for (const auto& [when, each] : unknowns_.alternatives(pointer, when_)) {
    const Term object = unknowns_.object_of(each);
    if (object->kind != Node::Kind::variable || object->is(Source::address)) continue;
    flow_.handovers.push_back({object, way, to});
    for (Event& event : object->is(Source::result) ? std::span(flow_.events) : std::span<Event>()) {
      if (event.kind != Event::Kind::take || event.object != object || event.resource.holder.identity != 0)
        continue;
      event.resource.holder = holder;
      event.detail = Hasher().add(event.detail).add(holder.identity).digest();
    }
  }
}

/// It says something, and gives nothing back: `log(LEVEL, "text", x)`.
bool FlowReader::is_logging(const Frame& frame, const Symbol& callee, const TermList& arguments) const {
  if (frame.symbol.instructions[frame.at].is_pointer) return false;
  const auto first = std::ranges::find_if_not(arguments, &Node::is_constant);
  const Symbol* text = first == arguments.end() ? nullptr : symbol_at(*first);
  const bool starts_with_text = text != nullptr && !text->is_function() && text->is_constant;
  return callee.name == "fprintf" ||
         (starts_with_text &&
          name_has(callee, {"log", "print", "puts", "assert", "trace", "debug", "warn", "error"}));
}

/// Whether the call that is being read is in the test of an assertion.
bool FlowReader::is_asserted(const Frame& frame) const {
  const Symbol& symbol = frame.symbol;
  const Index last = symbol.last_of(frame.block);
  if (symbol.instructions[last].line != symbol.instructions[frame.at].line) return false;
  return std::ranges::any_of(live_.graph.calls(frame.function), [&](const Call& each) {
    const Index block = symbol.block_of(each.instruction);
    return live_.is_fatal(frame.function, block) && symbol.blocks[block].dominator == frame.block &&
           !each.targets.empty() && name_has(program_.symbols[each.targets.front()], {"assert"});
  });
}

Summary FlowReader::summary_of(const Call& known, Index target) {
  if (target != no_index) return request_.summary(target);
  Summary any{.is_exact = known.resolution != Resolution::unknown};
  for (const Index each : known.targets) {
    if (!live_.may_touch_heap(each)) continue;
    any.is_exact = false;
    // Of many targets, few are ever meant.
    constexpr std::size_t most_likely_targets = 4;
    if (known.targets.size() > most_likely_targets) break;
    const Summary own = request_.summary(each);
    any.may_release |= own.releases | own.may_release;
    any.keep_distance = std::min(any.keep_distance, own.result ? 1 : own.keep_distance);
    any.release_distance = std::min(any.release_distance, own.release_distance);
  }
  return any;
}

TermList FlowReader::sum_up(Frame& frame, const Call& known, Index target, const TermList& arguments) {
  const Instruction& x = frame.symbol.instructions[frame.at];
  const Symbol* callee = target == no_index ? nullptr : &program_.symbols[target];
  const bool logs = callee != nullptr && is_logging(frame, *callee, arguments);
  const Term pointer = operand(frame, x, 0);
  Event event{
      .kind = Event::Kind::call,
      .what = callee != nullptr                       ? identities_.symbols[target]
              : pointer->kind == Node::Kind::variable ? unknowns_[pointer].kind
                                                      : 0,
      .name = callee != nullptr ? short_name(*callee) : live_.graph.callee_name({frame.function, frame.at}),
      .callee = target,
      .summary = summary_of(known, target),
      .is_unknown = callee != nullptr && live_.graph.is_unknown(target) && !is_asserted(frame)};
  const Callee told = callee != nullptr ? request_.callee(target) : Callee();
  Hasher identity = Hasher().add(event.what).add(callee != nullptr ? 0 : identity_of(pointer));
  Hasher exactly;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Term object = unknowns_.object_of(arguments[i]);
    const Steers steers = event.is_unknown           ? Steers{.size = true}
                          : told.steering != nullptr ? told.steering->parameter(told.steered_as, i)
                                                     : Steers();
    if (steers.any()) event.values.push_back(contents(arguments[i], steers.size));
    event.steers = {.size = event.steers.size || steers.size, .choice = event.steers.choice || steers.choice};
    if (!steers.any() && arguments[i]->is_constant())
      event.other_numbers = Hasher().add(event.other_numbers).add(i).add(arguments[i]->value).digest();
    event.objects.push_back(object);
    identity.add(identity_of(arguments[i]))
        .add(object->is(Source::address) ? contents(object, false)->id : 0);
    exactly.add(arguments[i]->id);
  }
  event.detail = identity.digest();
  // One that only reads gives the same again, until something is written.
  const bool only_reads = callee != nullptr && live_.only_reads(target);
  for (const Term object :
       callee != nullptr && (!callee->is_read() || callee->in_library) ? event.objects : TermList())
    identity.add(object->is(Source::slot) ? contents(object, true)->id : 0);
  for (const Term value : event.values) identity.add(value->id);
  const int ordinal = ordinal_of(identity.digest(), {.exactly = exactly.digest(), .when = when_},
                                 only_reads ? writes_.size() : writes_.size() + 1);
  last_call_ = identity.add(ordinal).digest();
  last_call_may_throw_ = callee != nullptr && live_.may_throw(target);
  const Term result = unknowns_.find(Source::result, std::max<int>(x.bits, 1), identity, [&] {
    const auto passed = static_cast<std::size_t>(std::countr_zero(event.summary.passes_on));
    return Unknown{.name = event.name + "()",
                   .kind = event.what,
                   .same_object = passed < arguments.size() ? arguments[passed] : nullptr,
                   .is_pointer = x.is_pointer,
                   .is_never_null = event.summary.is_never_null && !request_.requests_can_fail,
                   .is_one_sided = callee != nullptr && !callee->in_library && callee->is_defined() &&
                                   !identities_.has_twin_symbol[target]};
  });
  if (callee != nullptr && !callee->returned_record.empty()) flow_.records[result] = callee->returned_record;
  if (logs && !event.summary.kept) return {result};

  if (!only_reads) {
    if (callee != nullptr) writes_.push_back({.when = when_, .callee = target});
    for (const Term object : event.objects) {
      const bool is_pointer = object->kind == Node::Kind::variable && unknowns_[object].is_pointer;
      if (is_pointer)
        write(object, {.callee = target, .identity = object->is(Source::slot) ? last_call_ : 0});
    }
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (callee == nullptr || live_.may_store(target, i))
        hand_over(arguments[i], Hasher().add(event.what).add(i).digest(), {}, Handover::Way::call);
    }
  }
  add_sure_events(frame, event, arguments, result);
  const bool may_store_them = !event.values.empty() && !only_reads && !callee->in_library;
  event.result = result;
  if (!event.summary.is_exact || may_store_them) add_event(frame, std::move(event));
  return {result};
}

/// What the summary of a call is sure of.
void FlowReader::add_sure_events(Frame& frame, const Event& call, const TermList& arguments, Term result) {
  const Summary& summary = call.summary;
  const Event part{.what = call.what, .detail = call.detail, .name = call.name, .callee = call.callee};
  bool has_what_it_needs = true;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Summary::Parameters own = Summary::parameter(i);
    Event counted = part;
    counted.resource = summary.of_parameters;
    if ((summary.needs & own) != 0 && arguments[i]->is(0)) has_what_it_needs = false;
    if ((summary.releases & own) != 0) release(frame, arguments[i], counted);
    if ((summary.retains & own) == 0 || arguments[i]->is_constant()) continue;
    counted.object = call.objects[i];
    counted.is_exact = true;
    take(frame, counted);
  }
  if (summary.released && has_what_it_needs) {
    Event own = part;
    own.kind = Event::Kind::release;
    own.resource = *summary.released;
    add_event(frame, std::move(own));
  }
  if (summary.kept && has_what_it_needs) {
    Event own = part;
    own.resource = *summary.kept;
    take(frame, std::move(own));
  }
  if (summary.result) {
    Event own = part;
    own.resource = *summary.result;
    own.resource.holder = {};
    own.object = result;
    own.is_sure = summary.is_result_sure;
    own.is_exact = !own.resource.is_block();
    take(frame, std::move(own));
  }
}

}  // namespace memcontract::code
