// A heap report as a Perfetto trace. The field numbers are those of Perfetto's perfetto_trace.proto.
#include <fmt/format.h>

#include <protozero/pbf_writer.hpp>

#include "checker/heap/shares.hpp"
#include "checker/report/heap.hpp"

namespace memcontract::report {
namespace {

class PerfettoTrace {
 public:
  enum EventType { slice_begin = 1, slice_end = 2, instant = 3, counter = 4 };

  enum class Track { events, bytes };

  explicit PerfettoTrace(const heap::HeapReport& report) : timed_(report.timed) {}

  std::uint64_t add_track(const std::string& name, Track kind) {
    constexpr int track_descriptor = 60, uuid = 1, track_name = 2, counter_descriptor = 8, unit = 3,
                  bytes = 3;
    protozero::pbf_writer trace(bytes_);
    protozero::pbf_writer packet(trace, packet_field);
    protozero::pbf_writer track(packet, track_descriptor);
    track.add_uint64(uuid, ++tracks_);
    track.add_string(track_name, name);
    if (kind == Track::bytes) protozero::pbf_writer(track, counter_descriptor).add_enum(unit, bytes);
    return tracks_;
  }

  void add_event(std::uint64_t track, heap::Moment at, EventType type, const std::string& name,
                 Bytes value = 0) {
    constexpr int timestamp = 8, sequence_id = 10, track_event = 11;
    constexpr int event_type = 9, track_uuid = 11, event_name = 23, counter_value = 30;
    protozero::pbf_writer trace(bytes_);
    protozero::pbf_writer packet(trace, packet_field);
    // Without a clock, an event takes a microsecond.
    packet.add_uint64(timestamp, timed_ ? at.time_ns : at.event * 1000);
    packet.add_uint32(sequence_id, 1);
    protozero::pbf_writer event(packet, track_event);
    event.add_enum(event_type, type);
    event.add_uint64(track_uuid, track);
    if (type == counter) event.add_int64(counter_value, value);
    if (type == slice_begin || type == instant) event.add_string(event_name, name);
  }

  void add_counters(const std::string& prefix, const std::vector<model::TimelinePoint>& timeline) {
    const std::uint64_t live = add_track(prefix + "live bytes", Track::bytes);
    const std::uint64_t high_water = add_track(prefix + "high water", Track::bytes);
    Bytes shown = -1;
    for (const model::TimelinePoint& point : timeline) {
      const heap::Moment at{point.event, point.time_ns};
      add_event(live, at, counter, {}, point.peak);
      if (&point == &timeline.back() && point.live != point.peak)
        add_event(live, at, counter, {}, point.live);
      if (point.high_water != shown) add_event(high_water, at, counter, {}, shown = point.high_water);
    }
  }

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  static constexpr int packet_field = 1;

  bool timed_;
  std::string bytes_;
  std::uint64_t tracks_ = 0;
};

}  // namespace

std::string heap_perfetto(const heap::HeapReport& report) {
  PerfettoTrace trace(report);
  trace.add_counters("", report.summary.timeline);
  for (const heap::HeapFigures& heap : report.heaps) {
    if (!heap.timeline.empty()) trace.add_counters(heap.name + ": ", heap.timeline);
  }
  if (!report.marks.empty()) {
    const std::uint64_t track = trace.add_track("scenarios", PerfettoTrace::Track::events);
    for (const heap::ScenarioMark& mark : report.marks) {
      trace.add_event(track, mark.at, mark.begins ? PerfettoTrace::slice_begin : PerfettoTrace::slice_end,
                      mark.name);
    }
  }
  const std::uint64_t notes = trace.add_track("notes", PerfettoTrace::Track::events);
  const auto note = [&](heap::Moment at, const std::string& text) {
    trace.add_event(notes, at, PerfettoTrace::instant, text);
  };
  for (const std::string& problem : report.summary.problems) note({}, "not complete: " + problem);
  note(report.peak_at, fmt::format("live peak: {} bytes", report.summary.live_peak));
  for (const heap::FailedRequest& failure : report.failures) {
    const std::string site = heap::site_text(failure.request);
    note(failure.at,
         fmt::format("failed request: {} bytes{}", failure.request.size, site.empty() ? "" : " at " + site));
  }
  return trace.bytes();
}

}  // namespace memcontract::report
