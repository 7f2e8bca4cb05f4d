#include "checker/trace/relay.hpp"

namespace memcontract::trace {

void Relay::take(const Event& event, const TraceInfo& trace) {
  // With smaller batches, Linux keeps both threads on one core.
  constexpr std::size_t batch = 131072;
  if (event.kind > Event::Kind::failed) {
    catch_up(trace);
    return next_.take(event, trace);
  }
  filling_.push_back(event);
  if (filling_.size() < batch) return;
  if (working_.valid()) working_.get();
  handed_over_.clear();
  handed_over_.swap(filling_);
  working_ = std::async(std::launch::async, [&sink = next_, &events = handed_over_] {
    const TraceInfo nothing;
    for (const Event& each : events) sink.take(each, nothing);
  });
}

void Relay::catch_up(const TraceInfo& trace) {
  if (working_.valid()) working_.get();
  for (const Event& event : filling_) next_.take(event, trace);
  filling_.clear();
}

}  // namespace memcontract::trace
