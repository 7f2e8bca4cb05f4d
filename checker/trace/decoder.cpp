#include "checker/trace/decoder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <protozero/varint.hpp>
#include <span>
#include <utility>

#include "checker/support/error.hpp"
#include "runtime-stub/include/memcontract/wire.h"

namespace memcontract::trace {
namespace {

constexpr std::size_t most_scenarios = 4096;
constexpr std::size_t most_modules = 4096;

/// A frame with a good CRC that no recorder writes.
using Malformed = protozero::exception;

}  // namespace

/// The one place that checks a frame's bounds.
class FrameDecoder::Fields {
 public:
  explicit Fields(std::string_view bytes) : at_(bytes.data()), end_(at_ + bytes.size()) {}

  [[nodiscard]] bool empty() const { return at_ == end_; }
  unsigned byte() {
    if (empty()) throw Malformed();
    return static_cast<unsigned char>(*at_++);
  }
  std::uint32_t fixed(int bytes) {
    std::uint32_t value = 0;
    for (int i = 0; i < bytes; ++i) value |= byte() << (8 * i);
    return value;
  }
  template <class T = std::uint64_t>
  T number(std::uint64_t most = std::numeric_limits<T>::max()) {
    const std::uint64_t value = protozero::decode_varint(&at_, end_);
    if (value > most) throw Malformed();
    return static_cast<T>(value);
  }
  template <class Word>
  Word change(Word& last) {
    return last += static_cast<Word>(protozero::decode_zigzag64(number<Word>()));
  }
  std::string_view text() {
    const std::ptrdiff_t length = byte();
    if (length > end_ - at_) throw Malformed();
    return {std::exchange(at_, at_ + length), static_cast<std::size_t>(length)};
  }

