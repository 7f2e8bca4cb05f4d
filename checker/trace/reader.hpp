// The way into any trace: feed it bytes as they come, in pieces of any size, and then call finish(). It takes
// the recorder's frames, binary or text, among log text, and glibc's mtrace logs. Its memory is bounded.
//
//   HeapAnalysis analysis;
//   TraceReader reader("app.trace", analysis);
//   read_trace_file("app.trace", reader);
//   HeapReport report = analysis.report(reader.finish());
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "checker/trace/events.hpp"

namespace memcontract::trace {

struct ReaderOptions {
  /// Gets what is not a frame, a line at a time.
  std::function<void(std::string_view)> log;
  /// Gets each good frame, and one for each fail(), for append_frame(). With it, an mtrace log is just text.
  std::function<void(std::string_view)> frame;
  /// Give allocations the types that later labels say. Events may then reach the sink up to 16,384 events
  /// late.
  bool apply_labels = true;
};

class TraceReader {
 public:
  /// `name` is what errors call the trace.
  TraceReader(std::string name, EventSink& sink, ReaderOptions options = {});
  TraceReader(const TraceReader&) = delete;
  TraceReader& operator=(const TraceReader&) = delete;
  ~TraceReader();

  /// Damage is a problem of the trace and no error. Throws InputError only for a newer major version, or for
  /// a bad line in an mtrace log.
  void feed(std::string_view bytes);
  /// Says that no byte has come for a while, which is when a halted device's last message reaches the log.
  void went_quiet();
  /// Adds a cause that only the host saw, such as a crash, for which the trace is not complete.
  void fail(const std::string& why);
  /// Call it once. Its `format` is `none`, with a problem, if no trace came at all.
  const TraceInfo& finish();

  [[nodiscard]] const TraceInfo& info() const;

 private:
  struct Stages;
  std::unique_ptr<Stages> stages_;
};

/// Feeds a whole file, or standard input for `-`. Throws InputError if it cannot be read.
void read_trace_file(const std::filesystem::path& file, TraceReader& reader);

}  // namespace memcontract::trace
