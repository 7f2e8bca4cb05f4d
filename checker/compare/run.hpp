// What an app does, and what one build did when the machine ran it that way.
#pragma once

#include <set>

#include "checker/code/limits.hpp"
#include "checker/compare/builds.hpp"
#include "checker/compare/solver.hpp"
#include "checker/machine/trail.hpp"

namespace memcontract::compare {

using machine::Input;
using machine::InputKind;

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

/// Live bytes of heap, counted from the start of a scenario.
struct Total {
  Bytes bytes = 0;
  Term term = nullptr;
};

/// Adds a total to those that may be the highest, and drops any that never is.
void add_peak(Terms& terms, std::vector<Total>& peaks, const Total& peak);

struct Request {
  Total cost;
  std::vector<code::CodeRef> calls;  ///< that led to it, the innermost last
  support::Index step = 0;
  bool is_freed = false;
  std::vector<code::CodeRef> freed_by;
};

struct StepRecord {
  Total before;
  std::vector<Total> peaks;  ///< each moment at which the total may have been highest
  Total after;
  bool is_finished = false;               ///< it returned, or jumped or threw to its caller
  std::vector<support::Index> arguments;  ///< the input of each parameter; no_index for a handle
};

struct Run : machine::Trace {
  std::vector<StepRecord> steps;  ///< only the last can be unfinished
  std::vector<Request> requests;
  std::vector<std::vector<code::CodeRef>> outside_frees;  ///< the calls that freed blocks from before the run
  TermList sizes;                                         ///< of the requests
};

/// Both builds, with their C library, and a machine for each on every thread.
class Machines {
 public:
  explicit Machines(const Builds& both);

  [[nodiscard]] const machine::TracedBuild& build(Side side) const { return traced_[side]; }
  machine::Machine& of(Side side, std::size_t thread);

  const Builds& builds;

 private:
  Both<machine::TracedBuild> traced_;
  std::vector<Both<std::optional<machine::Machine>>> by_thread_;
};

/// How much a change has to do with an API, which alone decides how many steps that is given.
enum class Relevance { distant, reached, differs };

/// What all runs of one API share.
struct World {
  World(Machines& all, std::size_t own_thread, TypeSizes type_sizes, Relevance first_relevance)
      : builds(all.builds),
        machines(all),
        thread(own_thread),
        sizes(type_sizes),
        relevance(first_relevance) {}

  [[nodiscard]] const code::limits::ApiSteps& steps() const {
    return code::limits::api_steps[static_cast<std::size_t>(relevance)];
  }

  const Builds& builds;
  Machines& machines;
  std::size_t thread;
  TypeSizes sizes;
  Relevance relevance;
  /// Calls whose requests all count as one byte, so that only their number and their lifetimes are compared.
  Both<std::set<code::CodeRef>> levelled;
  Budget budget{0};  ///< of the scenario that is being tried
  Terms terms;
  machine::Inputs inputs{terms};
  machine::SymbolAddresses addresses;
  Solver solver{terms, budget, [this](std::uint64_t input) { return inputs[input].usual; }};
};

/// Runs the first `step_count` steps of a scenario on one build. It stops at a step that it cannot finish.
Run run_scenario(World& world, Side side, const Scenario& scenario, std::size_t step_count,
                 const Assignment& values);

}  // namespace memcontract::compare
