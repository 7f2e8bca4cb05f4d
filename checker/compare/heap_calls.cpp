#include "checker/compare/heap_calls.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/code/costliest_path.hpp"

namespace memcontract::compare {
namespace {

using code::Source;

constexpr int deepest_helper = 6;
constexpr int deepest_flag = 2;
constexpr std::size_t most_calls = 20'000;

bool mentions_parameter(const TermList& terms, std::size_t parameter) {
  return std::ranges::any_of(code::variables_in(terms), [&](Term part) {
    return part->is(Source::parameter) && part->value == parameter;
  });
}

/// Whether every condition that a call needed is still needed.
bool keeps_guards(const TermList& was, const TermList& now) {
  return std::ranges::all_of(was, [&](Term guard) { return std::ranges::count(now, guard) > 0; });
}

bool repeats_no_more(const TermList& was, const TermList& now) {
  if (now.size() != was.size()) return now.size() < was.size();
  return std::ranges::equal(was, now, [](Term before, Term after) {
    return before == after || (before != nullptr && after != nullptr && before->is_constant() &&
                               after->is_constant() && after->value <= before->value);
  });
}

/// A conjunction as its parts, so that a test that is only added to is still found.
void add_conjuncts(Term guard, TermList& guards) {
  if (guard->is(code::Op::bit_and)) {
    for (const Term part : guard->operands) add_conjuncts(part, guards);
  } else if (!guard->is(1)) {
    guards.push_back(guard);
  }
}

}  // namespace

/// Whether a parameter is a flag or a count that decides which requests a function makes.
bool HeapCalls::decides_heap_use(Side side, support::Index function, std::size_t parameter, int depth) {
  if (const auto [entry, added] = deciding_.try_emplace({side, function, parameter}, false); !added)
    return entry->second;
  code::Evaluator& evaluator = builds_.code[side]->evaluator;
  const code::Symbol& symbol = builds_.symbol(side, function);
  const auto decides = [&](const code::Call& call) {
    const bool allocates = call.root != nullptr
                               ? call.root->allocates()
                               : std::ranges::any_of(call.targets, [&](support::Index target) {
                                   return evaluator.graph.effects(target).allocates;
                                 });
    if (!allocates) return false;
    const support::Index block = symbol.block_of(call.instruction);
    TermList deciding = evaluator.guards(function, block);
    deciding.push_back(evaluator.value({function, symbol.operands(call.instruction).front()}));
    for (support::Index loop = symbol.blocks[block].loop; loop != support::no_index;
         loop = symbol.loops[loop].outer) {
      if (symbol.loops[loop].limit != support::no_index)
        deciding.push_back(evaluator.value({function, symbol.loops[loop].limit}));
    }
    if (mentions_parameter(deciding, parameter)) return true;
    const TermList arguments = depth > 0 && call.targets.size() == 1
                                   ? evaluator.arguments({function, call.instruction})
                                   : TermList();
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (mentions_parameter({arguments[i]}, parameter) &&
          decides_heap_use(side, call.targets[0], i, depth - 1))
        return true;
    }
    return false;
  };
  const bool found = std::ranges::any_of(evaluator.graph.calls(function), decides);
  return deciding_[{side, function, parameter}] = found;
}

