#include "checker/pad/source_edits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "checker/pad/text_lines.hpp"

namespace memcontract::pad {
namespace {

struct Insertion {
  std::size_t offset = 0;
  std::string text;
};

std::string include_line(const std::filesystem::path& file, const std::filesystem::path& header) {
  return fmt::format("#include \"{}\"", header.lexically_relative(file.parent_path()).native());
}

Insertion before_token(std::string_view text, std::size_t offset, std::string_view indent,
                       const std::string& macro) {
  const std::size_t start = line_start(text, offset);
  if (!is_blank(text.substr(start, offset - start))) return {offset, macro + ' '};
  return {start, fmt::format("{}{}{}", indent, macro, line_break_of(text))};
}

/// Whether the rest of a line is no more than a comment that ends there.
bool is_only_comment(std::string_view rest) {
  rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size()));
  if (rest.starts_with("//")) return !rest.ends_with('\\');
  const std::size_t close = rest.find("*/");
  return rest.empty() ||
         (rest.starts_with("/*") && close != std::string_view::npos && is_blank(rest.substr(close + 2)));
}

Insertion after_token(std::string_view text, std::size_t offset, std::string_view indent,
                      const std::string& macro) {
  const std::size_t end = line_end(text, offset);
  if (!is_only_comment(text.substr(offset, end - offset))) return {offset, ' ' + macro};
  const std::size_t line_feed = text.find('\n', end);
  if (line_feed == std::string_view::npos)
    return {end, fmt::format("{}{}{}", line_break_of(text), indent, macro)};
  return {line_feed + 1, fmt::format("{}{}{}", indent, macro, line_break_of(text))};
}

/// That of the first line among the fields that is no directive.
std::string_view indent_of_fields(std::string_view text, const extract::WrapPlaces& places) {
  std::size_t at = places.before_fields;
  do {
    at = std::min(text.find_first_not_of(" \t\r\n", line_end(text, at)), places.after_fields);
  } while (at < places.after_fields && text[at] == '#');
  return indent_at(text, at);
}

void erase_macro(std::string& text, std::size_t offset, std::size_t length, bool follows_token) {
  const std::size_t start = line_start(text, offset);
  const std::size_t past = offset + length;
  if (is_blank(text.substr(start, offset - start)) &&
      is_blank(text.substr(past, line_end(text, past) - past)))
    return erase_line(text, offset);
  const bool has_blank = text[follows_token ? offset - 1 : past] == ' ';
  text.erase(follows_token && has_blank ? offset - 1 : offset, length + (has_blank ? 1 : 0));
}

}  // namespace

std::string wrapped(std::string text, const std::vector<Wrap>& wraps) {
  std::vector<Wrap> in_order = wraps;
  std::ranges::sort(in_order, {}, [](const Wrap& wrap) { return wrap.declaration->places.declaration; });
  std::vector<Insertion> insertions;
  for (const auto& [declaration, key, header] : in_order) {
    const extract::WrapPlaces& places = declaration->places;
    const std::string_view outer = indent_at(text, places.declaration);
    const std::string_view inner = indent_of_fields(text, places);
    const char* form = declaration->is_packed ? "_PACKED" : "";
    insertions.insert(
        insertions.end(),
        {{places.include, include_line(declaration->file, header).append(line_break_of(text))},
         before_token(text, places.declaration, outer, fmt::format("MEMCONTRACT_EXTENSION({})", key)),
         after_token(text, places.before_fields, inner, fmt::format("MEMCONTRACT_BEGIN{}({})", form, key)),
         before_token(text, places.after_fields, inner, fmt::format("MEMCONTRACT_END{}({})", form, key)),
         after_token(text, places.end, outer,
                     fmt::format("MEMCONTRACT_ASSERT({}, {});", key, declaration->spelling))});
  }
  std::ranges::stable_sort(insertions, {}, &Insertion::offset);
  for (const Insertion& insertion : insertions | std::views::reverse)
    text.insert(insertion.offset, insertion.text);
  return text;
}

std::string unwrapped(std::string text, const std::filesystem::path& file, const std::string& key,
                      const std::filesystem::path& header) {
  const std::size_t include = text.find(include_line(file, header));
  if (include == std::string::npos) return text;
  const auto erase = [&](const std::string& first, std::string_view last, bool follows_token) {
    const std::size_t at = text.find(first, include);
    const std::size_t end = text.find(last, at);
    if (end != std::string::npos) erase_macro(text, at, end + last.size() - at, follows_token);
  };
  erase(fmt::format("MEMCONTRACT_ASSERT({}, ", key), ");", true);
  for (const char* form : {"", "_PACKED"}) {
    erase(fmt::format("MEMCONTRACT_END{}({})", form, key), ")", false);
    erase(fmt::format("MEMCONTRACT_BEGIN{}({})", form, key), ")", true);
  }
  erase(fmt::format("MEMCONTRACT_EXTENSION({})", key), ")", false);
  erase_line(text, include);
  return text;
}

}  // namespace memcontract::pad
