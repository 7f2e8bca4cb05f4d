// Turns the recorder's frames into events, and keeps account of what is missing between them.
#pragma once

#include <array>
#include <bitset>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "checker/trace/events.hpp"

namespace memcontract::trace {

class FrameDecoder {
 public:
  FrameDecoder(TraceInfo& trace, EventSink& sink) : trace_(trace), sink_(sink) {}

  /// Throws InputError for a major version that it cannot read.
  void frame(std::string_view bytes);
  void finish();

 private:
  class Fields;

  /// From one start frame, or from wherever the stream was joined.
  struct Run {
    std::uint16_t boot = 0;
    std::uint32_t next_index = 0;
    std::int64_t dropped = 0;
    std::optional<std::uint32_t> time;
    std::size_t heap_count = 0;
    std::bitset<most_heaps> described;
    std::bitset<most_heaps> unchecked;
    std::array<std::uint64_t, most_heaps> alignment{};
    std::optional<std::pair<Address, std::string>> module;  ///< waiting for its second note
  };

  void follow(unsigned kind, std::uint16_t boot, std::uint32_t index);
  void end_run();
  void abandon_run();
  void hello(Fields& fields, unsigned kind);
  void heap(Fields& fields);
  template <class Word>
  void records(Fields& fields);
  void note(Fields& fields, Event& event);
  std::uint32_t scenario_number(std::string_view name);

  TraceInfo& trace_;
  EventSink& sink_;
  std::optional<Run> run_;
  std::uint64_t ticks_ = 0;
  std::unordered_map<std::string, std::uint32_t> scenario_numbers_;
};

}  // namespace memcontract::trace