void HeapCalls::collect(Side side, support::Index function, Caller& caller, std::vector<HeapCall>& calls) {
  code::Evaluator& evaluator = builds_.code[side]->evaluator;
  const code::CallGraph& graph = evaluator.graph;
  const code::Symbol& symbol = builds_.symbol(side, function);
  const auto bound = [&](Term term) { return caller.bind ? (*caller.bind)(term) : term; };
  const auto in_common = [&](Term term) { return common_.import(side, caller.function, bound(term)); };
  for (const code::Call& call : graph.calls(function)) {
    const code::CodeRef ref{function, call.instruction};
    if (builds_.code[side]->sites.arena_calls.contains(ref)) continue;
    const support::Index direct = call.resolution == code::Resolution::direct && call.root == nullptr
                                      ? call.targets[0]
                                      : support::no_index;
    HeapCall own{
        .place = ref, .name = graph.callee_name(ref), .loops = caller.loops, .guards = caller.guards};
    own.is_unknown = direct != support::no_index
                         ? graph.is_unknown(direct) && !builds_.symbol(side, direct).is_defined()
                         : call.resolution == code::Resolution::unknown;
    if (call.root != nullptr && !call.root->internal)
      own.effects = {.allocates = call.root->allocates(), .frees = call.root->frees != 0};
    for (const auto* list : {&call.targets, &call.callbacks}) {
      for (const support::Index target : *list) {
        const code::Effects& more = graph.effects(target);
        own.effects.allocates |= more.allocates;
        own.effects.frees |= more.frees;
        own.effects.calls_unknown |= more.calls_unknown;
      }
    }
    if (!own.is_unknown && !own.effects.allocates && !own.effects.frees && !own.effects.calls_unknown)
      continue;

    const support::Index block = symbol.block_of(call.instruction);
    own.block = caller.depth == 0 ? block : caller.block;
    for (support::Index loop = symbol.blocks[block].loop; loop != support::no_index;
         loop = symbol.loops[loop].outer) {
      const support::Index limit = symbol.loops[loop].limit;
      own.loops.push_back(limit == support::no_index ? nullptr
                                                     : in_common(evaluator.value({function, limit})));
    }
    for (const Term guard : is_in_interpreter_ ? TermList() : evaluator.guards(function, block))
      add_conjuncts(in_common(guard), own.guards);
    if (std::ranges::any_of(own.guards, [](Term guard) { return guard->is(0); })) continue;

    const bool is_helper = direct != support::no_index && builds_.symbol(side, direct).is_read() &&
                           !builds_.symbol(side, direct).in_library &&
                           builds_.matching.counterpart(side, direct) == support::no_index;
    TermList arguments = evaluator.arguments(ref);
    if (is_helper && caller.depth < deepest_helper && calls.size() < most_calls) {
      std::ranges::transform(arguments, arguments.begin(), bound);
      Caller inner{.function = caller.function,
                   .bind = evaluator.binder(arguments),
                   .loops = own.loops,
                   .guards = own.guards,
                   .depth = caller.depth + 1,
                   .block = own.block};
      collect(side, direct, inner, calls);
      continue;
    }
    // Any root allocator is as good as another here: sizes are compared site by site.
    const bool goes_by_name = direct == support::no_index || builds_.symbol(side, direct).in_library;
    own.callee = call.root != nullptr ? support::Digest{own.effects.allocates}
                 : goes_by_name       ? support::digest_of(own.name.substr(own.name.rfind(':') + 1))
                                      : builds_.matching.identity(side, direct) + 2;
    for (std::size_t i = 0; direct != support::no_index && i < arguments.size(); ++i) {
      const Term argument = bound(arguments[i]);
      const bool is_function =
          argument->is(Source::address) && builds_.symbol(side, argument->value).is_function();
      const bool is_number = !argument->has(Source::address) && !argument->has(Source::slot) &&
                             !symbol.instructions[symbol.arguments(call.instruction)[i]].is_pointer;
      // The size of a type counts here as it is, since nothing else would report it.
      if (own.is_unknown && (is_number || is_function)) {
        own.arguments.push_back(common_.import(side, caller.function, argument, TypeSizes::actual));
      } else if (own.effects.allocates && !is_in_interpreter_ && (argument->is_fixed() || is_function) &&
                 decides_heap_use(side, direct, i, deepest_flag)) {
        own.arguments.push_back(common_.import(side, caller.function, argument));
      }
    }
    calls.push_back(std::move(own));
  }
}

Bytes HeapCalls::most_on_a_path(Side side, support::Index function, const std::vector<HeapCall>& calls,
                                support::Digest callee) const {
  const code::Symbol& symbol = builds_.symbol(side, function);
  if (!symbol.is_read()) return 0;
  std::vector<Bytes> counts(symbol.blocks.size());
  for (const HeapCall& call : calls) counts[call.block] += call.callee == callee ? 1 : 0;
  std::vector<std::vector<support::Index>> edges;
  edges.reserve(symbol.blocks.size());
  for (support::Index block = 0; block < symbol.blocks.size(); ++block)
    edges.push_back(symbol.successors(block));
  Bytes most = 0;
  for (const support::Index block : code::costliest_blocks(symbol, edges, counts)) most += counts[block];
  return most;
}

