// Whatever happens to a trace, it is either called incomplete or gives the figures of the whole one.
#include <doctest/doctest.h>

#include <array>
#include <random>

#include "checker/heap/analysis.hpp"
#include "checker/heap/site_types.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "checker/trace/frames.hpp"
#include "checker/trace/reader.hpp"

namespace memcontract {
namespace {

struct Reading {
  model::HeapSummary summary;
  std::string log;
};

Reading read_in_pieces(std::string_view bytes, std::size_t piece = std::string_view::npos) {
  Reading reading;
  heap::HeapAnalysis analysis;
  trace::TraceReader reader("trace", analysis, {.log = [&](std::string_view text) { reading.log += text; }});
  for (; !bytes.empty(); bytes.remove_prefix(std::min(piece, bytes.size())))
    reader.feed(bytes.substr(0, piece));
  reading.summary = analysis.report(reader.finish()).summary;
  return reading;
}

struct GoldenTrace {
  explicit GoldenTrace(const char* name) : bytes(support::read_file(fs::path(MEMCONTRACT_GOLDEN) / name)) {
    const bool text = bytes.starts_with('@');
    // After the last frame comes the program's own line of figures.
    frames_end = text ? bytes.find('\n', bytes.rfind("@mct")) : bytes.rfind('\0') + 1;
    REQUIRE(whole.summary.complete);
  }

  /// Whether it was called complete.
  [[nodiscard]] bool judge(std::string_view changed) const {
    const model::HeapSummary summary = read_in_pieces(changed).summary;
    REQUIRE(summary.complete == summary.problems.empty());
    if (summary.complete) REQUIRE(summary == whole.summary);
    return summary.complete;
  }

