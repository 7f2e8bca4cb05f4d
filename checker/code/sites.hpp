// Allocation sites, found by working outwards from the root allocators. A function whose request depends on
// its parameters is a wrapper, and each call of it is a site in turn. A request inside a library belongs to
// the project's code that calls into the library.
#pragma once

#include <set>

#include "checker/code/size_forms.hpp"

namespace memcontract::code {

struct Site {
  CodeRef call;
  const RootAllocator* root = nullptr;
  Term size = nullptr;   ///< over the parameters of the function that it is in
  Term slack = nullptr;  ///< the part of the size that a large alignment can cost
  Term caps = nullptr;   ///< the allocator's flags, if it takes any
  Term pool = nullptr;   ///< its heap object, likewise
  TermList guards;
  support::Index inner = support::no_index;  ///< the site of a wrapper that it comes from
  bool is_from_library = false;              ///< the root allocator is called in a system header or a model
  /// Every call of its function is a site of its own, so its size matters only as those callers make it.
  bool is_passed_on = false;
  bool is_arena = false;  ///< it gives apps a heap, and is no cost
  /// What a snapshot shows of it. Empty if it says nothing that other sites do not.
  std::vector<model::Allocation> listed;
};

struct Sites {
  std::vector<Site> all;  ///< a wrapper's before its callers'
  std::vector<model::Problem> problems;
  std::set<CodeRef> arena_calls;                  ///< in the functions that heaps are `allocated_by`
  std::vector<std::vector<CodeRef>> arena_paths;  ///< from each of those to its root allocator
};

Sites find_sites(Evaluator& evaluator);

/// Fills in where one of a site's forms is, and what it goes through.
void place_form(model::Allocation& form, const CallGraph& graph, const Site& site);

/// Whether a call has the arguments that its root allocator needs for a size.
bool has_size_arguments(const Symbol& caller, support::Index call, const RootAllocator& root);

/// The part of a request that a large alignment can cost.
Term alignment_slack(Evaluator& evaluator, const RootAllocator& root, const TermList& arguments);

}  // namespace memcontract::code
