#include "checker/extract/kconfig.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <memory>
#include <set>
#include <sstream>

#include "checker/extract/build/command_line.hpp"
#include "checker/extract/source_paths.hpp"
#include "checker/support/error.hpp"
#include "checker/support/sorting.hpp"

namespace memcontract::extract {
namespace {

constexpr std::string_view option_prefix = "CONFIG_";

/// A line of C without its comments and strings, and with the lines that continue it.
struct WordedLine {
  int number = 0;
  bool is_directive = false;
  bool ends_statement = false;
  Words words;  ///< names and numbers

  [[nodiscard]] bool is(std::string_view directive) const {
    return is_directive && !words.empty() && words.front().starts_with(directive);
  }
};

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

std::string text_or_nothing(const std::string& file) {
  try {
    return support::read_file(file);
  } catch (const InputError&) {
    return {};
  }
}

/// The length of the comment, literal, word or character with which `rest` begins.
std::size_t token_length(std::string_view rest) {
  if (rest.starts_with("//")) return std::min(rest.find('\n'), rest.size());
  if (rest.starts_with("/*")) return std::min(rest.find("*/", 2), rest.size() - 2) + 2;
  if (rest.starts_with("\\\n")) return 2;
  if (rest.starts_with("\\\r\n")) return 3;
  if (rest.front() != '"')
    return std::max<std::size_t>(std::ranges::find_if_not(rest, is_word_character) - rest.begin(), 1);
  std::size_t end = 1;
  while (end < rest.size() && rest[end] != '"' && rest[end] != '\n') end += rest[end] == '\\' ? 2 : 1;
  return end < rest.size() && rest[end] == '"' ? end + 1 : std::min(end, rest.size());
}

std::vector<WordedLine> worded_lines(const std::string& file) {
  const std::string text = text_or_nothing(file);
  std::vector<WordedLine> lines = {{.number = 1}};
  int number = 1;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view token = rest.substr(0, token_length(rest));
    rest.remove_prefix(token.size());
    number += static_cast<int>(std::ranges::count(token, '\n'));
    WordedLine& line = lines.back();
    if (token == "\n") {
      lines.push_back({.number = number});
    } else if (token == "#" && line.words.empty()) {
      line.is_directive = true;
    } else if (token == ";" || token == "{") {
      line.ends_statement = true;
    } else if (is_word_character(token.front())) {
      line.words.emplace_back(token);
    }
  }
  return lines;
}

/// The words of the statement that begins at a line, and of the conditions under which it is compiled.
Words words_bearing_on(const std::vector<WordedLine>& lines, int number) {
  constexpr int longest_statement = 8;
  std::vector<Words> conditions;
  const auto first = std::prev(std::ranges::upper_bound(lines, number, {}, &WordedLine::number));
  for (auto line = lines.begin(); line != first; ++line) {
    if (line->is("if")) conditions.emplace_back();
    if (conditions.empty()) continue;
    if (line->is("if") || line->is("elif"))
      std::ranges::copy(line->words, std::back_inserter(conditions.back()));
    if (line->is("endif")) conditions.pop_back();
  }
  Words words;
  for (const Words& condition : conditions) std::ranges::copy(condition, std::back_inserter(words));
  for (auto line = first; line != lines.end() && line - first < longest_statement && !line->is_directive;
       ++line) {
    std::ranges::copy(line->words, std::back_inserter(words));
    if (line->ends_statement) break;
  }
  return words;
}

/// Finds the options in a line, also through macros. It reads the sources only once it is asked.
class OptionUses {
 public:
  OptionUses(std::string root, Words files) : root_(std::move(root)), files_(std::move(files)) {}

  Words at(const std::string& file, int line) {
    const std::string path = absolute_name(file, root_);
    if (line < 1 || std::ranges::count(files_, path) == 0) return {};
    if (macros_.empty()) read_macros();
    Words options;
    std::set<std::string> seen;
    for (Words pending = words_bearing_on(worded_lines(path), line); !pending.empty();) {
      const std::string word = std::move(pending.back());
      pending.pop_back();
      if (!seen.insert(word).second) continue;
      if (word.starts_with(option_prefix)) options.push_back(word);
      if (const auto macro = macros_.find(word); macro != macros_.end())
        std::ranges::copy(macro->second, std::back_inserter(pending));
    }
    return options;
  }

 private:
  void read_macros() {
    for (const std::string& file : files_) {
      for (const WordedLine& line : worded_lines(file)) {
        if (line.is("define") && line.words.size() > 1)
          std::copy(line.words.begin() + 2, line.words.end(), std::back_inserter(macros_[line.words[1]]));
      }
    }
  }

  std::string root_;
  Words files_;
  std::map<std::string, Words> macros_;  ///< the words of all of a name's definitions
};

bool is_kconfig_header(const std::string& file) {
  return file.ends_with("/autoconf.h") || file.ends_with("/sdkconfig.h");
}

bool is_number_text(std::string_view value) {
  if (value.starts_with('-')) value.remove_prefix(1);
  return !value.empty() && std::isdigit(static_cast<unsigned char>(value.front())) != 0;
}

void read_options(const std::string& header, std::vector<model::Option>& options) {
  std::istringstream text(text_or_nothing(header));
  for (std::string line; std::getline(text, line);) {
    std::string directive;
    model::Option option;
    std::istringstream(line) >> directive >> option.name >> option.value;
    if (directive == "#define" && option.name.starts_with(option_prefix) && is_number_text(option.value))
      options.push_back(std::move(option));
  }
}

}  // namespace

void add_kconfig_options(const fs::path& root, model::Snapshot& snapshot) {
  const Words& files = snapshot.provenance.files_read;
  for (const std::string& file : files) {
    if (is_kconfig_header(file)) read_options(file, snapshot.options);
  }
  // Turning the check on is no change of the firmware.
  std::erase_if(snapshot.options, [](const model::Option& option) {
    return option.name.find("MEMCONTRACT") != std::string::npos;
  });
  if (snapshot.options.empty()) return;
  support::sort_distinct(snapshot.options);
  snapshot.provenance.options_used_at = [uses = std::make_shared<OptionUses>(root, files)](
                                            const std::string& file, int line) {
    return uses->at(file, line);
  };
}

}  // namespace memcontract::extract