/// How a call differs from one of the release's to the same function; empty if it takes no more for all that
/// shows.
std::string HeapCalls::difference(const HeapCall& was, const HeapCall& now) {
  if (!repeats_no_more(was.loops, now.loops)) return "in a loop that may go round more often";
  if (was.arguments != now.arguments) return "with other arguments";
  const bool is_no_more_often = now.is_unknown || !now.effects.allocates ||
                                keeps_guards(was.guards, now.guards) ||
                                sizes_.implies(now.guards, was.guards);
  return is_no_more_often ? "" : "under other conditions";
}

std::vector<CallChange> HeapCalls::changes_in(support::Index function) {
  is_in_interpreter_ = builds_.graph(Side::now).serves_interpreter(function);
  const Both<support::Index> functions = {builds_.matching.counterpart(Side::now, function), function};
  Both<std::vector<HeapCall>> calls;
  for (const Side side : both_sides) {
    Caller outermost{.function = functions[side]};
    collect(side, functions[side], outermost, calls[side]);
  }
  const Both<std::vector<HeapCall>> all = calls;
  const auto is_on_another_branch = [&](const HeapCall& call) {
    return is_in_interpreter_ && most_on_a_path(Side::now, functions.now, all.now, call.callee) ==
                                     most_on_a_path(Side::then, functions.then, all.then, call.callee);
  };
  std::vector<CallChange> changes;
  const auto frees_only = [](const HeapCall& call) { return call.effects.frees && !call.effects.allocates; };
  const auto frees = [&](const std::vector<HeapCall>& list) {
    return std::ranges::count_if(list, [](const HeapCall& call) { return call.effects.frees; });
  };
  const bool frees_less = frees(calls.now) < frees(calls.then);
  const auto allocations = [](const std::vector<HeapCall>& list) {
    return std::ranges::count_if(list, [](const HeapCall& call) { return call.effects.allocates; });
  };
  const bool allocates_less = allocations(calls.now) < allocations(calls.then);

  std::erase_if(calls.now, [&](const HeapCall& now) {
    const auto twin = std::ranges::find_if(calls.then, [&](const HeapCall& was) {
      return was.callee == now.callee && difference(was, now).empty();
    });
    if (twin == calls.then.end()) return false;
    calls.then.erase(twin);
    return true;
  });
  for (const HeapCall& now : calls.now) {
    // A call of the project's own code that only reaches unknown code further down asks nothing new of it.
    if (!now.is_unknown && !now.effects.allocates) continue;
    const auto twin = std::ranges::find(calls.then, now.callee, &HeapCall::callee);
    if (twin == calls.then.end() && is_on_another_branch(now)) continue;
    // A request that a library or a wrapper used to make may be made directly now.
    const auto replaced = std::ranges::find_if(calls.then, [&](const HeapCall& was) {
      return was.effects.allocates && repeats_no_more(was.loops, now.loops);
    });
    if (twin == calls.then.end() && held_requests_.contains(now.place) && replaced != calls.then.end()) {
      calls.then.erase(replaced);
      continue;
    }
    const std::string what = now.is_unknown ? "" : ", which can allocate";
    changes.push_back({.place = now.place,
                       .change = twin == calls.then.end()
                                     ? fmt::format("has a new call of {}(){}", now.name, what)
                                     : fmt::format("calls {}(){}{} {}", now.name, what,
                                                   what.empty() ? "" : ",", difference(*twin, now)),
                       .unknown = now.is_unknown ? now.name : ""});
    if (twin != calls.then.end()) calls.then.erase(twin);
  }
  const auto dropped = std::ranges::find_if(
      calls.then, [&](const HeapCall& call) { return frees_only(call) && !is_on_another_branch(call); });
  if (frees_less && !allocates_less && dropped != calls.then.end())
    changes.push_back({.place = {function, support::no_index},
                       .change = fmt::format("has lost a call of {}(), which frees", dropped->name)});
  return changes;
}

}  // namespace memcontract::compare
