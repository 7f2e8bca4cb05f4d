// What a trace says, whatever its format. Readers fill a TraceInfo and hand events to a sink as they come.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "contract/heap_model.hpp"

namespace memcontract::trace {

using Address = std::uint64_t;

inline constexpr std::size_t most_heaps = 8;
/// A block above this is damage, and a failed request above it is cut to it.
inline constexpr Bytes largest_block = Bytes{1} << 40;

struct Event {
  enum class Kind : std::uint8_t {
    allocate,
    free,
    resize,  ///< `old_address` became `address`; the block keeps its type
    failed,
    begin,  ///< of a scenario
    end,    ///< of the innermost scenario
    pools_flushed,
    start,  ///< of a run: every heap is empty again
    heap,   ///< a heap's `address` and `size` in this run, either 0 if unknown; see TraceInfo::heaps
    label   ///< the block at `address` is a `type`. TraceReader applies these and passes none on
  };

  Kind kind = Kind::allocate;
  std::uint8_t heap = 0;        ///< below most_heaps
  std::uint16_t type = 0;       ///< a key of TraceInfo::types; 0 is none
  std::uint32_t scenario = 0;   ///< of `begin`: an index into TraceInfo::scenarios
  std::uint64_t alignment = 0;  ///< 0 is the allocator's usual
  Address address = 0;
  Address old_address = 0;
  Bytes size = 0;
  Address site = 0;         ///< a return address; 0 is none
  std::uint64_t ticks = 0;  ///< since the trace's first record; never falls
};

struct TraceHeap {
  std::string name;
  std::string model;  ///< for find_heap_model(); may be empty or unknown
  Address base = 0;
  Bytes size = 0;
  bool rounded = false;  ///< sizes are whole blocks, so no model may be applied on top

  bool operator==(const TraceHeap&) const = default;
};

/// A shared library.
struct TraceModule {
  std::string name;
  std::string build_id;  ///< in hex
  Address end = 0;
};

/// Grows while a trace is read, and is whole after TraceReader::finish().
struct TraceInfo {
  enum class Format { none, frames, mtrace };

  Format format = Format::none;
  std::string build_id;  ///< in hex
  Address load_bias = 0;
  int pointer_size = 0;
  std::uint64_t ticks_per_second = 0;  ///< 0 if the trace has no times
  std::array<TraceHeap, most_heaps> heaps;
  std::map<std::uint16_t, std::string> types;
  std::vector<std::string> scenarios;
  std::map<Address, TraceModule> modules;     ///< by load bias
  std::map<Address, std::string> site_names;  ///< functions that the trace itself names

  std::int64_t runs = 0;
  bool ended = false;        ///< the latest run's end has come
  std::int64_t lost = 0;     ///< records, from gaps in their numbering
  std::int64_t dropped = 0;  ///< of those, by the device
  std::int64_t damaged_frames = 0;
  std::int64_t skipped = 0;  ///< frames and notes of kinds that a later recorder writes
  /// Why the stream is not whole. A sink must still refuse one with no events, or whose events contradict
  /// each other, as HeapAnalysis does.
  std::vector<std::string> problems;

  /// Keeps each text once, and only the first few.
  void add_problem(const std::string& text);
  [[nodiscard]] std::string type_name(std::uint16_t type) const;
  [[nodiscard]] std::int64_t nanoseconds(std::uint64_t ticks) const;
};

class EventSink {
 public:
  virtual ~EventSink() = default;
  virtual void take(const Event& event, const TraceInfo& trace) = 0;
};

/// For a reader that only wants the trace's TraceInfo, or how its run ended.
class IgnoredEvents final : public EventSink {
 public:
  void take(const Event& /*event*/, const TraceInfo& /*trace*/) override {}
};

}  // namespace memcontract::trace
