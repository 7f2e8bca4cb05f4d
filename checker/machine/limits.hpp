// All that bounds a run. Stored code may come from a pull request, so none of these can be raised by it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace memcontract::machine::limits {

// Any run. One that meets a limit is stopped: a script then shows nothing, and an API counts up to there.

inline constexpr std::uint32_t variable_bytes = 64 << 20;
inline constexpr std::uint32_t heap_bytes = 64 << 20;  ///< past it, a script's requests fail as on a device
inline constexpr std::uint32_t stack_bytes = 8 << 20;
inline constexpr std::size_t call_depth = 20'000;
inline constexpr std::size_t register_bytes = 128 << 20;  ///< of all the calls in progress
inline constexpr std::size_t arguments = 256;             ///< scalars that one call passes or returns
inline constexpr std::size_t jump_buffers = 1 << 16;      ///< that setjmp() has filled, in calls in progress
inline constexpr std::size_t hardware_registers = 4096;   ///< later ones forget what is written to them

/// Of one call of an allocator, or of start-up code. Past it, nothing is learnt of its heap.
inline constexpr std::int64_t steps_of_trial = 2'000'000;

// A traced run is stopped at these, counts up to there, and proves nothing.

inline constexpr std::size_t traced_call_depth = 2000;
/// Of the heap's bytes, those that hold what is written to an app's memory or outside an object.
inline constexpr std::uint32_t spare_bytes = 8 << 20;
inline constexpr int deepest_constant = 1000;  ///< operations within each other, on addresses and sizes

// Past these, a value keeps its number and loses its term. The run can still show growth, but proves nothing
// if the value decides a branch or a size.

inline constexpr int deepest_term = 120;  ///< also the most operands of one
/// An index into a table of no more rows is tried with each value.
inline constexpr std::int64_t rows_of_constant_table = 64;
inline constexpr std::int64_t rows_of_variable_table = 8;
/// Of a longer constant table, so many of the rows that differ from the other build's are tried.
inline constexpr int changed_rows = 64;
/// Its other rows are one term, if there are no more than so many and their value changes no more often.
inline constexpr std::int64_t rows_in_term = 1024;
inline constexpr std::size_t runs_in_table = 128;
/// What one copy or fill writes beyond this keeps its old contents.
inline constexpr std::int64_t copied_bytes = 64 << 10;
/// Later readings of a register or a function in one place give 0, all ones and 1 in turn, so that a wait
/// ends.
inline constexpr int readings_in_one_place = 4;

// Past these, the run goes on without the rest, and proves nothing if that can touch the heap.

inline constexpr int rounds_of_endless_loop = 3;
inline constexpr int nested_callbacks = 3;
inline constexpr std::size_t started_tasks = 32;
inline constexpr std::int64_t steps_of_task = 60'000;  ///< up to its endless loop
inline constexpr std::size_t pointer_targets = 12;     ///< of a pointer that is an input

// Inputs past these are not tried, as no device has the memory for them.

inline constexpr std::uint64_t longest_copy = 1 << 28;
inline constexpr std::uint64_t items_in_vector = 1 << 10;  ///< that an app passes

// These shape a run, and give up no proof.

/// A list or a tree that an app passes ends after so many pointers, unless the solver asks for more.
inline constexpr int usual_chain = 3;
/// A block costs its whole size, but has no more addresses than this. The same holds for a stack slot.
inline constexpr std::uint64_t addresses_of_block = 1 << 20;
inline constexpr std::uint64_t addresses_of_block_on_16_bits = 256;
/// An app's string that is unbroken for so many bytes is taken to be so up to its end.
inline constexpr std::int64_t checked_text_bytes = 1024;
inline constexpr std::size_t kept_calls = 24;  ///< the innermost ones, which say where something happened

}  // namespace memcontract::machine::limits
