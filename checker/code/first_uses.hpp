// The calls for which a C library takes heap once, and keeps it: newlib-nano's rand() makes its state so, and
// printf() its buffer. Their arguments and their number cost nothing, so they are no requests and no unknown
// code. contract/libraries/allocation_free.txt lists them.
#pragma once

#include "checker/code/call_graph.hpp"

namespace memcontract::code {

/// Something that a C library makes when it is first needed.
struct LibraryState {
  std::string name;        ///< such as "the state of rand()"
  bool is_shared = false;  ///< any firmware that can need it has it before an app starts
  std::vector<CodeRef> uses;
};

/// The same ones in the same order for any build with one C library. Only the name of its heap model can tell
/// which that is; without one it is taken to be the one that takes most.
std::vector<LibraryState> library_states(const CallGraph& graph, const contract::HeapModel& heap);

/// By function, how many calls it is away from one of these; no_index if it reaches none.
std::vector<support::Index> calls_until(const CallGraph& graph, std::vector<support::Index> functions);

}  // namespace memcontract::code
