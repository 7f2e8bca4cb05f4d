#include "checker/code/call_graph.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "checker/code/limits.hpp"
#include "checker/code/task_starters.hpp"
#include "checker/support/sorting.hpp"
#include "contract/names.hpp"

namespace memcontract::code {
namespace {

/// Tarjan's algorithm, without recursion. Callees come before their callers.
std::vector<Component> strong_components(const std::vector<std::vector<support::Index>>& edges) {
  std::vector<Component> components;
  std::vector<support::Index> order(edges.size(), support::no_index);
  std::vector<support::Index> lowest(edges.size());
  std::vector<bool> is_open(edges.size());
  std::vector<support::Index> open;
  std::vector<std::pair<support::Index, std::size_t>> path;
  support::Index visited = 0;
  const auto enter = [&](support::Index node) {
    order[node] = lowest[node] = visited++;
    is_open[node] = true;
    open.push_back(node);
    path.emplace_back(node, 0);
  };
  for (support::Index start = 0; start < edges.size(); ++start) {
    if (order[start] == support::no_index) enter(start);
    while (!path.empty()) {
      const support::Index node = path.back().first;
      if (path.back().second < edges[node].size()) {
        const support::Index next = edges[node][path.back().second++];
        if (order[next] == support::no_index) enter(next);
        if (is_open[next]) lowest[node] = std::min(lowest[node], order[next]);
        continue;
      }
      path.pop_back();
      if (!path.empty()) lowest[path.back().first] = std::min(lowest[path.back().first], lowest[node]);
      if (lowest[node] != order[node]) continue;
      Component& component = components.emplace_back();
      for (; is_open[node]; open.pop_back()) {
        is_open[open.back()] = false;
        component.functions.push_back(open.back());
      }
      std::ranges::sort(component.functions);
      component.is_recursive = component.functions.size() > 1 || std::ranges::count(edges[node], node) > 0;
    }
  }
  return components;
}

}  // namespace

CallGraph::CallGraph(const Program& linked, const RootAllocators& allocators,
                     const std::vector<contract::CallTargets>& listed)
    : program(linked),
      roots(allocators),
      memory(linked),
      calls_(linked.symbols.size()),
      callers_(linked.symbols.size()),
      effects_(linked.symbols.size()),
      component_of_(linked.symbols.size()),
      in_interpreter_(linked.symbols.size()),
      serves_interpreter_(linked.symbols.size()),
      unknown_(linked.symbols.size()) {
  std::vector<CodeRef> indirect;
  for (support::Index index = 0; index < program.symbols.size(); ++index) {
    const Symbol& symbol = program.symbols[index];
    if (!symbol.is_function()) continue;
    unknown_[index] =
        !symbol.is_read() && (symbol.is_defined() || symbol.name.empty() || !is_allocation_free(symbol));
    if (symbol.runs_at_start) constructors_.push_back(index);
    if (symbol.is_defined()) by_name_.push_back(index);
    if (memory.is_address_taken(index) && symbol.signature != 0)
      by_signature_[symbol.signature].push_back(index);
    for (support::Index at = symbol.first_executed(); at < symbol.instructions.size(); ++at) {
      if (symbol.instructions[at].op != Op::call) continue;
      Call& call = calls_[index].emplace_back(Call{.instruction = at});
      if (symbol.direct_callee(at) == support::no_index) {
        indirect.push_back({index, at});
      } else {
        add_direct_call(index, call);
      }
    }
  }
  std::ranges::stable_sort(
      by_name_, {}, [&](support::Index index) -> const std::string& { return program.symbols[index].name; });
  for (const CodeRef ref : indirect) resolve_indirect_call(ref, const_cast<Call&>(call(ref)), listed);
  for (const CodeRef ref : indirect) {
    for (const support::Index target : call(ref).targets) callers_[target].push_back(ref);
  }
  for (support::Index index = 0; index < program.symbols.size(); ++index) {
    for (const Call& each : calls_[index]) {
      for (const support::Index callback : each.callbacks)
        callers_[callback].push_back({index, each.instruction});
    }
  }
  find_components();
  find_effects();
}

const Call& CallGraph::call(CodeRef ref) const {
  return *std::ranges::lower_bound(calls_[ref.symbol], ref.instruction, {}, &Call::instruction);
}

void CallGraph::add_direct_call(support::Index function, Call& call) {
  const Symbol& caller = program.symbols[function];
  const support::Index target = caller.direct_callee(call.instruction);
  const Symbol& callee = program.symbols[target];
  const auto arguments = caller.arguments(call.instruction);
  call.root = caller.is_read() ? roots.of_function(callee, arguments.size()) : nullptr;
  if (call.root != nullptr) return;
  call.targets = {target};
  callers_[target].push_back({function, call.instruction});
  // A model says nothing more of a function than that the library calls it, now or later.
  const bool is_sourceless = !callee.is_read() || callee.linkage == Linkage::model;
  const bool calls_back = is_sourceless || find_task_starter(callee.name, arguments.size()) != nullptr;
  for (const support::Index argument : calls_back ? arguments : std::span<const support::Index>()) {
    const Instruction& x = caller.instructions[argument];
    if (x.op == Op::address && !program.symbols[x.value].blocks.empty()) call.callbacks.push_back(x.value);
  }
}

std::vector<support::Index> CallGraph::functions_flowing_to(CodeRef value) const {
  std::vector<support::Index> found;
  std::set<CodeRef> seen;
  for (std::vector<CodeRef> pending = {value}; !pending.empty();) {
    const CodeRef ref = pending.back();
    pending.pop_back();
    if (!seen.insert(ref).second) continue;
    if (seen.size() > limits::pointer_flow_steps) return {};
    const Symbol& symbol = program.symbols[ref.symbol];
    const Instruction& x = symbol.instructions[ref.instruction];
    const auto operands = symbol.operands(x);
    if (x.op == Op::address && program.symbols[x.value].is_function()) found.push_back(x.value);
    if (x.op == Op::store) pending.push_back({ref.symbol, operands[1]});
    if (x.op == Op::load)
      pending.insert(pending.end(), memory.stored_in(x.value).begin(), memory.stored_in(x.value).end());
    for (std::size_t position = 1; (x.op == Op::phi || x.op == Op::select) && position < operands.size();
         ++position) {
      if (!is_block_operand(x.op, position)) pending.push_back({ref.symbol, operands[position]});
    }
    for (const CodeRef caller : x.op == Op::parameter ? callers_[ref.symbol] : std::vector<CodeRef>()) {
      const auto arguments = program.symbols[caller.symbol].arguments(caller.instruction);
      if (x.value < arguments.size()) pending.push_back({caller.symbol, arguments[x.value]});
    }
  }
  support::sort_distinct(found);
  return found;
}

std::string CallGraph::pointer_name(CodeRef ref) const {
  const Symbol& symbol = program.symbols[ref.symbol];
  support::Index pointer = symbol.operands(ref.instruction).front();
  // A parameter with a default, as in `if (!alloc) alloc = fallback`, is still that parameter.
  for (const support::Index option : symbol.instructions[pointer].op == Op::select
                                         ? symbol.operands(pointer)
                                         : std::span<const support::Index>()) {
    if (symbol.instructions[option].op == Op::parameter) pointer = option;
  }
  const Instruction& x = symbol.instructions[pointer];
  if (x.op == Op::parameter) return symbol.name + '.' + symbol.parameters[x.value].name;
  return x.op == Op::load ? program.places[x.value].name : "";
}

std::string CallGraph::callee_name(CodeRef ref) const {
  const support::Index direct = program.symbols[ref.symbol].direct_callee(ref.instruction);
  if (direct != support::no_index) return program.symbols[direct].name;
  const std::string name = pointer_name(ref);
  return name.empty() ? unnamed_callee : name.substr(name.rfind('.') + 1);
}

bool CallGraph::is_virtual(CodeRef ref) const {
  return pointer_name(ref).starts_with("virtual function ");
}

void CallGraph::resolve_indirect_call(CodeRef ref, Call& call,
                                      const std::vector<contract::CallTargets>& listed) {
  const Symbol& caller = program.symbols[ref.symbol];
  const std::size_t arguments = caller.arguments(ref.instruction).size();
  call.resolution = Resolution::flow;
  call.root = roots.named(pointer_name(ref), arguments);
  if (call.root == nullptr) call.root = roots.named(callee_name(ref), arguments);
  if (call.root != nullptr) return;
  call.targets = functions_flowing_to({ref.symbol, caller.operands(ref.instruction).front()});
  for (const support::Index target : call.targets) {
    if (call.root == nullptr) call.root = roots.of_function(program.symbols[target], arguments);
  }
  if (call.root != nullptr) return call.targets.clear();

  const auto speaks_of_caller = [&](const contract::CallTargets& entry) {
    return contract::name_matches(entry.caller, caller.name);
  };
  if (std::ranges::any_of(listed, speaks_of_caller)) {
    call = {.instruction = call.instruction, .resolution = Resolution::listed};
    for (const contract::CallTargets& entry : listed) {
      for (const std::string& pattern : speaks_of_caller(entry) ? entry.callees : std::vector<std::string>())
        std::ranges::copy(functions_named(pattern, Scope::all), std::back_inserter(call.targets));
    }
    return support::sort_distinct(call.targets);
  }
  if (is_virtual(ref)) {
    std::erase_if(call.targets, [&](support::Index target) {
      const Symbol& method = program.symbols[target];
      return method.is_defined() ? method.parameters.size() != arguments : method.name.starts_with("__cxa_");
    });
    if (call.targets.size() > 1) call.resolution = Resolution::by_type;
  } else if (call.targets.empty()) {
    call.resolution = Resolution::by_type;
    call.targets = by_signature_[caller.instructions[ref.instruction].value];
  }
  if (call.targets.empty()) call.resolution = Resolution::unknown;
}

void CallGraph::find_components() {
  std::vector<std::vector<support::Index>> edges(program.symbols.size());
  std::vector<std::vector<support::Index>> direct_edges(program.symbols.size());
  for (support::Index index = 0; index < program.symbols.size(); ++index) {
    for (const Call& each : calls_[index]) {
      edges[index].insert(edges[index].end(), each.targets.begin(), each.targets.end());
      if (each.resolution == Resolution::direct && !each.targets.empty())
        direct_edges[index].push_back(each.targets[0]);
    }
  }
  components_ = strong_components(edges);
  for (support::Index index = 0; index < components_.size(); ++index) {
    for (const support::Index function : components_[index].functions) component_of_[function] = index;
  }
  for (const Component& component : strong_components(direct_edges)) {
    if (component.functions.size() < limits::smallest_interpreter) continue;
    for (const support::Index function : component.functions) in_interpreter_[function] = true;
    for (const support::Index function : reach(component.functions)) serves_interpreter_[function] = true;
  }
}

void CallGraph::find_effects() {
  const auto spread = [&](support::Index start, bool Effects::* effect) {
    for (std::vector<support::Index> pending = {start}; !pending.empty();) {
      const support::Index function = pending.back();
      pending.pop_back();
      if (std::exchange(effects_[function].*effect, true)) continue;
      for (const CodeRef caller : callers_[function]) pending.push_back(caller.symbol);
    }
  };
  for (support::Index index = 0; index < program.symbols.size(); ++index) {
    if (in_interpreter_[index]) spread(index, &Effects::reaches_interpreter);
    if (unknown_[index]) spread(index, &Effects::calls_unknown);
    for (const Call& each : calls_[index]) {
      if (each.resolution == Resolution::unknown) spread(index, &Effects::calls_unknown);
      if (each.root == nullptr || each.root->internal) continue;
      if (each.root->allocates()) spread(index, &Effects::allocates);
      if (each.root->frees != 0) spread(index, &Effects::frees);
    }
  }
}

std::vector<support::Index> CallGraph::reach(std::vector<support::Index> functions) const {
  std::vector<bool> seen(program.symbols.size());
  std::erase_if(functions,
                [&](support::Index function) { return seen[function] || !(seen[function] = true); });
  for (std::size_t next = 0; next < functions.size(); ++next) {
    for (const Call& each : calls_[functions[next]]) {
      for (const auto* list : {&each.targets, &each.callbacks}) {
        for (const support::Index target : *list) {
          if (!seen[target]) functions.push_back(target);
          seen[target] = true;
        }
      }
    }
  }
  return functions;
}

std::vector<support::Index> CallGraph::functions_named(std::string_view pattern, Scope scope) const {
  const std::string_view start = pattern.substr(0, pattern.find('*'));
  const bool is_exact = start.size() == pattern.size();
  const auto name_of = [&](support::Index index) -> std::string_view { return program.symbols[index].name; };
  std::vector<support::Index> found;
  for (auto at = std::ranges::lower_bound(by_name_, start, {}, name_of);
       at != by_name_.end() && name_of(*at).starts_with(start); ++at) {
    const Symbol& function = program.symbols[*at];
    const bool is_callable = function.linkage != Linkage::local && !function.is_inline && function.line != 0;
    const bool is_in_scope = is_exact || scope == Scope::all || is_callable;
    if (is_in_scope && !function.in_library && contract::name_matches(pattern, function.name))
      found.push_back(*at);
  }
  return found;
}

}  // namespace memcontract::code
