#include "checker/code/unlisted.hpp"

#include <algorithm>
#include <regex>
#include <set>

#include "checker/support/sorting.hpp"
#include "contract/source.hpp"

namespace memcontract::code {
namespace {

using support::Index;

bool has_op(const Symbol& function, Op op) {
  return std::ranges::count(function.instructions, op, &Instruction::op) > 0;
}

bool is_used(const Symbol& function, Index value) {
  for (Index at = value + 1; at < function.instructions.size(); ++at) {
    const std::span<const Index> operands = function.operands(at);
    for (std::size_t position = 0; position < operands.size(); ++position) {
      if (operands[position] == value && !is_block_operand(function.instructions[at].op, position))
        return true;
    }
  }
  return false;
}

/// As memset() does.
bool returns_its_argument(const Symbol& function) {
  return std::ranges::any_of(function.instructions, [&](const Instruction& x) {
    return x.op == Op::leave && x.operand_count == 1 &&
           function.instructions[function.operands(x)[0]].op == Op::parameter;
  });
}

bool can_hand_out_blocks(const CallGraph& graph, Index function, const std::set<Index>& wrappers) {
  return (wrappers.contains(function) || !graph.effects(function).allocates) &&
         has_allocator_body(graph.program.symbols[function]);
}

/// What `allocators` would list. A virtual call names only a slot, which many unrelated classes fill, so the
/// method stands for it. Empty if the code does not single out a name.
std::string allocator_name(const CallGraph& graph, CodeRef ref, const Call& call,
                           const std::set<Index>& wrappers) {
  if (!graph.is_virtual(ref)) {
    const std::string name = graph.callee_name(ref);
    return name == CallGraph::unnamed_callee ? "" : name;
  }
  std::vector<Index> methods = call.targets;
  std::erase_if(methods, [&](Index target) { return !can_hand_out_blocks(graph, target, wrappers); });
  return methods.size() == 1 ? graph.program.symbols[methods.front()].name : "";
}

/// The sites of a function that allocates speak for it. But a wrapper with no site for this very size serves
/// it in another way, as from a pool of small blocks.
bool looks_like_allocator(const CallGraph& graph, CodeRef ref, const Call& call,
                          const std::set<Index>& wrappers) {
  const auto can_allocate = [&](Index target) { return can_hand_out_blocks(graph, target, wrappers); };
  if (call.root != nullptr || !(call.targets.empty() || std::ranges::any_of(call.targets, can_allocate)))
    return false;
  // Some write the block's address through an argument, and only their names tell.
  const std::string name = name_as_action(graph.callee_name(ref));
  return gives_used_pointer(graph.program, ref) ||
         (name.find("alloc") != std::string::npos && name.find("dealloc") == std::string::npos &&
          name.find("free") == std::string::npos);
}

}  // namespace

std::string name_as_action(const std::string& name) {
  static const std::regex participle("[aA]llocated(?![a-z])|ALLOCATED(?![A-Z])");
  return contract::lower_case(std::regex_replace(name, participle, ""));
}

bool has_allocator_body(const Symbol& function) {
  if (!function.is_read()) return !is_allocation_free(function);
  return !function.in_library && !returns_its_argument(function) &&
         (has_op(function, Op::store) || has_op(function, Op::call));
}

bool gives_used_pointer(const Program& program, CodeRef call) {
  const Symbol& caller = program.symbols[call.symbol];
  return caller.instructions[call.instruction].is_pointer && is_used(caller, call.instruction);
}

std::vector<model::UnlistedAllocation> find_unlisted_allocations(Evaluator& evaluator, const Sites& sites) {
  const Program& program = evaluator.program;
  std::set<CodeRef> known;
  std::set<Index> wrappers;
  for (const Site& site : sites.all) {
    known.insert(site.call);
    if (site.is_passed_on && !site.guards.empty()) wrappers.insert(site.call.symbol);
  }
  std::vector<model::UnlistedAllocation> found;
  for (Index index = 0; index < program.symbols.size(); ++index) {
    const Symbol& function = program.symbols[index];
    if (!function.is_read() || function.in_library || !has_op(function, Op::type_size)) continue;
    for (const Call& call : evaluator.graph.calls(index)) {
      const CodeRef ref{index, call.instruction};
      if (known.contains(ref) || !looks_like_allocator(evaluator.graph, ref, call, wrappers)) continue;
      const std::string allocator = allocator_name(evaluator.graph, ref, call, wrappers);
      const TermList arguments = evaluator.arguments(ref);
      for (std::size_t position = 0; position < arguments.size(); ++position) {
        if (function.instructions[function.arguments(call.instruction)[position]].is_pointer) continue;
        walk({arguments[position]}, [&](Term part) {
          if (part->is(Source::type_size) && program.sizes[part->value].certified) {
            found.push_back({.type = program.sizes[part->value].type,
                             .allocator = allocator,
                             .argument = static_cast<int>(position) + 1,
                             .file = function.file,
                             .line = static_cast<int>(function.instructions[call.instruction].line)});
          }
          return part->has(Source::type_size) && part->kind != Node::Kind::variable && part->bits > 1;
        });
      }
    }
  }
  // One call for each type and function says all there is to say.
  support::sort_distinct(found);
  const auto repeated = std::ranges::unique(
      found, {}, [](const model::UnlistedAllocation& call) { return std::tie(call.type, call.allocator); });
  found.erase(repeated.begin(), repeated.end());
  return found;
}

}  // namespace memcontract::code
