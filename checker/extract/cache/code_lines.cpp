#include "checker/extract/cache/code_lines.hpp"

#include <algorithm>
#include <string>

namespace memcontract::extract {
namespace {

constexpr auto not_found = std::string_view::npos;

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

constexpr bool is_in_ascii_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_';
}

constexpr bool is_blank(char c) {
  return c == ' ' || c == '\t' || c == '\r' || c == '\f' || c == '\v';
}

bool is_one_of(std::string_view token, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, token) != words.end();
}

struct JoinedText {
  std::string text;
  std::vector<std::size_t> joints;  ///< where a backslash and its line's end were taken out
};

JoinedText join_lines(std::string_view text) {
  JoinedText joined;
  joined.text.reserve(text.size());
  std::size_t copied = 0;
  for (auto at = text.find('\\'); at != not_found; at = text.find('\\', at + 1)) {
    const std::size_t end = text.find_first_not_of(" \t\r\f\v", at + 1);
    if (end == not_found || text[end] != '\n') continue;
    joined.text += text.substr(copied, at - copied);
    joined.joints.push_back(joined.text.size());
    copied = end + 1;
  }
  joined.text += text.substr(copied);
  return joined;
}

/// Trigraphs that hide a directive, a quote or a joint; a zero byte; a line that ends in a carriage return.
bool has_unusual_characters(std::string_view text) {
  for (auto at = text.find("??"); at != not_found; at = text.find("??", at + 1)) {
    if (text.substr(at + 2, 1).find_first_of("=/'") != not_found) return true;
  }
  for (auto at = text.find('\r'); at != not_found; at = text.find('\r', at + 1)) {
    if (text.substr(at + 1, 1) != "\n") return true;
  }
  return text.find('\0') != not_found;
}

class LineSplitter {
 public:
  LineSplitter(const JoinedText& joined, const std::function<void(CodeLine)>& visit)
      : text_(joined.text), joints_(joined.joints), visit_(visit) {}

  bool run() {
    while (at_ < text_.size()) {
      if (!step()) return false;
    }
    return end_line();
  }

 private:
  bool step() {
    const char first = text_[at_];
    if (first == '\n') {
      ++at_;
      ++breaks_;
      return end_line();
    }
    if (is_blank(first)) {
      ++at_;
      follows_blank_ = true;
      return true;
    }
    const char second = at_ + 1 < text_.size() ? text_[at_ + 1] : '\n';
    if (first == '/' && (second == '/' || second == '*')) return !is_in_header_name() && skip_comment(second);
    const bool is_quote = first == '"' || first == '\'';
    if (is_quote && is_part_of_last_token(first)) return false;
    take(is_quote ? end_of_literal(first) : is_in_ascii_word(first) ? end_of_word() : at_ + 1);
    return true;
  }

  /// As in `R"(text)"` and `1'000`.
  [[nodiscard]] bool is_part_of_last_token(char quote) const {
    if (follows_blank_ || tokens_.empty()) return false;
    const std::string_view last = tokens_.back().text;
    if (quote == '"') return is_one_of(last, {"R", "LR", "uR", "UR", "u8R"});
    return is_word(last) && !is_one_of(last, {"L", "u", "U", "u8"}) && !is_message();
  }

  [[nodiscard]] bool is_directive() const { return tokens_.size() > 1 && tokens_.front().text == "#"; }
  [[nodiscard]] bool is_message() const {
    return is_directive() && is_one_of(tokens_[1].text, {"error", "warning"}) &&
           !is_digit(tokens_.back().text.front());
  }

  /// As in `#include <sys//types.h>`.
  [[nodiscard]] bool is_in_header_name() const {
    if (!is_directive()) return false;
    bool takes_header = false;
    bool is_open = false;
    for (const TextToken& token : tokens_) {
      takes_header = takes_header || token.text.find("include") != not_found || token.text.ends_with("embed");
      is_open = takes_header && (token.text == "<" || (is_open && token.text != ">"));
    }
    return is_open;
  }

  bool skip_comment(char kind) {
    follows_blank_ = true;
    if (kind == '/') {
      at_ = std::min(text_.find('\n', at_), text_.size());
      return true;
    }
    const std::size_t end = text_.find("*/", at_ + 2);
    if (end == not_found) return false;
    breaks_ += std::ranges::count(text_.substr(at_, end - at_), '\n');
    at_ = end + 2;
    return true;
  }

  /// One that is not closed ends with its line.
  [[nodiscard]] std::size_t end_of_literal(char quote) const {
    for (std::size_t end = at_ + 1; end < text_.size(); ++end) {
      if (text_[end] == '\n') return end;
      if (text_[end] == quote) return end + 1;
      if (text_[end] == '\\' && text_.substr(end + 1, 1) != "\n") ++end;
    }
    return text_.size();
  }

