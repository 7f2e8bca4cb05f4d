// Every limit on reading and comparing code, with what reaching it gives up. None of them gives a pass: past
// a limit, the answer is Unknown, or the outcome is not covered. They count work and never time, so a verdict
// is the same on every machine. The limits of a single run are in machine/limits.hpp.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace memcontract::code::limits {

// Values, calls and sites.

/// Past these, a size is an unknown that is named after the code which works it out. If that code changes,
/// the site is in doubt.
inline constexpr int evaluation_depth = 1500;
inline constexpr int deepest_size_term = 300;
inline constexpr std::size_t evaluated_instructions = 600;  ///< of a callee whose result is looked into
inline constexpr std::size_t evaluated_result_parts = 200;
inline constexpr std::uint32_t evaluated_blocks = 48;  ///< between a test and where its branches join
inline constexpr std::uint64_t table_rows = 256;       ///< of a constant table of sizes
/// Past these, the callers of a wrapper are no sites. What they pass is compared where they changed.
inline constexpr int wrappers = 12;
inline constexpr int wrappers_of_a_mixed_size = 2;
inline constexpr std::size_t sizes_of_a_wrapper = 32;
/// Past this, the types whose sizes are stored in a field are not listed at the sites that read it. What is
/// stored is still compared.
inline constexpr std::size_t stores_of_a_form = 64;
/// Past this, a setter's callers are not told apart, and what it stores is only compared where it changed.
inline constexpr std::size_t callers_of_a_setter = 32;
/// Past this, a call through a pointer can go to any function of its type.
inline constexpr std::size_t pointer_flow_steps = 4096;
/// Parsers and tree walkers have recursions of up to a dozen functions, and JavaScript engines have hundreds.
/// API runs stop at a recursion of this size, so they prove nothing of it.
inline constexpr std::size_t smallest_interpreter = 40;
/// What the solver may spend on the sites of one release. Past it, those that changed are in doubt.
inline constexpr std::int64_t site_solver_steps = 20'000'000;

// Changed functions.

/// Of the instructions that are read for one function and its callees, and of the nodes of their conditions.
/// Past either, the function is in doubt if it is near a heap, and otherwise not covered.
inline constexpr std::int64_t flow_steps = 400'000;
inline constexpr std::size_t condition_nodes = 400'000;
/// The same for a function that is read again with some of its callees. Past it, the first answer stands, and
/// what a callee's changed result does there is not covered.
inline constexpr std::size_t second_look_nodes = 40'000;
/// What the solver may spend on one function. Past it, the function is in doubt.
inline constexpr std::int64_t function_solver_steps = 3'000'000;
/// A path with more tests is taken to be possible, which can leave a doubt.
inline constexpr std::size_t tests_of_a_path = 32;
/// Of takes and releases. Past it, a function that makes them in another order is in doubt.
inline constexpr std::size_t ordered_events = 100;
/// A value that is deeper, or that chooses among more, is only known to equal the very same value.
inline constexpr int deepest_flow_term = 100;
inline constexpr std::size_t alternatives = 24;
/// A callee that is deeper in the calls, or longer, stays an event with a summary. That can leave a doubt.
inline constexpr std::size_t followed_depth = 24;
inline constexpr std::size_t followed_instructions = 3000;
/// A callee of this size that leaves the heap alone is always read as part of its caller. What a longer one
/// stores is seen only through its arguments.
inline constexpr std::size_t accessor_instructions = 48;
/// So often are the callees that two versions differ in looked into, and for so many instructions and events.
/// Then the first answer stands.
inline constexpr int refinements = 8;
inline constexpr std::int64_t refinement_steps = 20'000;
inline constexpr std::size_t refined_events = 60;
/// Of a callee's conditions. Past it, the callee may keep or release anything, and is sure to do neither.
inline constexpr std::size_t summary_nodes = 20'000;
/// Rounds of a recursion that a summary looks through. What lies beyond is far.
inline constexpr int summary_depth = 5;
/// A call is near the heap if it may keep or release a block within so many calls. A difference in a near
/// call is a doubt, and one in a far call is not covered.
inline constexpr int near_calls = 3;
/// A condition steers the heap if it guards a call that is within so many calls of an allocator. A change to
/// what other conditions test is left to runs.
inline constexpr int steering_calls = 1;
/// What steers is followed into the results of so many nested calls. A change to what deeper ones read is
/// left to runs.
inline constexpr int steering_results = 2;
/// A field that more functions write is general state, such as a value's type. What is stored there is
/// compared only if a site reads its size from it, and otherwise left to runs.
inline constexpr std::size_t writers_of_a_steering_place = 8;
/// Fields and variables that a size is followed back through. A change beyond them is left to runs.
inline constexpr int size_hops = 2;
/// A result that changed is followed into so many unchanged callers. Past that, it is a doubt.
inline constexpr std::size_t callers_of_a_result = 40;
/// Levels of pointers through which a variable's initial value is compared. A change further in is left to
/// runs.
inline constexpr int content_depth = 3;

