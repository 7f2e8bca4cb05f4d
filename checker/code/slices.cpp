#include "checker/code/slices.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace memcontract::code {
namespace {

using support::Index;

class Slicer {
 public:
  Slicer(const CallGraph& graph, CodeRef call, const GivenResults& given)
      : graph_(graph),
        call_(call),
        function_(graph.program.symbols[call.symbol]),
        given_(given),
        is_kept_(function_.instructions.size()),
        leads_to_call_(function_.blocks.size()) {
    leads_to_call_[function_.block_of(call.instruction)] = true;
    for (bool has_grown = true; std::exchange(has_grown, false);) {
      for (Index block = function_.blocks.size(); block-- > 0;) {
        if (leads_to_call_[block] || ways_on(block).empty()) continue;
        leads_to_call_[block] = has_grown = true;
      }
    }
  }

  std::variant<Symbol, std::string> run(const std::vector<Index>& wanted) {
    for (const Index value : wanted) keep(value);
    while (keep_deciding_tests()) {
    }
    if (std::string state = foreign_state(); !state.empty()) return state;
    Symbol slice = function_;
    for (Index at = function_.first_executed(); at < slice.instructions.size(); ++at) {
      Instruction& x = slice.instructions[at];
      if (at == call_.instruction || (is_kept_[at] && !given_result(at))) continue;
      if (x.op == Op::branch) {
        go_on(slice, at);
      } else if (!ends_block(x.op)) {
        x = {.op = Op::constant, .bits = x.bits, .line = x.line, .value = given_result(at).value_or(0)};
      }
    }
    return slice;
  }

 private:
  [[nodiscard]] std::vector<Index> ways_on(Index block) const {
    std::vector<Index> ways = function_.successors(block);
    std::erase_if(ways, [&](Index next) { return !leads_to_call_[next]; });
    return ways;
  }

  [[nodiscard]] bool can_come_first(Index at) const {
    const Index block = function_.block_of(at);
    const bool follows_it = block == function_.block_of(call_.instruction) && at >= call_.instruction;
    return at >= function_.first_executed() && leads_to_call_[block] && !follows_it;
  }

  [[nodiscard]] std::optional<std::uint64_t> given_result(Index at) const {
    if (function_.instructions[at].op != Op::call) return std::nullopt;
    const auto found = given_.find(graph_.callee_name({call_.symbol, at}));
    return found == given_.end() ? std::nullopt : std::optional(found->second);
  }

  void keep(Index value) {
    for (std::vector<Index> pending = {value}; !pending.empty();) {
      const Index at = pending.back();
      pending.pop_back();
      if (is_kept_[at]) continue;
      is_kept_[at] = true;
      if (given_result(at)) continue;
      const Instruction& x = function_.instructions[at];
      const auto operands = function_.operands(x);
      for (std::size_t position = 0; position < operands.size(); ++position) {
        if (!is_block_operand(x.op, position)) pending.push_back(operands[position]);
      }
      if (x.op != Op::load && x.op != Op::call) continue;
      for (const Index address : operands)
        std::ranges::copy(writers_before(at, address), std::back_inserter(pending));
    }
  }

  /// The stores into the local or the variable at an address, and the calls that are given it.
  [[nodiscard]] std::vector<Index> writers_before(Index reader, Index address) const {
    const Index object = based_address(function_, address).base;
    const Instruction& own = function_.instructions[object];
    const Symbol* variable = own.op == Op::address ? &graph_.program.symbols[own.value] : nullptr;
    const bool is_writable =
        variable != nullptr ? !variable->is_function() && variable->is_defined() && !variable->is_constant
                            : own.op == Op::stack_slot;
    const auto is_inside = [&](Index other) { return based_address(function_, other).base == object; };
    const bool repeats = function_.blocks[function_.block_of(reader)].loop != support::no_index;
    std::vector<Index> writers;
    for (Index at = function_.first_executed(); is_writable && at < (repeats ? is_kept_.size() : reader);
         ++at) {
      const Op op = function_.instructions[at].op;
      const auto operands = function_.operands(at);
      const bool writes = op == Op::store ? is_inside(operands[0])
                                          : op == Op::call && std::ranges::any_of(operands, is_inside);
      if (writes && can_come_first(at)) writers.push_back(at);
    }
    return writers;
  }

  /// Whether a value comes from what is kept, with no call or memory besides.
  [[nodiscard]] bool follows_from_kept(Index at) const {
    const Op op = function_.instructions[at].op;
    if (is_kept_[at] || op == Op::constant || op == Op::type_size) return true;
    return is_arithmetic(op) && std::ranges::all_of(function_.operands(at), [&](Index operand) {
             return follows_from_kept(operand);
           });
  }

