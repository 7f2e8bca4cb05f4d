// Lets a sink work on one batch of events, on another core, while the next is decoded.
#pragma once

#include <future>
#include <vector>

#include "checker/trace/events.hpp"

namespace memcontract::trace {

/// The sink may get an empty TraceInfo with an allocation, free, resize or failure, as the reader goes on
/// changing the real one. Any other event waits until the sink has caught up.
class Relay final : public EventSink {
 public:
  explicit Relay(EventSink& next) : next_(next) {}

  void take(const Event& event, const TraceInfo& trace) override;
  /// Returns once the sink has had every event, and throws what it threw.
  void catch_up(const TraceInfo& trace);

 private:
  EventSink& next_;
  std::vector<Event> filling_;
  std::vector<Event> handed_over_;
  std::future<void> working_;  ///< last, so that it ends before its batch goes
};

}  // namespace memcontract::trace
