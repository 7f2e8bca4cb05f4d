#include "checker/code/live_calls.hpp"

#include <algorithm>
#include <deque>

#include "checker/code/limits.hpp"
#include "contract/names.hpp"

namespace memcontract::code {
namespace {

using support::Index;
using support::no_index;

bool throws(const Symbol& function) {
  const std::string& name = function.link_name;
  return name == "__cxa_throw" || name == "__cxa_rethrow" || name == "memcontract_resume";
}

bool jumps_out(const Symbol& function) {
  return throws(function) || function.link_name.find("longjmp") != std::string::npos;
}

/// The function after whose call a block cannot go on; or no_index.
Index last_callee(const Symbol& function, Index block) {
  const Index last = function.last_of(block);
  const bool ends_in_call = function.instructions[last].op == Op::unreachable &&
                            last > function.blocks[block].first &&
                            function.instructions[last - 1].op == Op::call;
  return ends_in_call ? function.direct_callee(last - 1) : no_index;
}

bool writes_outside(const Symbol& function, const Instruction& x) {
  return x.op == Op::store &&
         function.instructions[based_address(function, function.operands(x)[0]).base].op != Op::stack_slot;
}

/// The variables that it names and that can change.
std::vector<Index> state_of(const CallGraph& graph, const Symbol& function) {
  std::vector<Index> variables;
  for (const Instruction& x : std::span(function.instructions).first(function.first_executed())) {
    if (x.op == Op::address && !graph.program.symbols[x.value].is_function() &&
        !graph.memory.is_fixed(x.value))
      variables.push_back(x.value);
  }
  return variables;
}

}  // namespace

LiveCalls::LiveCalls(const CallGraph& calls, const std::vector<std::string>& heap_symbols)
    : graph(calls), fatal_(calls.program.symbols.size()), sure_callers_(fatal_.size()) {
  find_fatal_blocks();
  find_tended_heaps(heap_symbols);
  std::vector<std::vector<Index>> all_callers(fatal_.size());
  std::vector<Index> touching;
  std::vector<Index> throwing;
  std::vector<Index> with_effects;
  for (Index index = 0; index < fatal_.size(); ++index) {
    const Symbol& function = graph.program.symbols[index];
    if (!function.is_function()) continue;
    if (graph.is_unknown(index) || tended_heaps_[index] != no_index) touching.push_back(index);
    if (throws(function) || graph.is_unknown(index)) throwing.push_back(index);
    const auto is_effect = [&](const Instruction& x) {
      return x.is_volatile || x.op == Op::opaque || writes_outside(function, x);
    };
    if (function.is_read() ? std::ranges::any_of(function.instructions, is_effect)
                           : function.name != "strlen")
      with_effects.push_back(index);
    for (const Call& call : graph.calls(index)) {
      if (function.is_read() && is_fatal(index, function.block_of(call.instruction))) continue;
      if (operation(index, call) != nullptr || call.resolution == Resolution::unknown)
        touching.push_back(index);
      if (operation(index, call) != nullptr || sure_target(call) == no_index)
        with_effects.push_back(index);
      else
        sure_callers_[sure_target(call)].push_back(index);
      for (const Index target : call.targets) all_callers[target].push_back(index);
    }
  }
  may_touch_heap_ = with_callers(std::move(touching), all_callers);
  may_throw_ = with_callers(std::move(throwing), sure_callers_);
  has_effects_ = with_callers(std::move(with_effects), sure_callers_);
  distances_ = distances_to([](const RootAllocator&) { return true; });
  block_distances_ =
      distances_to([](const RootAllocator& root) { return root.retains == 0 && root.releases == 0; });
}

Index LiveCalls::sure_target(const Call& call) {
  return call.targets.size() == 1 && call.resolution != Resolution::by_type ? call.targets.front() : no_index;
}

const RootAllocator* LiveCalls::operation(Index function, const Call& call) const {
  const RootAllocator* found = call.root;
  if (const Index target = sure_target(call); target != no_index)
    found = graph.roots.cell_operation(graph.program.symbols[target],
                                       graph.program.symbols[function].arguments(call.instruction).size());
  return found != nullptr && !found->internal ? found : nullptr;
}

std::vector<bool> LiveCalls::with_callers(std::vector<Index> functions,
                                          const std::vector<std::vector<Index>>& callers) const {
  std::vector<bool> found(fatal_.size());
  while (!functions.empty()) {
    const Index function = functions.back();
    functions.pop_back();
    if (found[function]) continue;
    found[function] = true;
    functions.insert(functions.end(), callers[function].begin(), callers[function].end());
  }
  return found;
}

/// A block is live if it leads to a return, to a longjmp or a throw, or round a task's loop.
void LiveCalls::find_fatal_blocks() {
  const std::vector<Symbol>& symbols = graph.program.symbols;
  std::vector<std::vector<Index>> ending_in(symbols.size());
  std::vector<Index> jumping;
  for (Index index = 0; index < symbols.size(); ++index) {
    if (jumps_out(symbols[index])) jumping.push_back(index);
    for (Index block = 0; block < symbols[index].blocks.size(); ++block) {
      if (const Index callee = last_callee(symbols[index], block); callee != no_index)
        ending_in[callee].push_back(index);
    }
  }
  const std::vector<bool> raises = with_callers(std::move(jumping), ending_in);
  for (Index index = 0; index < symbols.size(); ++index) {
    const Symbol& function = symbols[index];
    std::vector<std::vector<Index>> before(function.blocks.size());
    std::vector<Index> live;
    for (Index block = 0; block < function.blocks.size(); ++block) {
      for (const Index next : function.successors(block)) before[next].push_back(block);
      const Index callee = last_callee(function, block);
      if (function.instructions[function.last_of(block)].op == Op::leave ||
          (callee != no_index && raises[callee]))
        live.push_back(block);
    }
    fatal_[index].resize(function.blocks.size());
    for (const Call& call : graph.calls(index)) {
      const Index block = function.block_of(call.instruction);
      const Index loop = function.blocks[block].loop;
      if (loop != no_index && function.loops[loop].endless) live.push_back(block);
    }
    std::vector<bool> is_live(function.blocks.size());
    while (!live.empty()) {
      const Index block = live.back();
      live.pop_back();
      if (is_live[block]) continue;
      is_live[block] = true;
      live.insert(live.end(), before[block].begin(), before[block].end());
    }
    const bool has_live_path = !is_live.empty() && is_live.front();
    for (Index block = 0; block < is_live.size(); ++block)
      fatal_[index][block] = has_live_path && !is_live[block];
  }
}

/// The memory of a heap is a listed pool that no allocator is known for, or the state of a listed allocator
/// that a function which the allocator calls shares with it.
void LiveCalls::find_tended_heaps(const std::vector<std::string>& heap_symbols) {
  const std::vector<Symbol>& symbols = graph.program.symbols;
  tended_heaps_.assign(symbols.size(), no_index);
  const auto tend = [&](Index index, const auto& is_heap) {
    const Symbol& function = symbols[index];
    const auto writes = [&](const Instruction& x) { return writes_outside(function, x); };
    const std::vector<Index> state = state_of(graph, function);
    const auto heap = std::ranges::find_if(state, is_heap);
    if (heap != state.end() && function.is_read() && std::ranges::any_of(function.instructions, writes))
      tended_heaps_[index] = *heap;
  };
  std::set<Index> unlisted_pools;
  for (Index index = 0; index < symbols.size(); ++index) {
    const auto is_it = [&](const std::string& pattern) {
      return contract::name_matches(pattern, symbols[index].name);
    };
    if (!symbols[index].is_function() && std::ranges::any_of(heap_symbols, is_it))
      unlisted_pools.insert(index);
  }
  for (Index index = 0; index < symbols.size(); ++index) {
    const Symbol& function = symbols[index];
    if (!function.is_read()) continue;
    const RootAllocator* root = graph.roots.of_function(function, function.parameters.size());
    if (root == nullptr) root = graph.roots.cell_operation(function, function.parameters.size());
    if (root == nullptr) continue;
    for (const Index reached : unlisted_pools.empty() ? std::vector<Index>() : graph.reach({index})) {
      for (const Index variable : state_of(graph, symbols[reached])) unlisted_pools.erase(variable);
    }
    if (root->internal || (!root->allocates() && root->item.empty())) continue;
    const std::vector<Index> own = state_of(graph, function);
    for (const Call& call : graph.calls(index)) {
      if (sure_target(call) != no_index && !symbols[sure_target(call)].in_library)
        tend(sure_target(call), [&](Index variable) { return std::ranges::count(own, variable) > 0; });
    }
  }
  for (Index index = 0; !unlisted_pools.empty() && index < symbols.size(); ++index)
    tend(index, [&](Index variable) { return unlisted_pools.contains(variable); });
}

std::vector<int> LiveCalls::distances_to(bool (*counts)(const RootAllocator&)) const {
  std::vector<int> distances(fatal_.size(), far);
  std::deque<std::pair<Index, int>> pending;
  for (Index index = 0; index < fatal_.size(); ++index) {
    const Symbol& function = graph.program.symbols[index];
    const auto is_operation = [&](const Call& call) {
      const RootAllocator* root = operation(index, call);
      return root != nullptr && counts(*root) && !is_fatal(index, function.block_of(call.instruction));
    };
    if (tended_heaps_[index] != no_index || std::ranges::any_of(graph.calls(index), is_operation))
      pending.emplace_back(index, 1);
  }
  for (; !pending.empty(); pending.pop_front()) {
    const auto [function, distance] = pending.front();
    if (distance >= distances[function]) continue;
    distances[function] = distance;
    for (const Index caller : sure_callers_[function])
      pending.emplace_back(caller, distance + (graph.program.symbols[caller].in_library ? 0 : 1));
  }
  return distances;
}

bool LiveCalls::may_store(Index function, std::size_t parameter, int depth) const {
  const Symbol& symbol = graph.program.symbols[function];
  // The C library keeps no pointer that it is given, but an RTOS may, as a message. Only the first has such
  // names.
  const bool is_of_libc = symbol.name.starts_with("__") || std::ranges::all_of(symbol.name, [](char letter) {
                            return letter >= 'a' && letter <= 'z';
                          });
  if (!symbol.is_read()) return graph.is_unknown(function) || !is_of_libc;
  if (parameter >= symbol.parameters.size()) return false;
  if (depth > limits::near_calls) return true;
  std::vector<bool> is_it(symbol.instructions.size());
  is_it[parameter] = true;
  for (Index at = symbol.first_executed(); at < symbol.instructions.size(); ++at) {
    const Op op = symbol.instructions[at].op;
    const auto operands = symbol.operands(at);
    for (std::size_t position = 0; position < operands.size(); ++position) {
      if (is_block_operand(op, position) || !is_it[operands[position]]) continue;
      if (op == Op::store && position == 1) return true;
      const Index target =
          op == Op::call && position > 0 ? sure_target(graph.call({function, at})) : no_index;
      if (op == Op::call && position > 0 &&
          (target == no_index || may_store(target, position - 1, depth + 1)))
        return true;
      is_it[at] = op != Op::load;
    }
  }
  return false;
}

bool LiveCalls::may_write(Index function, Index place) {
  if (only_reads(function)) return false;
  const auto [entry, added] = writers_.try_emplace(graph.memory.group_of(place));
  if (!added) return entry->second[function];
  std::vector<Index> writers;
  for (const CodeRef store : graph.memory.stored_in(place)) writers.push_back(store.symbol);
  for (Index index = 0; place == 0 && index < fatal_.size(); ++index) {
    const Symbol& symbol = graph.program.symbols[index];
    const auto is_unnamed = [&](const Instruction& x) { return x.value == 0 && writes_outside(symbol, x); };
    if (symbol.is_read() ? std::ranges::any_of(symbol.instructions, is_unnamed) : has_effects_[index])
      writers.push_back(index);
  }
  entry->second = with_callers(std::move(writers), sure_callers_);
  return entry->second[function];
}

}  // namespace memcontract::code
