// All that bounds a run. Stored code may come from a pull request, so none of these can be raised by it. A
// run that meets one is stopped, and shows nothing.
#pragma once

#include <cstddef>
#include <cstdint>

namespace memcontract::machine::limits {

inline constexpr std::uint32_t variable_bytes = 64 << 20;
inline constexpr std::uint32_t heap_bytes = 64 << 20;  ///< past it, requests fail as on a device
inline constexpr std::uint32_t stack_bytes = 8 << 20;
inline constexpr std::size_t call_depth = 20'000;
inline constexpr std::size_t register_bytes = 128 << 20;  ///< of all the calls in progress
inline constexpr std::size_t arguments = 256;             ///< scalars that one call passes or returns
inline constexpr std::size_t jump_buffers = 1 << 16;      ///< that setjmp() has filled, in calls in progress
inline constexpr std::size_t hardware_registers = 4096;   ///< later ones forget what is written to them

}  // namespace memcontract::machine::limits
