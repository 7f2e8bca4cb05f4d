#include "checker/extract/cache/checkpoints.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <utility>

namespace memcontract::extract {

void Checkpoints::save_if_due(const std::function<void()>& save) {
  constexpr int pause_per_cost = 20;
  const Clock::time_point begun = Clock::now();
  if (std::exchange(has_progress_, false)) save();
  due_ = Clock::now() + std::max(shortest_pause, pause_per_cost * (Clock::now() - begun));
}

std::jthread Checkpoints::start(std::mutex& mutex, std::function<void()> save) {
  return std::jthread([this, &mutex, save = std::move(save)](const std::stop_token& stop) {
    std::condition_variable_any wake;
    std::unique_lock lock(mutex);
    try {
      while (!wake.wait_until(lock, stop, due_, [&] { return stop.stop_requested(); })) save_if_due(save);
    } catch (const std::exception&) {
      return;  // the run's last save meets the same fault, and reports it
    }
  });
}

}  // namespace memcontract::extract
