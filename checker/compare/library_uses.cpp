#include "checker/compare/library_uses.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/code/first_uses.hpp"
#include "checker/compare/evidence.hpp"

namespace memcontract::compare {

std::vector<NewLibraryUse> new_library_uses(const Builds& builds) {
  const code::CallGraph& graph = builds.graph(Side::now);
  const std::vector<code::LibraryState> released =
      code::library_states(builds.graph(Side::then), builds.heap);
  std::vector<NewLibraryUse> found;
  for (const code::LibraryState& state : code::library_states(graph, builds.heap)) {
    std::vector<support::Index> users;
    for (const code::LibraryState& was : released) {
      for (const code::CodeRef call : was.name == state.name ? was.uses : std::vector<code::CodeRef>())
        users.push_back(call.symbol);
    }
    if (state.is_shared && !users.empty()) continue;
    const std::vector<support::Index> distances = code::calls_until(builds.graph(Side::then), users);
    // What is new counts as part of its callers.
    std::set<support::Index> seen;
    const std::function<bool(support::Index)> needs_it_anew = [&](support::Index function) {
      if (!seen.insert(function).second) return false;
      if (const support::Index twin = builds.matching.counterpart(Side::now, function);
          twin != support::no_index)
        return distances[twin] == support::no_index;
      return std::ranges::any_of(graph.callers(function), needs_it_anew, &code::CodeRef::symbol);
    };
    for (const code::CodeRef call : state.uses) {
      if (builds.symbol(Side::now, call.symbol).in_library || !needs_it_anew(call.symbol)) continue;
      found.push_back(
          {call, Unknown(place_of(builds, call),
                         fmt::format("has a call of {}() that needs {}", graph.callee_name(call), state.name),
                         "the C library takes that from the heap when it is first needed")});
      if (state.is_shared) break;
    }
  }
  return found;
}

}  // namespace memcontract::compare
