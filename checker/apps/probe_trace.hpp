// Reads a price off the trace of a marked script. Marks themselves never count.
#pragma once

#include <variant>

#include "checker/heap/analysis.hpp"
#include "checker/model/prices.hpp"

namespace memcontract::apps {

/// Keeps the events of one short run.
class ProbeTrace final : public trace::EventSink {
 public:
  void take(const trace::Event& event, const trace::TraceInfo& trace) override;

  [[nodiscard]] bool ran_out_of_memory() const { return has_failed_request_; }
  [[nodiscard]] const std::vector<trace::Event>& events() const { return events_; }
  /// Past this many events, the run is too long to be a probe's.
  static constexpr std::size_t most_events = 2'000'000;

 private:
  std::vector<trace::Event> events_;
  bool has_failed_request_ = false;
};

/// How blocks are priced and named.
struct Pricing {
  const trace::TraceInfo& trace;
  const contract::HeapModel& model;
  heap::SiteNamer namer;
};

/// The three charges of a probe, or why the trace does not show them.
std::variant<model::Price, std::string> read_price(const ProbeTrace& marked, const Pricing& pricing);

/// What the engine's start keeps: the blocks that two different scripts' runs make before they part, and that
/// are still there at the first mark. Its peak is that of the empty script.
model::Price read_start(const ProbeTrace& empty, const Pricing& of_empty, const ProbeTrace& marked,
                        const Pricing& of_marked);

}  // namespace memcontract::apps