  /// Whether anything that is kept lies on only some of the ways on from a block.
  [[nodiscard]] bool decides_kept_code(Index block) const {
    const std::vector<Index> ways = ways_on(block);
    if (ways.size() < 2) return false;
    for (Index at = function_.first_executed(); at < is_kept_.size(); ++at) {
      if (!is_kept_[at] || !can_come_first(at)) continue;
      const Index own = function_.block_of(at);
      const bool is_chosen =
          function_.instructions[at].op == Op::phi && function_.blocks[own].dominator == block;
      const bool is_optional = !function_.dominates(own, function_.block_of(call_.instruction)) ||
                               function_.blocks[own].loop != support::no_index;
      if (is_chosen || (is_optional && function_.dominates(block, own) && !rejoins_between(block, own)))
        return true;
    }
    return false;
  }

  /// Whether all ways from `first` meet again, outside any loop, before they come to `later`.
  [[nodiscard]] bool rejoins_between(Index first, Index later) const {
    for (Index block = later; block != first && block != 0; block = function_.blocks[block].dominator) {
      if (function_.dominates(block, function_.block_of(call_.instruction)) &&
          function_.blocks[block].loop == support::no_index)
        return true;
    }
    return false;
  }

  /// Keeps the tests that choose between kept values, and those that check one. True if any is new.
  bool keep_deciding_tests() {
    bool has_grown = false;
    for (Index block = 0; block < function_.blocks.size(); ++block) {
      const Index last = function_.last_of(block);
      if (is_kept_[last] || function_.instructions[last].op != Op::branch || !can_come_first(last)) continue;
      if (!follows_from_kept(function_.operands(last).front()) && !decides_kept_code(block)) continue;
      keep(last);
      has_grown = true;
    }
    return has_grown;
  }

  /// Makes a test that decides nothing of the heap a jump towards the call, and out of any loop.
  void go_on(Symbol& slice, Index at) const {
    const std::vector<Index> ways = ways_on(function_.block_of(at));
    Instruction& x = slice.instructions[at];
    x = {.op = Op::unreachable, .line = x.line};
    if (ways.empty() || !can_come_first(at)) return;
    const Index loop = function_.blocks[function_.block_of(at)].loop;
    const auto preference = [&](Index way) {
      return std::pair(loop != support::no_index && !function_.loop_contains(loop, way), way);
    };
    x = {.op = Op::jump,
         .line = x.line,
         .first_operand = static_cast<Index>(slice.operand_list.size()),
         .operand_count = 1};
    slice.operand_list.push_back(std::ranges::max(ways, {}, preference));
  }

  /// The functions that the slice runs, without those that only report a failure.
  [[nodiscard]] std::set<Index> callees() const {
    std::set<Index> found;
    std::vector<CodeRef> pending;
    for (const Call& call : graph_.calls(call_.symbol)) {
      if (is_kept_[call.instruction]) pending.push_back({call_.symbol, call.instruction});
    }
    while (!pending.empty()) {
      const CodeRef ref = pending.back();
      pending.pop_back();
      const Symbol& caller = graph_.program.symbols[ref.symbol];
      const bool is_fatal =
          caller.instructions[caller.last_of(caller.block_of(ref.instruction))].op == Op::unreachable;
      if (is_fatal || given_.contains(graph_.callee_name(ref))) continue;
      for (const Index target : graph_.call(ref).targets) {
        if (!found.insert(target).second) continue;
        for (const Call& inner : graph_.calls(target)) pending.push_back({target, inner.instruction});
      }
    }
    return found;
  }

  /// Names a parameter, or a variable that other code sets, if the slice reads one.
  [[nodiscard]] std::string foreign_state() const {
    for (Index number = 0; number < function_.parameters.size(); ++number) {
      const Parameter& parameter = function_.parameters[number];
      const bool is_record = !parameter.pointee.empty() && parameter.pointee != "void";
      if (is_kept_[number] && (!is_record || given_.empty())) return "the argument " + parameter.name;
    }
    std::set<Index> run = callees();
    run.insert(call_.symbol);
    for (const Index function : run) {
      const Symbol& symbol = graph_.program.symbols[function];
      for (Index at = 0; at < symbol.instructions.size(); ++at) {
        const Instruction& x = symbol.instructions[at];
        if (x.op != Op::load || (function == call_.symbol && !is_kept_[at])) continue;
        const Instruction& base = symbol.instructions[based_address(symbol, symbol.operands(x)[0]).base];
        if (base.op != Op::address || graph_.memory.is_fixed(base.value)) continue;
        const auto is_elsewhere = [&](CodeRef store) {
          return graph_.program.symbols[store.symbol].is_function() && !run.contains(store.symbol);
        };
        if (x.value == 0 || std::ranges::any_of(graph_.memory.stored_in(x.value), is_elsewhere))
          return "the variable " + graph_.program.symbols[base.value].name;
      }
    }
    return {};
  }

  const CallGraph& graph_;
  CodeRef call_;
  const Symbol& function_;
  const GivenResults& given_;
  std::vector<bool> is_kept_;        ///< by instruction
  std::vector<bool> leads_to_call_;  ///< by block
};

}  // namespace

std::variant<Symbol, std::string> slice_for(const CallGraph& graph, CodeRef call,
                                            const std::vector<Index>& wanted, const GivenResults& given) {
  return Slicer(graph, call, given).run(wanted);
}

}  // namespace memcontract::code
