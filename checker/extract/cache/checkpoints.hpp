// Saves a long run's work as it goes, so that little is lost however the run ends. No signal handler could do
// that for SIGKILL.
#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <thread>

namespace memcontract::extract {

class Checkpoints {
 public:
  /// Until the thread is destroyed, it calls `save` under the mutex whenever there is progress and a pause
  /// has passed: a second, or longer if saving would take more than a twentieth of the time.
  std::jthread start(std::mutex& mutex, std::function<void()> save);
  /// The caller holds the mutex.
  void note_progress() { has_progress_ = true; }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr Clock::duration shortest_pause = std::chrono::seconds(1);

  void save_if_due(const std::function<void()>& save);

  bool has_progress_ = false;
  Clock::time_point due_ = Clock::now() + shortest_pause;
};

}  // namespace memcontract::extract
