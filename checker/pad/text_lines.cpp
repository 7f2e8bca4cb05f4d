#include "checker/pad/text_lines.hpp"

#include <algorithm>

namespace memcontract::pad {

std::size_t line_start(std::string_view text, std::size_t offset) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  const std::size_t start = text.substr(0, offset).rfind('\n') + 1;
  return start == 0 && text.starts_with(byte_order_mark) ? byte_order_mark.size() : start;
}

std::size_t line_end(std::string_view text, std::size_t offset) {
  return std::min(text.find_first_of("\r\n", offset), text.size());
}

std::string_view indent_at(std::string_view text, std::size_t offset) {
  const std::string_view line = text.substr(line_start(text, offset));
  return line.substr(0, line.find_first_not_of(" \t"));
}

std::string_view line_break_of(std::string_view text) {
  return text.substr(line_end(text, 0)).starts_with("\r\n") ? "\r\n" : "\n";
}

bool is_blank(std::string_view text) {
  return text.find_first_not_of(" \t") == std::string_view::npos;
}

void erase_line(std::string& text, std::size_t offset) {
  std::size_t start = line_start(text, offset);
  const std::size_t line_feed = text.find('\n', offset);
  if (line_feed == std::string::npos && start >= line_break_of(text).size())
    start -= line_break_of(text).size();
  text.erase(start, line_feed == std::string::npos ? line_feed : line_feed + 1 - start);
}

}  // namespace memcontract::pad
