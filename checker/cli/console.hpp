// Where the program's text goes: a result to standard output or the `-o` file, and progress and notes to
// standard error, so that a result can be piped.
#pragma once

#include <string_view>

#include "checker/check/result.hpp"
#include "checker/cli/commands.hpp"
#include "checker/model/snapshot.hpp"

namespace memcontract::cli {

/// Writes a command's result to the `-o` file, or else to standard output. Throws InputError if that fails.
void emit(const OutputFlags& output, std::string_view result);

/// Writes text that is no result to standard error.
void tell(std::string_view text);

/// A line on standard error that is rewritten in place, and erased in the end. It shows only on a terminal.
class ProgressLine {
 public:
  explicit ProgressLine(std::string label);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void show(std::string_view stage, std::size_t done, std::size_t total);

 private:
  std::string label_;
  bool on_terminal_;
};

/// Tells of what a snapshot could not measure, and gives the exit code that follows from it.
Exit tell_problems(const model::Snapshot& snapshot);
void tell_problems(const check::CheckResult& result);

}  // namespace memcontract::cli
