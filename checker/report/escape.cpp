#include "checker/report/escape.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "checker/report/words.hpp"
#include "contract/source.hpp"

namespace memcontract::report {
namespace {

/// Clean, on one line, and short enough that no row can crowd out the others.
std::string one_line(std::string_view text) {
  constexpr std::size_t most = 600;
  std::string line = clean_text(text);
  std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\t'; }, ' ');
  if (line.size() <= most) return line;
  std::size_t end = most;
  while ((static_cast<unsigned char>(line[end]) & 0xC0U) == 0x80U) --end;
  return line.substr(0, end) + "...";
}

std::string fence_for(std::string_view text, std::size_t shortest) {
  std::size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    shortest = std::max(shortest, run + 1);
  }
  std::string fence(shortest, '`');
  return fence;
}

}  // namespace

std::string clean_text(std::string_view text) {
  std::string clean = printable(std::string(text));
  if (!contract::is_utf8(clean))
    std::ranges::replace_if(clean, [](unsigned char c) { return c > 0x7F; }, '?');
  for (const std::string_view no_character : {"\uFFFE", "\uFFFF"}) {
    for (std::size_t at = 0; (at = clean.find(no_character, at)) != std::string::npos;)
      clean.replace(at, no_character.size(), "???");
  }
  return clean;
}

std::string xml_text(std::string_view text) {
  std::string escaped;
  for (const char c : clean_text(text)) {
    const bool special = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    escaped += special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return escaped;
}

std::string markdown_text(std::string_view text) {
  const std::string line = one_line(text);
  const auto is_word = [&](std::size_t i) {
    return i < line.size() && std::isalnum(static_cast<unsigned char>(line[i])) != 0;
  };
  std::string escaped;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    const bool special = std::string_view("\\`*[]<>|&~$#").find(c) != std::string_view::npos ||
                         (c == '_' && !(is_word(i - 1) && is_word(i + 1))) ||
                         (c == ':' && line[i + 1] == '/') || (c == '.' && escaped.ends_with("www")) ||
                         (i == 0 && (c == '-' || c == '+'));
    if (special) escaped += '\\';
    escaped += c;
    // GitHub finds mentions and references after it has read the escapes. A zero-width space hides them.
    if ((c == '@' || c == '#') && is_word(i + 1)) escaped += "&#8203;";
  }
  return escaped;
}

std::string markdown_code(std::string_view text, Setting setting) {
  std::string code;
  for (const char c : one_line(text))
    code += c == '|' && setting == Setting::table ? "\\|" : std::string(1, c);
  if (code.empty()) return code;
  const std::string fence = fence_for(code, 1);
  return fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", code);
}

std::string markdown_block(std::string_view text, std::string_view language) {
  return fmt::format("{0}{1}\n{2}{0}\n", fence_for(text, 3), language, clean_text(text));
}

}  // namespace memcontract::report
