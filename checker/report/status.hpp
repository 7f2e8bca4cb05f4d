// What goes to standard error while work goes on, so that a result can be piped.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace memcontract::report {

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

/// Shows how many functions or APIs have been compared, where they are many.
std::function<void(std::string_view, std::size_t, std::size_t)> comparison_progress();

}  // namespace memcontract::report