// API runs.

/// An API's steps do not depend on how many APIs there are. Paths that they do not reach leave a gap.
struct ApiSteps {
  std::int64_t run = 0;       ///< for one run of one build, which counts up to there
  std::int64_t scenario = 0;  ///< after which no further input is tried in it
  std::int64_t all = 0;       ///< after which no further scenario with other APIs is tried
};
/// While no run has entered a changed function; once one has; and once the two builds have run differently.
inline constexpr std::array<ApiSteps, 3> api_steps = {
    {{.run = 400'000, .scenario = 40'000, .all = 600'000},
     {.run = 1'500'000, .scenario = 500'000, .all = 6'000'000},
     {.run = 1'500'000, .scenario = 1'200'000, .all = 16'000'000}}};
/// A single call, on which a proof can rest, gets as many steps as so many other scenarios.
inline constexpr int weight_of_single_call = 4;
/// An API that is no more calls away from a change has the second row's steps from the start.
inline constexpr int calls_to_near_change = 4;

// Paths past these leave a gap.
inline constexpr int runs_of_one_call = 400;
inline constexpr int repeats_of_test = 5;  ///< one that comes up more often in a run is a loop's
inline constexpr std::size_t compared_peaks = 24;
inline constexpr int interpreter_entries = 2;  ///< runs that may end at one before the search does

// These bound the search for a witness. A proof rests on none of them.
inline constexpr int runs_of_sequence = 24;
inline constexpr std::size_t makers = 3;   ///< the APIs that are tried for an object
inline constexpr std::size_t writers = 6;  ///< those that are tried before one that reads their state
inline constexpr std::size_t writers_in_pairs = 3;  ///< those that are also tried two in a row
inline constexpr std::size_t later_calls = 4;       ///< those that are tried after one that keeps more
/// Enough for a container to grow a few times, and then enough to pass any usual first capacity.
inline constexpr std::uint32_t few_repeats = 8;
inline constexpr std::uint32_t many_repeats = 70;
inline constexpr std::size_t solved_sequence = 24;  ///< a longer one is judged by its plain numbers
inline constexpr std::size_t sampled_bounds = 8;  ///< the real constants on whose two sides a sample is taken
/// The operations of an argument that are looked at to find the line to blame. It decides no verdict.
inline constexpr int depth_of_blamed_argument = 6;

// The solver.

// Past these, its answer is unknown.
inline constexpr std::int64_t z3_units = 600'000;  ///< for one question, as Z3 counts its own work
/// Z3 does not count the work of turning arithmetic into gates, and that can take any amount of memory.
inline constexpr std::int64_t gates = 60'000;

// Past these, a question goes to Z3.
inline constexpr std::size_t guessed_inputs = 6;
inline constexpr std::size_t guessed_numbers = 24;

/// Further inputs of a witness keep the values that Z3 gave them, which may be large.
inline constexpr std::size_t shrunk_inputs = 16;

}  // namespace memcontract::code::limits
