// Finds the heap sizes at which a program runs, by running it. A larger heap can fail where a smaller one
// passed, so a size is safe only if a window of sizes above it is clean. The window is a sample and no proof,
// and which sizes it holds never depends on the machine.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "checker/support/units.hpp"

namespace memcontract::apps {

/// Whether the program runs to its end on a heap of this size. Called from several threads at once.
using RunsAt = std::function<bool(Bytes)>;

/// The sizes that stand for all from `first` upward, largest first: many in the first 1%, and fewer up to
/// 10%.
std::vector<Bytes> window_from(Bytes first);

/// One program's runs. No size is tried twice.
class HeapSearch {
 public:
  /// The program is known to run at `roomy`, and nothing above that is tried.
  HeapSearch(RunsAt runs_at, Bytes roomy) : runs_at_(std::move(runs_at)), roomy_(roomy) {}

  /// A size at which it runs, just above one at which it does not. Unset if it runs on no heap at all.
  std::optional<Bytes> bisect();
  /// The largest size of the window that fails; unset if it is clean. It runs on all cores.
  std::optional<Bytes> failure_in_window(Bytes first);
  /// The least size from `first` upward whose window is clean.
  Bytes safe_from(Bytes first);

  bool runs_at(Bytes size);

 private:
  RunsAt runs_at_;
  Bytes roomy_;
  std::mutex lock_;
  std::map<Bytes, bool> known_;
};

/// Heap sizes are multiples of this.
inline constexpr Bytes heap_step = 8;

}  // namespace memcontract::apps
