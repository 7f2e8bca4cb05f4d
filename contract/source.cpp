#include "contract/source.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "checker/support/error.hpp"
#include "checker/support/watch.hpp"
#include "contract/names.hpp"

namespace memcontract::contract {
namespace {

constexpr std::size_t most_file_bytes = 1 << 20;
constexpr std::size_t most_shown_bytes = 160;

std::optional<std::string> to_utf8(std::string bytes, const char* encoding) {
  std::string text(2 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv_t converter = iconv_open("UTF-8", encoding);
  const bool converted = iconv(converter, &in, &in_left, &out, &out_left) == 0;
  iconv_close(converter);
  if (!converted) return std::nullopt;
  return text.substr(0, text.size() - out_left);
}

bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

// At most `size` bytes that are safe to print on one line, and to put in JSON.
std::string printable(std::string_view text, std::size_t size) {
  while (size > 0 && size < text.size() && continues_character(text[size])) --size;
  std::string shown(text.substr(0, size));
  const bool utf8 = is_utf8(shown);
  for (char& c : shown) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::iscntrl(byte) != 0) c = ' ';
    if (byte > 0x7F && !utf8) c = '?';
  }
  return size < text.size() ? shown + "..." : shown;
}

std::string point_at(const std::vector<std::string>& lines, Position position) {
  if (position.line < 1 || static_cast<std::size_t>(position.line) > lines.size()) return "";
  std::string_view line = lines[position.line - 1];
  std::size_t column = std::min<std::size_t>(std::max(position.column, 1) - 1, line.size());
  std::size_t start = column < most_shown_bytes ? 0 : column - most_shown_bytes / 2;
  while (start < column && continues_character(line[start])) ++start;
  line.remove_prefix(start);
  column -= start;
  column -= std::ranges::count_if(line.substr(0, column), continues_character);
  return fmt::format("{:5} | {}\n      | {}^", position.line, printable(line, most_shown_bytes),
                     std::string(column, ' '));
}

// Text pasted from a web page has no-break spaces, which YAML would take for part of a name.
std::string with_plain_spaces(std::string_view text) {
  std::string plain;
  for (const char c : text) {
    plain += c;
    if (plain.ends_with("\xC2\xA0")) plain.replace(plain.size() - 2, 2, " ");
  }
  return plain;
}

std::string read_contract_bytes(const std::filesystem::path& file) {
  std::string bytes(most_file_bytes + 1, '\0');
  std::ifstream stream(support::watched(file), std::ios::binary);
  stream.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  if (!stream.is_open() || stream.bad()) {
    const int cause = errno;
    throw InputError(fmt::format("{}: cannot read the contract: {}{}", file.string(), std::strerror(cause),
                                 cause == ENOENT ? " (`memcontract init -p BUILD` writes one)" : ""));
  }
  bytes.resize(stream.gcount());
  return bytes;
}

}  // namespace

void Source::fail(Position position, std::string_view message) const {
  const std::string shown = point_at(lines, position);
  throw InputError(fmt::format("{}:{}:{}: {}{}{}", file, position.line, position.column, message,
                               shown.empty() ? "" : "\n", shown));
}

Source read_source(const std::filesystem::path& file) {
  return decode_source(read_contract_bytes(file), file.string());
}

Source decode_source(std::string text, const std::string& name, const std::string& noun) {
  if (text.size() > most_file_bytes)
    throw InputError(fmt::format("{}: a {} is limited to 1 MiB", name, noun));
  text = decode_text(std::move(text));
  if (text.find('\0') != std::string::npos) {
    throw InputError(fmt::format("{}: the {} holds NUL bytes; save it as UTF-8 text", name, noun));
  }
  Source source{.file = name, .noun = noun};
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_of("\r\n", start), text.size());
    source.lines.push_back(with_plain_spaces(text.substr(start, end - start)));
    start = end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1);
  }
  return source;
}

std::string decode_text(std::string bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))
    bytes = to_utf8(bytes, "UTF-16").value_or(bytes);
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  return bytes;
}

bool is_utf8(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; }) ||
         to_utf8(std::string(text), "UTF-8");
}

std::string in_quotes(std::string_view text) {
  return "'" + printable(text, most_shown_bytes / 2) + "'";
}

std::string suggestion(std::string_view word, const std::vector<std::string>& candidates) {
  if (const auto closest = closest_name(word, candidates))
    return "; did you mean " + in_quotes(*closest) + "?";
  return fmt::format("; expected one of: {}", fmt::join(candidates, ", "));
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string excerpt(const Contract& contract, Position position) {
  return point_at(contract.lines, position);
}

}  // namespace memcontract::contract
