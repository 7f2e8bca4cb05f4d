// What an app does, and what one build did when it was run that way.
#pragma once

#include <set>

#include "checker/compare/builds.hpp"
#include "checker/compare/inputs.hpp"
#include "checker/compare/memory.hpp"

namespace memcontract::compare {

/// Whether a function is where a firmware starts.
inline bool is_start_up(const code::Symbol& function) {
  return function.link_name == "main" || function.link_name == "app_main";
}

/// One call of an API.
struct Step {
  Both<support::Index>
      function;             ///< no_index on both sides: the global constructors, which are then measured
  bool is_subject = false;  ///< the API that is being judged; the other steps only bring about a state
  /// Steps with the same number get the same arguments.
  support::Index arguments = 0;
  /// By today's parameter, the earlier step that made the object which is passed there.
  std::map<support::Index, support::Index> handles;
};

struct Scenario {
  std::vector<Step> steps;
  /// Variables and handles start with any contents at all. That proves much, but what it finds may never
  /// occur.
  bool from_any_state = false;
};

/// A condition that held in a run.
struct Decision {
  Term condition = nullptr;
  code::CodeRef place;
  support::Index option = 0;  ///< which of an instruction's several tests it is
  bool outcome = false;       ///< of the test as the code has it
  bool is_assumed = false;  ///< the run would have crashed otherwise, so the other outcome is of no interest
  Side side = Side::then;
};

/// Live bytes of heap, counted from the start of a scenario.
struct Total {
  Bytes bytes = 0;
  Term term = nullptr;
};

/// Adds a total to those that may be the highest, and drops any that never is.
void add_peak(Terms& terms, std::vector<Total>& peaks, const Total& peak);

struct Request {
  Bytes bytes = 0;
  std::vector<code::CodeRef> calls;  ///< that led to it, the innermost last
  support::Index step = 0;
  bool is_freed = false;
  std::vector<code::CodeRef> freed_by;
};

struct StepRecord {
  Total before;
  std::vector<Total> peaks;  ///< each moment at which the total may have been highest
  Total after;
  bool is_finished = false;
  std::vector<support::Index> arguments;  ///< the input of each parameter; no_index for a handle
};

struct Run {
  std::vector<StepRecord> steps;  ///< only the last can be unfinished
  std::vector<Decision> decisions;
  std::vector<Request> requests;
  std::vector<std::vector<code::CodeRef>> outside_frees;  ///< the calls that freed blocks from before the run
  TermList sizes;                                         ///< of the requests that depend on inputs
  std::set<support::Index> inputs;                        ///< all that it read
  std::set<support::Index> type_sizes;                    ///< the entries of Program::sizes that it used
  std::set<std::string> unknown;           ///< the functions without source or model that it called
  std::set<std::string> given_blocks;      ///< those of them that were handed a block, and may free it
  std::set<std::string> unfinished_tasks;  ///< those that it started and could not follow to their loops
  /// Why it stopped early through no fault of the firmware's; empty if it did not.
  std::string cut_short;
  bool met_interpreter = false;
  bool is_loose = false;  ///< a decision or a size depends on inputs in a way that it could not record
  bool reads_state = false;
};

/// What all runs of one comparison share.
struct World {
  World(const Builds& both, TypeSizes type_sizes, std::int64_t steps)
      : builds(both), sizes(type_sizes), budget(steps) {}

  const Builds& builds;
  TypeSizes sizes;
  /// Calls whose requests all count as one byte, so that only their number and their lifetimes are compared.
  Both<std::set<code::CodeRef>> levelled;
  Budget budget;
  Terms terms;
  Inputs inputs{terms};
  Solver solver{terms, budget, inputs.defaults()};
  /// A function or a variable lies at one address in both builds.
  std::map<std::uint64_t, std::uint64_t> address_by_identity;
  std::map<std::uint64_t, Both<support::Index>> symbol_by_address;
  std::uint64_t symbols_end = 0;
};

/// Runs the first `step_count` steps of a scenario on one build. It stops at a step that crashes.
Run run_scenario(World& world, Side side, const Scenario& scenario, std::size_t step_count,
                 const Assignment& values);

}  // namespace memcontract::compare
