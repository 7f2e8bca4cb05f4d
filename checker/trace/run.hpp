// Runs a program and reads the trace that it prints. Safe from several threads at once.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>

#include "checker/support/process.hpp"
#include "checker/trace/reader.hpp"

namespace memcontract::trace {

struct TracedRun {
  support::Command command;
  std::chrono::seconds timeout{0};  ///< 0 is none
  /// The program shares our standard input and error. Otherwise it has no input, and its errors are kept.
  bool attended = false;
  /// The library that records an unmodified program; see preload_library(). The trace then has a pipe of its
  /// own, and the program's standard output is `preload_output`.
  std::filesystem::path preload;
  int preload_output = 1;
  /// Called after each read, and ten times a second. False stops the program.
  std::function<bool()> keep_going;
};

struct RunEnd {
  enum class How { succeeded, failed, timed_out, stopped, not_started };

  How how = How::succeeded;
  std::string failure;  ///< unless it succeeded: "exited with code 1", "did not finish in 60 seconds"
  std::string errors;   ///< the last 4 KiB of its standard error
  std::string output;   ///< likewise of its standard output
  std::string command;  ///< as it was run
};

/// The last line that is not blank, cut short if it is very long.
std::string last_line_of(std::string_view text);

/// How it failed, with its last words: "exited with code 1 (out of memory)".
std::string failure_text(const RunEnd& end);

/// Feeds the program's standard output to the reader, and leaves finish() to the caller. Unless the program
/// succeeded or was stopped, the trace gets that as a problem. A program that is cut off is killed, with
/// every process below it.
RunEnd run_traced(const TracedRun& run, TraceReader& reader);

/// Where it is installed beside this program. Throws InputError if it is not there.
std::filesystem::path preload_library();

}  // namespace memcontract::trace
