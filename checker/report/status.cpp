#include "checker/report/status.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <memory>

#include "checker/report/words.hpp"

namespace memcontract::report {

void tell(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
}

ProgressLine::ProgressLine(std::string label)
    : label_(printable(std::move(label))), on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressLine::~ProgressLine() {
  if (on_terminal_) tell("\r\x1b[K");
}

void ProgressLine::show(std::string_view stage, std::size_t done, std::size_t total) {
  if (on_terminal_) tell(fmt::format("\r\x1b[K{}[{}/{}] {}", label_, done, total, stage));
}

std::function<void(std::string_view, std::size_t, std::size_t)> comparison_progress() {
  constexpr std::size_t fewest_shown = 20;
  return [line = std::shared_ptr<ProgressLine>()](std::string_view stage, std::size_t done,
                                                  std::size_t total) mutable {
    if (total < fewest_shown) return;
    if (!line) line = std::make_shared<ProgressLine>("");
    line->show(stage, done, total);
    if (done == total) line.reset();
  };
}

}  // namespace memcontract::report