  [[nodiscard]] std::size_t end_of_word() const {
    std::size_t end = at_;
    while (end < text_.size() && is_in_ascii_word(text_[end])) ++end;
    return end;
  }

  void take(std::size_t end) {
    while (joints_passed_ < joints_.size() && joints_[joints_passed_] <= at_) ++joints_passed_;
    tokens_.push_back({.text = text_.substr(at_, end - at_),
                       .line = static_cast<support::Index>(1 + breaks_ + joints_passed_),
                       .follows_blank = follows_blank_ && !tokens_.empty()});
    follows_blank_ = false;
    at_ = end;
  }

  bool end_line() {
    const bool renumbers = is_directive() && (tokens_[1].text == "line" || is_digit(tokens_[1].text.front()));
    if (!tokens_.empty()) visit_(tokens_);
    tokens_.clear();
    return !renumbers;
  }

  std::string_view text_;
  const std::vector<std::size_t>& joints_;
  const std::function<void(CodeLine)>& visit_;
  std::vector<TextToken> tokens_;
  std::size_t at_ = 0;
  std::size_t breaks_ = 0;
  std::size_t joints_passed_ = 0;
  bool follows_blank_ = false;
};

bool is_plain_name(std::string_view token) {
  const bool is_reserved = token.starts_with("__VA_") || token.starts_with("__has_") ||
                           is_one_of(token, {"defined", "and", "and_eq", "bitand", "bitor", "compl", "not",
                                             "not_eq", "or", "or_eq", "xor", "xor_eq"});
  return is_word(token) && !is_digit(token.front()) && !is_reserved;
}

/// Whether the line starts with these marks, with no blank between them.
bool starts_with_marks(CodeLine line, std::string_view marks) {
  for (std::size_t at = 0; at < marks.size(); ++at) {
    if (at >= line.size() || line[at].text != marks.substr(at, 1) || (at > 0 && line[at].follows_blank))
      return false;
  }
  return true;
}

/// Moves the list in brackets from the start of the body to the parameters. False if it is malformed.
bool take_parameters(MacroLine& macro) {
  CodeLine& rest = macro.body;
  const auto take = [&](std::string_view marks) {
    const bool is_there = starts_with_marks(rest, marks);
    if (is_there) rest = rest.subspan(marks.size());
    return is_there;
  };
  take("(");
  if (take(")")) return true;
  do {
    if (take("...")) {
      macro.parameters.emplace_back("__VA_ARGS__");
      return take(")");
    }
    if (rest.empty() || !is_plain_name(rest.front().text)) return false;
    if (std::ranges::count(macro.parameters, rest.front().text) > 0) return false;
    macro.parameters.push_back(rest.front().text);
    rest = rest.subspan(1);
  } while (take(","));
  take("...");
  return take(")");
}

/// Each `##` needs a token on either side, and each `#` a parameter.
bool has_sound_operators(const MacroLine& macro) {
  const CodeLine body = macro.body;
  for (std::size_t at = 0; at < body.size(); ++at) {
    if (body[at].text == "__VA_OPT__" || starts_with_marks(body.subspan(at), "%:")) return false;
    if (body[at].text != "#") continue;
    const bool pastes = starts_with_marks(body.subspan(at), "##");
    if (pastes && at++ == 0) return false;
    if (at + 1 == body.size()) return false;
    if (!pastes && std::ranges::count(macro.parameters, body[at + 1].text) == 0) return false;
  }
  return true;
}

}  // namespace

bool visit_code_lines(std::string_view text, const std::function<void(CodeLine)>& visit) {
  return !has_unusual_characters(text) && LineSplitter(join_lines(text), visit).run();
}

void visit_words(std::string_view text, const std::function<void(std::string_view)>& visit) {
  const std::string joined = join_lines(text).text;
  for (auto start = joined.begin();
       (start = std::find_if(start, joined.end(), is_in_ascii_word)) != joined.end();) {
    const auto end = std::find_if_not(start, joined.end(), is_in_ascii_word);
    visit({start, end});
    start = end;
  }
}

bool is_word(std::string_view token) {
  return is_in_ascii_word(token.front());
}

std::optional<MacroLine> as_macro_line(CodeLine line) {
  if (line.size() < 3 || line[0].text != "#" || !is_one_of(line[1].text, {"define", "undef"}) ||
      !is_plain_name(line[2].text))
    return std::nullopt;
  MacroLine macro{.name = line[2].text, .body = line.subspan(3)};
  const bool goes_on = !macro.body.empty() && !macro.body.front().follows_blank;
  if (goes_on && (macro.body.front().text != "(" || !take_parameters(macro))) return std::nullopt;
  return has_sound_operators(macro) ? std::optional(std::move(macro)) : std::nullopt;
}

}  // namespace memcontract::extract
