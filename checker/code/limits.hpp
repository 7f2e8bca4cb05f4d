// Every limit on reading and comparing code, with what reaching it gives up. None of them gives a pass: past
// a limit, the answer is Unknown, or the outcome is not covered. They count work and never time, so a verdict
// is the same on every machine. The limits of a single run are in machine/limits.hpp.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace memcontract::code::limits {

// Values, calls and sites.

// Changed functions.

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
