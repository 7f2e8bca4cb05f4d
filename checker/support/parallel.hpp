// A loop over all cores. It returns only once every job that began has ended, so jobs may refer to the
// caller's variables.
#pragma once

#include <cstddef>
#include <functional>

namespace memcontract::support {

/// The cores that this process may use.
std::size_t core_count();

/// Calls `job(index, thread)` for each index below `count`, on all cores; `thread` is below core_count().
/// The first exception stops the work and is thrown again.
void parallel_for(std::size_t count, const std::function<void(std::size_t index, std::size_t thread)>& job);

}  // namespace memcontract::support
