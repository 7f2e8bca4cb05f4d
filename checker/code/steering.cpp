#include "checker/code/steering.hpp"

#include <algorithm>
#include <utility>

#include "checker/code/limits.hpp"

namespace memcontract::code {

using support::Index;
using support::no_index;

Steering::Steering(const LiveCalls& live, const Sites& sites)
    : live_(live),
      graph_(live.graph),
      results_(graph_.program.symbols.size()),
      places_(graph_.program.places.size()) {
  std::set<CodeRef> site_calls;
  for (const Site& site : sites.all) {
    if (!site.root->internal) site_calls.insert(site.call);
  }
  for (Index function = 0; function < results_.size(); ++function) {
    if (graph_.program.symbols[function].is_read()) start_from(function, site_calls);
  }
  while (!pending_.empty()) {
    const Lead lead = pending_.back();
    pending_.pop_back();
    follow(lead);
  }
  seen_.clear();
}

Steers Steering::parameter(Index function, std::size_t number) const {
  const auto found = parameters_.find({function, static_cast<Index>(number)});
  return found != parameters_.end() ? found->second : Steers();
}

Steers Steering::output(Index function, std::size_t number) const {
  const auto found = outputs_.find({function, static_cast<Index>(number)});
  return found != outputs_.end() ? found->second : Steers();
}

void Steering::start_from(Index function, const std::set<CodeRef>& site_calls) {
  const Symbol& symbol = graph_.program.symbols[function];
  for (const Call& call : graph_.calls(function)) {
    const Index block = symbol.block_of(call.instruction);
    if (live_.is_fatal(function, block)) continue;
    const auto arguments = symbol.arguments(call.instruction);
    const RootAllocator* root = live_.operation(function, call);
    const Index target = LiveCalls::sure_target(call);
    // Code without source that hands out a pointer may have allocated it.
    const bool is_unknown_maker =
        target != no_index && graph_.is_unknown(target) && symbol.instructions[call.instruction].is_pointer;
    for (int number = 1; number <= std::ssize(arguments); ++number) {
      const bool is_size = root != nullptr && (number == root->size || number == root->count ||
                                               number == root->string || number == root->longest);
      if (is_size || is_unknown_maker) add({.what = &Steers::size}, function, arguments[number - 1]);
    }
    // Taking and dropping a reference is what an engine does on every other line, and costs nothing itself.
    const bool is_near = root != nullptr
                             ? !root->counts_cells() || !root->item.empty()
                             : target != no_index && live_.block_distance(target) <= limits::steering_calls;
    const bool is_site = site_calls.contains({function, call.instruction});
    if (is_near || is_site)
      add_conditions(function, block,
                     {.value = {function, call.instruction},
                      .what = &Steers::choice,
                      .is_at_allocator = is_site || root != nullptr});
  }
}

/// The tests that decide whether a block runs, and how often.
void Steering::add_conditions(Index function, Index block, Lead lead) {
  const Symbol& symbol = graph_.program.symbols[function];
  const auto add_test = [&](Index from) {
    const std::vector<Index> next = symbol.successors(from);
    if (std::ranges::count_if(next, [&](Index to) { return !live_.is_fatal(function, to); }) > 1)
      add(lead, function, symbol.operands(symbol.last_of(from)).front());
  };
  // A test decides it if one way can reach it, and another can avoid it.
  std::vector<bool> can_reach(block + 1);
  std::vector<bool> must_reach(block + 1);
  can_reach[block] = must_reach[block] = true;
  for (Index from = block; from-- > 0;) {
    std::vector<Index> next = symbol.successors(from);
    std::erase_if(next, [&](Index to) { return to <= from || live_.is_fatal(function, to); });
    can_reach[from] = std::ranges::any_of(next, [&](Index to) { return to <= block && can_reach[to]; });
    must_reach[from] =
        can_reach[from] && std::ranges::all_of(next, [&](Index to) { return to <= block && must_reach[to]; });
    if (!can_reach[from] || must_reach[from]) continue;
    const auto is_decided = [&](Index to) { return to > block || !can_reach[to] || must_reach[to]; };
    if (std::ranges::any_of(next, is_decided)) add_test(from);
  }
  const Index loop = symbol.blocks[block].loop;
  for (Index from = block; loop != no_index && from < symbol.blocks.size(); ++from) {
    const auto leaves = [&](Index to) { return !symbol.loop_contains(loop, to); };
    if (symbol.blocks[from].loop == loop && std::ranges::any_of(symbol.successors(from), leaves))
      add_test(from);
  }
}

void Steering::add(Lead lead, Index function, Index instruction) {
  lead.is_at_allocator = lead.is_at_allocator && (lead.value.symbol == function || lead.callees == 1);
  lead.value = {function, instruction};
  if (seen_.emplace(lead.value, lead.what == &Steers::size, lead.hops, lead.callees, lead.is_at_allocator)
          .second)
    pending_.push_back(lead);
}

void Steering::follow(const Lead& lead) {
  const auto [function, at] = lead.value;
  const Symbol& symbol = graph_.program.symbols[function];
  const Instruction& x = symbol.instructions[at];
  const auto operands = symbol.operands(x);
  if (x.bits == 1 && lead.what == &Steers::size) {
    // A test chooses between sizes, and is none.
    Lead test = lead;
    test.what = &Steers::choice;
    return add(test, function, at);
  }
  if (x.op == Op::call) return follow_call(lead);
  if (x.op == Op::load) return follow_load(lead);
  if (x.op == Op::stack_slot) return follow_writes_to(lead);
  if (x.op == Op::parameter && lead.callees == 0) {
    parameters_[lead.value].*lead.what = true;
    for (const CodeRef caller : graph_.callers(function)) {
      const auto arguments = graph_.program.symbols[caller.symbol].arguments(caller.instruction);
      if (graph_.call(caller).resolution != Resolution::by_type && at < arguments.size())
        add(lead, caller.symbol, arguments[at]);
    }
  }
  // Whether a pointer is null, or which one it is, is the business of those who take and release it.
  const auto is_pointer = [&](Index operand) { return symbol.instructions[operand].is_pointer; };
  if (x.op == Op::equal && std::ranges::any_of(operands, is_pointer)) return;
  for (std::size_t position = 0; position < operands.size(); ++position) {
    if (!is_block_operand(x.op, position)) add(lead, function, operands[position]);
  }
  if (x.op != Op::phi) return;
  const Index block = symbol.block_of(at);
  const Index loop = symbol.blocks[block].loop;
  const Index chooser = symbol.last_of(
      loop != no_index && symbol.loops[loop].header == block ? block : symbol.blocks[block].dominator);
  if (symbol.instructions[chooser].op == Op::branch) add(lead, function, symbol.operands(chooser).front());
}

void Steering::follow_call(const Lead& lead) {
  const Symbol& caller = graph_.program.symbols[lead.value.symbol];
  const Call& call = graph_.call(lead.value);
  if (live_.operation(lead.value.symbol, call) != nullptr) return;
  for (const Index argument : caller.arguments(lead.value.instruction))
    add(lead, lead.value.symbol, argument);
  const Index target = LiveCalls::sure_target(call);
  if (target == no_index || !graph_.program.symbols[target].is_read()) return;
  results_[target].*lead.what = true;
  if (lead.callees >= limits::steering_results) return;
  const Symbol& callee = graph_.program.symbols[target];
  Lead inner = lead;
  ++inner.callees;
  for (Index block = 0; block < callee.blocks.size(); ++block) {
    if (callee.instructions[callee.last_of(block)].op != Op::leave) continue;
    for (const Index returned : callee.operands(callee.last_of(block))) add(inner, target, returned);
  }
}

void Steering::follow_load(const Lead& lead) {
  const Symbol& symbol = graph_.program.symbols[lead.value.symbol];
  const Instruction& x = symbol.instructions[lead.value.instruction];
  const Index address = symbol.operands(x).front();
  const Index base = based_address(symbol, address).base;
  // Of the way to a field, only a variable or a parameter can show what the field will hold.
  if (x.value == 0 || symbol.instructions[base].op == Op::parameter)
    add(lead, lead.value.symbol, x.value == 0 ? address : base);
  const bool is_size = lead.what == &Steers::size;
  if (x.value == 0 || lead.hops >= (is_size ? limits::size_hops : 1)) return;
  std::set<Index> writers;
  for (const CodeRef store : graph_.memory.stored_in(x.value)) writers.insert(store.symbol);
  if (writers.size() > limits::writers_of_a_steering_place) return;
  places_[graph_.memory.group_of(x.value)].*lead.what = true;
  if (lead.is_at_allocator) places_[graph_.memory.group_of(x.value)].is_tested_there = true;
  if (!is_size) return;
  for (const CodeRef store : graph_.memory.stored_in(x.value)) {
    const Symbol& writer = graph_.program.symbols[store.symbol];
    if (writer.instructions[store.instruction].op == Op::store)
      add({.what = lead.what, .hops = lead.hops + 1}, store.symbol, writer.operands(store.instruction)[1]);
  }
}

/// A local variable steers, or what a parameter points to. So does all that is written there.
void Steering::follow_writes_to(const Lead& lead) {
  const auto [function, object] = lead.value;
  const Symbol& symbol = graph_.program.symbols[function];
  const auto is_inside = [&](Index address) {
    return based_address(symbol, address).base == lead.value.instruction;
  };
  for (Index at = std::max(object, symbol.first_executed()); at < symbol.instructions.size(); ++at) {
    const Instruction& x = symbol.instructions[at];
    if (x.op == Op::store && x.value == 0 && is_inside(symbol.operands(x)[0]))
      add(lead, function, symbol.operands(x)[1]);
    if (x.op != Op::call) continue;
    const auto arguments = symbol.arguments(at);
    const auto number = static_cast<Index>(std::ranges::find_if(arguments, is_inside) - arguments.begin());
    const Index target = LiveCalls::sure_target(graph_.call({function, at}));
    if (number == arguments.size() || target == no_index) continue;
    const Symbol& callee = graph_.program.symbols[target];
    const bool copies_in = !callee.is_read() || callee.linkage == Linkage::model;
    if (copies_in && number == 0) {
      for (const Index argument : arguments) add(lead, function, argument);
    } else if (!copies_in && number < callee.parameters.size() &&
               !std::exchange(outputs_[{target, number}].*lead.what, true)) {
      follow_writes_to(
          {.value = {target, number}, .what = lead.what, .hops = lead.hops, .callees = lead.callees + 1});
    }
  }
}

}  // namespace memcontract::code
