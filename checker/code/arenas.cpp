#include "checker/code/arenas.hpp"

#include <algorithm>

namespace memcontract::code {
namespace {

using support::Index;
using support::no_index;

/// The site itself or one that it comes from, if that is in the function; otherwise no_index.
Index site_within(const Sites& sites, Index index, const Program& program, const std::string& function) {
  while (index != no_index && program.symbols[sites.all[index].call.symbol].name != function)
    index = sites.all[index].inner;
  return index;
}

/// A size that is worked out at run time outweighs the small ones around it, and gives way to a large one.
Bytes weight_of(const model::Allocation& form) {
  constexpr Bytes run_time_weight = 4096;
  return form.known && form.per_item == 0 ? form.fixed : std::max(form.fixed, run_time_weight);
}

std::optional<CodeRef> largest_call(const Sites& sites, const Program& program, const std::string& function) {
  std::optional<CodeRef> largest;
  Bytes most = 0;
  for (Index index = 0; index < sites.all.size(); ++index) {
    const Index own = site_within(sites, index, program, function);
    if (own == no_index) continue;
    for (const model::Allocation& form : sites.all[index].listed) {
      if (weight_of(form) <= most) continue;
      most = weight_of(form);
      largest = sites.all[own].call;
    }
  }
  return largest;
}

/// Whether the site's function hands its block to the heap's function, with the size that it asked for.
bool is_passed_whole(const Site& site, const contract::HeapPromise& heap, Evaluator& evaluator) {
  const Symbol& function = evaluator.program.symbols[site.call.symbol];
  const contract::HeapArguments& which = heap.arguments;
  return std::ranges::any_of(evaluator.graph.calls(site.call.symbol), [&](const Call& call) {
    const Index callee = function.direct_callee(call.instruction);
    const auto given = function.arguments(call.instruction);
    if (callee == no_index || evaluator.program.symbols[callee].name != heap.place ||
        std::max({which.start, which.size, which.end}) > std::ssize(given) ||
        !is_block_of(function, site.call.instruction, given[which.start - 1]))
      return false;
    const auto argument = [&](int number) {
      return evaluator.terms.resize(evaluator.value({site.call.symbol, given[number - 1]}), site.size->bits);
    };
    return site.size == (which.size != 0
                             ? argument(which.size)
                             : evaluator.terms.subtract(argument(which.end), argument(which.start)));
  });
}

void mark_arena(Sites& sites, const Program& program, CodeRef call, const std::string& heap_function) {
  sites.arena_calls.insert(call);
  for (Index index = 0; index < sites.all.size(); ++index) {
    const Index own = site_within(sites, index, program, program.symbols[call.symbol].name);
    if (own == no_index || sites.all[own].call != call) continue;
    Site& site = sites.all[index];
    site.is_arena = true;
    if (site.is_passed_on) site.listed.clear();
    for (model::Allocation& form : site.listed) form.arena_of = heap_function;
    if (index != own) continue;
    std::vector<CodeRef>& path = sites.arena_paths.emplace_back();
    for (Index at = own; at != no_index; at = sites.all[at].inner) path.push_back(sites.all[at].call);
  }
}

}  // namespace

bool is_block_of(const Symbol& function, Index request, Index value) {
  const Instruction& x = function.instructions[value];
  const auto stores_block = [&](const Instruction& store) {
    return store.op == Op::store && store.value == x.value && function.operands(store)[1] == request;
  };
  return value == request ||
         (x.op == Op::load && x.value != 0 && std::ranges::any_of(function.instructions, stores_block));
}

Sites with_arenas_marked(Sites sites, Evaluator& evaluator, const std::vector<contract::HeapPromise>& heaps) {
  for (const contract::HeapPromise& heap : heaps) {
    std::set<CodeRef> calls;
    if (heap.source == contract::HeapSource::request) {
      if (const std::optional<CodeRef> call = largest_call(sites, evaluator.program, heap.place))
        calls.insert(*call);
    } else if (heap.arguments.start != 0) {
      for (const Site& site : sites.all) {
        if (is_passed_whole(site, heap, evaluator)) calls.insert(site.call);
      }
    }
    for (const CodeRef call : calls) mark_arena(sites, evaluator.program, call, heap.place);
  }
  return sites;
}

}  // namespace memcontract::code
