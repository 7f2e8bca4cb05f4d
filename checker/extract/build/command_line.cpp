#include "checker/extract/build/command_line.hpp"

#include <fmt/core.h>

#include "checker/support/error.hpp"
#include "checker/support/files.hpp"

namespace memcontract::extract {
namespace {

constexpr int most_response_files = 256;
constexpr std::size_t most_response_mebibytes = 4;

bool backslash_escapes(char next, char quote, Quoting quoting) {
  if (quoting == Quoting::windows) return next == '"';
  if (quoting == Quoting::make) return next == ' ' || next == '#' || next == '\n';
  if (quoting == Quoting::response || quote == 0) return true;
  return quote == '"' && std::string_view("\"\\$`").find(next) != std::string_view::npos;
}

bool opens_quote(char c, Quoting quoting) {
  if (quoting == Quoting::make) return false;
  return c == '"' || (c == '\'' && quoting != Quoting::windows);
}

}  // namespace

Words split_command(std::string_view text, Quoting quoting) {
  Words words;
  std::string word;
  bool in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\' && i + 1 < text.size() && backslash_escapes(text[i + 1], quote, quoting)) {
      if (text[++i] == '\n' && quoting != Quoting::response) continue;
      word += text[i];
    } else if (quote != 0 && c == quote) {
      quote = 0;
    } else if (quote == 0 && opens_quote(c, quoting)) {
      quote = c;
    } else if (quote == 0 && (c == ' ' || c == '\t' || c == '\n' || c == '\r')) {
      if (in_word) words.push_back(word);
      word.clear();
      in_word = false;
      continue;
    } else {
      word += c;
    }
    in_word = true;
  }
  if (quote != 0) throw InputError(fmt::format("the command has a {} that is never closed", quote));
  if (in_word) words.push_back(word);
  return words;
}

Words expand_response_files(Words words, const fs::path& folder) {
  int files = 0;
  std::size_t bytes = 0;
  for (auto word = words.begin(); word != words.end();) {
    if (!word->starts_with('@')) {
      ++word;
      continue;
    }
    const fs::path file = folder / word->substr(1);
    if (!fs::exists(file)) {
      throw InputError(fmt::format("the response file {} does not exist; build first", file.string()));
    }
    if (++files > most_response_files) {
      throw InputError(fmt::format("more than {} response files; does {} name itself?", most_response_files,
                                   file.string()));
    }
    const std::string text = support::read_file(file, most_response_mebibytes);
    support::require_size(file.string() + ", with the command's other response files", bytes += text.size(),
                          most_response_mebibytes);
    const Words inner = split_command(text, Quoting::response);
    word = words.insert(words.erase(word), inner.begin(), inner.end());
  }
  return words;
}

}  // namespace memcontract::extract
