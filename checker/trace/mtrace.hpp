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
  static constexpr std::string_view first_line = "= Start";

  MtraceDecoder(TraceInfo& trace, EventSink& sink) : trace_(trace), sink_(sink) {}

  /// Throws InputError, with a text that starts with the line's number, for a line that is no event.
  void feed(std::string_view bytes);
  void finish();

 private:
  bool take_line(std::string_view line);
  std::optional<Address> site_of(std::string_view caller);

  TraceInfo& trace_;
  EventSink& sink_;
  std::string line_;
  std::int64_t line_number_ = 1;
  std::optional<Address> resized_;  ///< a `<` line waits for its `>`
  std::unordered_map<std::string, Address> biases_;
};

}  // namespace memcontract::trace