  std::string bytes;
  Reading whole = read_in_pieces(bytes);
  std::size_t frames_end;
};

constexpr std::array golden_traces = {"trace-v1.bin", "trace-v1.log"};

TEST_CASE("a trace reads the same in pieces of any size") {
  for (const char* name : golden_traces) {
    const GoldenTrace trace(name);
    for (const std::size_t piece : {1, 2, 3, 7, 64, 255}) {
      const Reading reading = read_in_pieces(trace.bytes, piece);
      CHECK(reading.summary == trace.whole.summary);
      CHECK(reading.log == trace.whole.log);
    }
  }
}

TEST_CASE("a frame is passed on at its last byte") {
  for (const char* name : golden_traces) {
    const GoldenTrace trace(name);
    heap::HeapAnalysis analysis;
    trace::TraceReader reader("trace", analysis);
    const std::size_t last = trace.frames_end - (trace.bytes.starts_with('@') ? 0 : 1);
    reader.feed(trace.bytes.substr(0, last));
    CHECK_FALSE(reader.info().ended);
    reader.feed(trace.bytes.substr(last, 1));
    CHECK(reader.info().ended);
  }
}

TEST_CASE("a trace cut at any byte, joined at any byte, or reset at any byte is not complete") {
  for (const char* name : golden_traces) {
    const GoldenTrace trace(name);
    // Base64 needs no padding.
    const std::size_t needed = trace.bytes.find_last_not_of('=', trace.frames_end - 1) + 1;
    for (std::size_t at = 0; at < trace.bytes.size(); ++at) {
      CAPTURE(at);
      const bool complete = trace.judge(trace.bytes.substr(0, at));
      if (at < needed) REQUIRE_FALSE(complete);
      if (at >= trace.frames_end) REQUIRE(complete);
      REQUIRE(trace.judge(trace.bytes.substr(at)) == (at == 0));
      // A reset within the first few bytes leaves too little to be told from log text.
      if (at >= needed) continue;
      const std::string reset = trace.bytes.substr(0, at) + trace.bytes;
      const model::HeapSummary summary = read_in_pieces(reset).summary;
      REQUIRE(summary.live_peak == trace.whole.summary.live_peak);
      // The next boot's opening zero can close the end frame, or one that comes before any event.
      if (summary.complete && trace.bytes[at] == '\0' && summary.events == trace.whole.summary.events) {
        REQUIRE(summary == trace.whole.summary);
      } else if (at > 4 && at + 1 < needed) {
        REQUIRE_FALSE(summary.complete);
      }
    }
  }
}

TEST_CASE("no flipped bit gives a wrong figure that is called complete") {
  for (const char* name : golden_traces) {
    const GoldenTrace trace(name);
    std::size_t noticed = 0;
    for (std::size_t bit = 0; bit < 8 * trace.frames_end; ++bit) {
      CAPTURE(bit);
      std::string changed = trace.bytes;
      changed[bit / 8] = static_cast<char>(changed[bit / 8] ^ 1 << bit % 8);
      noticed += trace.judge(changed) ? 0 : 1;
    }
    // The rest are in log text and line ends.
    CHECK(noticed > 8 * trace.frames_end * 95 / 100);
  }
}

TEST_CASE("a log in UTF-16 is read in pieces of any size") {
  const GoldenTrace trace(golden_traces.back());
  REQUIRE(trace.bytes.starts_with('@'));
  std::string wide;
  for (const char byte : trace.bytes) wide += {byte, '\0'};
  for (const std::size_t piece : {1, 3, 1000}) {
    CHECK(read_in_pieces(wide, piece).summary == trace.whole.summary);
    CHECK(read_in_pieces("\xff\xfe" + wide, piece).summary == trace.whole.summary);
  }
}

TEST_CASE("the last words of a device that halts in a frame are shown when it goes quiet, and once") {
  std::string log;
  heap::HeapAnalysis analysis;
  trace::TraceReader reader("trace", analysis, {.log = [&](std::string_view text) { log += text; }});
  reader.feed(std::string_view("\0\x05\x13\x81\x02", 5));
  reader.feed("assertion failed\n");
  reader.went_quiet();
  CHECK(log == "assertion failed\n");
  CHECK(reader.finish().damaged_frames == 1);
  CHECK(log == "assertion failed\n");
}

TEST_CASE("a sound frame that holds a line of text never reaches the log, wherever a read ends") {
  std::string stream;
  trace::append_frame(stream, trace::failure_frame("this reads like a message\n"));
  for (std::size_t piece = 1; piece <= stream.size(); ++piece)
    CHECK(read_in_pieces(stream, piece).log.empty());
}

TEST_CASE("a block gets the type of its site only where every site that fits agrees") {
  const std::vector<model::Allocation> sites = {
      {.line = 1, .function = "open", .via = "xmalloc", .type = "window", .fixed = 16},
      {.line = 2, .function = "open", .via = "xmalloc", .type = "layer", .fixed = 16},
      {.line = 3, .function = "open", .via = "xmalloc", .type = "timer", .fixed = 24},
      {.line = 4, .function = "copy", .via = "xmalloc", .fixed = 32, .per_item = 1},
      {.line = 5, .function = "draw", .via = "xmalloc", .type = "glyph", .fixed = 40}};
  const auto type_of = [&](const model::BlockGroup& group) {
    return heap::typed_by_sites({.at_peak = {group}}, sites).at_peak.front().type;
  };
  CHECK(type_of({.function = "open", .line = 2, .size = 16}) == "layer");
  CHECK(type_of({.function = "open", .line = 9, .size = 24}) == "timer");
  CHECK(type_of({.function = "xmalloc", .size = 24}) == "timer");
  CHECK(type_of({.type = "own", .function = "open", .line = 2, .size = 16}) == "own");
  CHECK(type_of({.function = "open", .line = 9, .size = 16}).empty());
  CHECK(type_of({.function = "xmalloc", .size = 40}).empty());
}

TEST_CASE("frames of noise with good checksums are survived") {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::string stream;
    for (int count = 0; count < 20; ++count) {
      std::string frame(7 + random() % 60, '\0');
      for (char& byte : frame) byte = static_cast<char>(random() % 3 == 0 ? random() : random() % 12);
      frame[0] = static_cast<char>(0x10 + random() % 6);
      trace::append_frame(stream, frame);
    }
    const model::HeapSummary summary = read_in_pieces(stream).summary;
    CHECK_FALSE(summary.complete);
    Bytes listed = 0;
    for (const model::BlockGroup& group : summary.at_peak) listed += group.bytes;
    CHECK(listed == summary.live_peak);
  }
}

TEST_CASE("an mtrace log cut at any byte is not complete") {
  const std::string log =
      "= Start\n@ ./a b:(f+1c)[0x11d6] + 0x5000 0x20\n@ [0x7f00] < 0x5000\n@ [0x7f00] > 0x6000 0x400\n"
      "! 0x6000 0xffffffffffffffff\n- 0x4000\n+ 0x7000 0\n- 0x6000\n= End";
  const model::HeapSummary whole = read_in_pieces(log, 1).summary;
  CHECK(whole.complete);
  CHECK(whole.live_peak == 0x400);
  CHECK(whole.failed_requests == 1);
  for (std::size_t at = 0; at < log.size(); ++at)
    CHECK_FALSE(read_in_pieces(log.substr(0, at)).summary.complete);
  CHECK_THROWS_AS(read_in_pieces("= Start\n" + std::string(100000, 'x')), InputError);
}

}  // namespace
}  // namespace memcontract
