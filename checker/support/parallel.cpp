#include "checker/support/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace memcontract::support {

std::size_t core_count() {
  static const std::size_t count = [] {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  }();
  return count;
}

void parallel_for(std::size_t count, const std::function<void(std::size_t, std::size_t)>& job) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&](std::size_t thread) {
    try {
      for (std::size_t index = next++; index < count; index = next++) job(index, thread);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> others;
  for (std::size_t thread = 1; thread < std::min(count, core_count()); ++thread) {
    others.push_back(std::async(std::launch::async, work, thread));
  }
  work(0);
  for (auto& other : others) other.get();
}

}  // namespace memcontract::support