 private:
  const char* at_;
  const char* end_;
};

void FrameDecoder::frame(std::string_view bytes) {
  Fields fields(bytes);
  const unsigned first = fields.byte();
  const auto boot = static_cast<std::uint16_t>(fields.fixed(2));
  const std::uint32_t index = fields.fixed(4);
  if (first >> 4 != MEMCONTRACT_WIRE_MAJOR) {
    throw InputError(fmt::format("trace format version {}, but this memcontract reads version {}", first >> 4,
                                 int{MEMCONTRACT_WIRE_MAJOR}));
  }
  trace_.format = TraceInfo::Format::frames;
  const unsigned kind = first & 15;
  if (kind > MEMCONTRACT_FRAME_FAILURE) {
    ++trace_.skipped;
    return;
  }
  if (kind == MEMCONTRACT_FRAME_FAILURE) {
    trace_.add_problem(std::string(bytes.substr(MEMCONTRACT_WIRE_HEADER)));
    return;
  }
  follow(kind, boot, index);
  try {
    if (kind == MEMCONTRACT_FRAME_RECORDS32) {
      records<std::uint32_t>(fields);
    } else if (kind == MEMCONTRACT_FRAME_RECORDS64) {
      records<std::uint64_t>(fields);
    } else if (kind == MEMCONTRACT_FRAME_HEAP) {
      heap(fields);
    } else {
      hello(fields, kind);
    }
  } catch (const Malformed&) {
    trace_.add_problem("a frame has a good checksum but makes no sense");
  }
  if (kind == MEMCONTRACT_FRAME_END) end_run();
}

void FrameDecoder::follow(unsigned kind, std::uint16_t boot, std::uint32_t index) {
  const bool start = kind == MEMCONTRACT_FRAME_START && index == 0;
  if (run_) {
    const auto ahead = static_cast<std::int32_t>(index - run_->next_index);
    if (!start && boot == run_->boot && ahead >= 0) {
      trace_.lost += ahead;
      run_->next_index = index;
      return;
    }
    abandon_run();
  }
  if (!start) trace_.add_problem("its start is missing: recording began after the device did");
  run_ = Run{.boot = boot, .next_index = index};
  ++trace_.runs;
  trace_.ended = false;
  sink_.take({.kind = Event::Kind::start, .ticks = ticks_}, trace_);
}

void FrameDecoder::end_run() {
  trace_.ended = true;
  if (run_->described.count() < run_->heap_count) trace_.add_problem("the description of a heap was lost");
  if (run_->unchecked.any()) trace_.add_problem("the adapter's check of its hooks was never called");
  run_.reset();
}

void FrameDecoder::abandon_run() {
  trace_.add_problem("the device was reset, or the program replaced, before the end of its run");
  run_.reset();
}

void FrameDecoder::hello(Fields& fields, unsigned kind) {
  fields.byte();  // a later minor version only adds what can be skipped
  trace_.pointer_size = static_cast<int>(fields.byte());
  run_->heap_count = fields.byte();
  const std::int64_t dropped = fields.number<std::uint32_t>();
  trace_.dropped += std::max<std::int64_t>(0, dropped - run_->dropped);
  run_->dropped = std::max(run_->dropped, dropped);
  trace_.ticks_per_second = fields.number();
  trace_.load_bias = fields.number();
  const std::string_view id = fields.text();
  const std::string hex = fmt::format(
      "{:02x}", fmt::join(std::span(reinterpret_cast<const unsigned char*>(id.data()), id.size()), ""));
  const bool starts_later_run = kind == MEMCONTRACT_FRAME_START && trace_.runs > 1;
  if (starts_later_run && hex != trace_.build_id) trace_.add_problem("its runs are of different builds");
  trace_.build_id = hex;
}

void FrameDecoder::heap(Fields& fields) {
  const auto number = fields.number<std::uint8_t>(most_heaps - 1);
  TraceHeap heap;
  heap.rounded = (fields.byte() & 1) != 0;
  heap.base = fields.number();
  heap.size = static_cast<Bytes>(std::min<std::uint64_t>(fields.number(), largest_block));
  heap.model = fields.text();
  heap.name = fields.text();
  if (run_->described.test(number)) return;
  run_->described.set(number);
  trace_.heaps.at(number) = heap;
  sink_.take(
      {.kind = Event::Kind::heap, .heap = number, .address = heap.base, .size = heap.size, .ticks = ticks_},
      trace_);
}

template <class Word>
void FrameDecoder::records(Fields& fields) {
  Run& run = *run_;
  Word last_address = 0;
  Word last_site = 0;
  std::uint32_t last_time = 0;
  const auto address = [&] { return std::rotl(fields.change(last_address), MEMCONTRACT_WIRE_ROTATION); };
  for (; !fields.empty(); ++run.next_index) {
    const unsigned tag = fields.byte();
    Event event{.heap = static_cast<std::uint8_t>(tag >> MEMCONTRACT_TAG_HEAP_SHIFT)};
    if ((tag & MEMCONTRACT_TAG_SITE) != 0) event.site = fields.change(last_site);
    if ((tag & MEMCONTRACT_TAG_TYPE) != 0) event.type = fields.number<std::uint16_t>();
    if ((tag & MEMCONTRACT_TAG_TIME) != 0) {
      last_time += fields.number<std::uint32_t>();
      ticks_ += last_time - run.time.value_or(last_time);
      run.time = last_time;
    }
    event.ticks = ticks_;
    switch (tag & MEMCONTRACT_TAG_OPERATION) {
      case MEMCONTRACT_TAG_NOTE:
        note(fields, event);
        continue;
      case MEMCONTRACT_TAG_FREE:
        event.kind = Event::Kind::free;
        event.address = address();
        break;
      case MEMCONTRACT_TAG_RESIZE:
        event.kind = Event::Kind::resize;
        event.old_address = address();
        [[fallthrough]];
      default:
        event.address = address();
        event.size = fields.number<Bytes>(largest_block);
        event.alignment = std::exchange(run.alignment[event.heap], 0);
    }
    sink_.take(event, trace_);
  }
}

void FrameDecoder::note(Fields& fields, Event& event) {
  const unsigned kind = fields.byte();
  const std::uint64_t number = fields.number();
  const std::string_view text = fields.text();
  switch (kind) {
    case MEMCONTRACT_NOTE_FAILED:
      event.kind = Event::Kind::failed;
      event.size = static_cast<Bytes>(std::min<std::uint64_t>(number, largest_block));
      event.alignment = std::exchange(run_->alignment.at(event.heap), 0);
      break;
    case MEMCONTRACT_NOTE_BEGIN:
      event.kind = Event::Kind::begin;
      event.scenario = scenario_number(text);
      break;
    case MEMCONTRACT_NOTE_END:
      event.kind = Event::Kind::end;
      break;
    case MEMCONTRACT_NOTE_LABEL:
      event.kind = Event::Kind::label;
      event.address = number;
      break;
    case MEMCONTRACT_NOTE_POOLS_FLUSHED:
      event.kind = Event::Kind::pools_flushed;
      break;
    case MEMCONTRACT_NOTE_TYPE_NAME:
      trace_.types[event.type] = text;
      return;
    case MEMCONTRACT_NOTE_ALIGNMENT:
      run_->alignment.at(event.heap) = number;
      return;
    case MEMCONTRACT_NOTE_CHECK_DUE:
    case MEMCONTRACT_NOTE_CHECKED:
      run_->unchecked.set(event.heap, kind == MEMCONTRACT_NOTE_CHECK_DUE);
      return;
    case MEMCONTRACT_NOTE_FAULT:
      trace_.add_problem(number == MEMCONTRACT_FAULT_OUT_OF_RANGE
                             ? "the recorder was given a heap above 7, or a type above 65,535"
                             : fmt::format("the device says: {}", text));
      return;
    case MEMCONTRACT_NOTE_MODULE:
      run_->module.emplace(number, text);
      return;
    case MEMCONTRACT_NOTE_MODULE_END:
      if (run_->module && trace_.modules.size() < most_modules) {
        trace_.modules[run_->module->first] = {run_->module->second, std::string(text), number};
      }
      run_->module.reset();
      return;
    default:
      ++trace_.skipped;
      return;
  }
  sink_.take(event, trace_);
}

std::uint32_t FrameDecoder::scenario_number(std::string_view name) {
  std::string key(name);
  if (trace_.scenarios.size() >= most_scenarios && !scenario_numbers_.contains(key)) key = "(others)";
  const auto [entry, added] = scenario_numbers_.try_emplace(key, trace_.scenarios.size());
  if (added) trace_.scenarios.push_back(key);
  return entry->second;
}

void FrameDecoder::finish() {
  trace_.lost = std::max(trace_.lost, trace_.dropped);
  if (trace_.dropped > 0) {
    trace_.add_problem(fmt::format(
        "the device dropped {} events because its ring was full; drain it more often, or use blocking mode. "
        "That "
        "still drops in an interrupt, and where a task can preempt the writer: see MEMCONTRACT_HOLD_TASKS",
        trace_.dropped));
  }
  if (trace_.lost > trace_.dropped) {
    // The device's count comes with a hello or the end, so without an end it may be behind.
    trace_.add_problem(fmt::format("{} events were lost{}", trace_.lost - trace_.dropped,
                                   run_ ? "" : " on the way from the device"));
  }
  if (run_) trace_.add_problem("it has no end: it was cut short, or memcontract_stop() was never called");
}

}  // namespace memcontract::trace
