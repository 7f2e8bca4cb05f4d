#include "checker/trace/printed_figure.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <string>

#include "contract/contract.hpp"
#include "contract/source.hpp"

namespace memcontract::trace {
namespace {

bool is_digit(char c) {
  return std::isdigit(static_cast<unsigned char>(c)) != 0;
}

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

/// Without colour codes, and with one space for each run of blanks.
std::string plain_text(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("\x1b[")) {
      at = std::min(text.find_first_not_of("0123456789;", at + 2), text.size());
    } else if (text[at] != ' ' && text[at] != '\t') {
      plain += text[at];
    } else if (!plain.ends_with(' ')) {
      plain += ' ';
    }
  }
  return plain;
}

std::string_view without_outer_blanks(std::string_view text) {
  if (text.starts_with(' ')) text.remove_prefix(1);
  if (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

/// Takes a whole number off the front of the text. A fraction is none.
std::optional<Bytes> take_figure(std::string_view& text) {
  constexpr Bytes largest = Bytes{1} << 34;
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  if (is_hex) text.remove_prefix(2);
  Bytes figure = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), figure, is_hex ? 16 : 10);
  if (error != std::errc() || figure < 0) return std::nullopt;
  text.remove_prefix(end - text.begin());
  const auto starts_with_thousands = [&] {
    return text.size() >= 4 && text[0] == ',' && std::ranges::all_of(text.substr(1, 3), is_digit) &&
           (text.size() == 4 || !is_digit(text[4]));
  };
  for (; !is_hex && figure <= largest && starts_with_thousands(); text.remove_prefix(4))
    figure = figure * 1000 + std::stoi(std::string(text.substr(1, 3)));
  const bool is_fraction = text.size() > 1 && text[0] == '.' && is_digit(text[1]);
  return is_fraction || figure > largest ? std::nullopt : std::optional(figure);
}

/// What a unit at the front of the text multiplies by. It is taken off, unless the pattern goes on with it.
Bytes take_unit(std::string_view& text, std::string_view expected) {
  const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_word_character));
  const std::string unit = contract::lower_case(word);
  const bool is_kilo = unit == "k" || unit == "kb" || unit == "kib";
  if (!is_kilo && unit != "m" && unit != "mb" && unit != "mib") return 1;
  if (expected.empty() || !text.starts_with(expected)) text.remove_prefix(word.size());
  return is_kilo ? 1 << 10 : 1 << 20;
}

}  // namespace

std::optional<Bytes> least_printed_figure(std::string_view printed, std::string_view pattern) {
  const std::string text = plain_text(printed);
  const std::string words = plain_text(pattern);
  const std::size_t mark = words.find(contract::printed_bytes);
  const std::string_view before = without_outer_blanks(std::string_view(words).substr(0, mark));
  const std::string_view after =
      without_outer_blanks(std::string_view(words).substr(mark + contract::printed_bytes.size()));
  std::optional<Bytes> least;
  for (std::size_t at = 0; (at = text.find(before, at)) < text.size(); ++at) {
    const bool continues_word = at > 0 && is_word_character(text[at - 1]) && is_word_character(text[at]);
    const bool continues_number =
        before.empty() && at > 1 && is_digit(text[at - 2]) && (text[at - 1] == ',' || text[at - 1] == '.');
    if (continues_word || continues_number) continue;
    std::string_view rest = std::string_view(text).substr(at + before.size());
    if (!before.empty() && rest.starts_with(' ')) rest.remove_prefix(1);
    const std::optional<Bytes> figure = take_figure(rest);
    if (rest.starts_with(' ')) rest.remove_prefix(1);
    const Bytes bytes = figure.value_or(0) * take_unit(rest, after);
    if (rest.starts_with(' ')) rest.remove_prefix(1);
    if (figure && rest.starts_with(after)) least = std::min(least.value_or(bytes), bytes);
  }
  return least;
}

}  // namespace memcontract::trace
