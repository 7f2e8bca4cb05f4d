// An engine's adapter learns a block's type only after the allocation is recorded. This stage holds events
// back, so that later stages see each allocation with its type. It waits only in traces that name types.
#pragma once

#include <utility>
#include <vector>

#include "checker/support/flat_map.hpp"
#include "checker/trace/events.hpp"

namespace memcontract::trace {

class LabelWindow final : public EventSink {
 public:
  explicit LabelWindow(EventSink& next) : next_(next) {}

  void take(const Event& event, const TraceInfo& trace) override;
  void flush(const TraceInfo& trace);

 private:
  using Key = std::pair<std::uint8_t, Address>;

  EventSink& next_;
  std::vector<Event> held_;  ///< a ring
  std::uint64_t taken_ = 0;
  std::uint64_t passed_ = 0;
  support::FlatMap<Key, std::uint64_t> untyped_;  ///< live blocks, and the number of their allocation
};

}  // namespace memcontract::trace
