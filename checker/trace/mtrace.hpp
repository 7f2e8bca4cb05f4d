// The log that glibc writes between mtrace() and muntrace().
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "checker/trace/events.hpp"

namespace memcontract::trace {

class MtraceDecoder {
 public:
  MtraceDecoder(TraceInfo& trace, EventSink& sink) : trace_(trace), sink_(sink) {}

  /// Whether the log starts at this line. Ask it of each line until it does, and then feed that line.
  bool opens_with(std::string_view line);
  /// Throws InputError, with a text that starts with the line's number, for a line that is no event.
  void feed(std::string_view bytes);
  void finish();

 private:
  bool take_line(std::string_view line);
  [[nodiscard]] std::string_view content_of(std::string_view line) const;
  std::optional<Address> site_of(std::string_view caller);

  TraceInfo& trace_;
  EventSink& sink_;
  std::string line_;
  std::int64_t line_number_ = 1;
  bool stamped_ = false;            ///< a terminal program put the time before each line
  std::optional<Address> resized_;  ///< a `<` line waits for its `>`
  std::unordered_map<std::string, Address> biases_;
};

}  // namespace memcontract::trace
