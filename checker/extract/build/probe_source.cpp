#include "checker/extract/build/probe_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "checker/extract/dwarf/types.hpp"

namespace memcontract {
namespace {

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '$' ||
         (c & 0x80) != 0;
}

/// Words, literals and single punctuation marks. Directives are left out.
std::vector<std::string_view> c_tokens(std::string_view text) {
  std::vector<std::string_view> tokens;
  tokens.reserve(text.size() / 4);
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    const char c = text[at];
    end = at + 1;
    if (c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f') continue;
    if (c == '#') {
      end = std::min(text.find('\n', at), text.size());
      continue;
    }
    if (c == '"' || c == '\'') {
      while (end < text.size() && text[end] != c && text[end] != '\n') end += text[end] == '\\' ? 2 : 1;
      end = std::min(end + 1, text.size());
    } else if (is_word_character(c)) {
      while (end < text.size() && is_word_character(text[end])) ++end;
    }
    tokens.push_back(text.substr(at, end - at));
  }
  return tokens;
}

class ProbeWriter {
 public:
  explicit ProbeWriter(std::string_view text)
      : text_(text), tokens_(c_tokens(text)), closer_(tokens_.size()) {
    std::vector<std::size_t> open;
    for (std::size_t at = 0; at < tokens_.size(); ++at) {
      const char c = tokens_[at].front();
      closer_[at] = at;
      if (c == '(' || c == '[' || c == '{') {
        open.push_back(at);
      } else if ((c == ')' || c == ']' || c == '}') && !open.empty()) {
        closer_[open.back()] = at;
        open.pop_back();
      } else if ((tokens_[at] == "alias" || tokens_[at] == "__alias__") && token(at + 1) == "(") {
        has_aliases_ = true;
      }
    }
  }

  std::string write() {
    std::size_t start = 0;
    for (std::size_t at = 0; at < tokens_.size(); at = closer_[at] + 1) {
      if (const std::size_t body = record_body(at); body != 0) {
        at = body;
      } else if (token(at) == ";") {
        mark_declaration(start, at);
        start = at + 1;
      } else if (token(at) == "{" && starts_function_body(start, at)) {
        rewrite_function(start, at);
        start = closer_[at] + 1;
      }
    }
    copy_to(text_.size());
    return std::move(output_);
  }

 private:
  [[nodiscard]] std::string_view token(std::size_t at) const {
    return at < tokens_.size() ? tokens_[at] : "";
  }
  [[nodiscard]] std::size_t offset(std::size_t at) const { return tokens_[at].data() - text_.data(); }
  [[nodiscard]] bool is_word(std::size_t at) const {
    return at < tokens_.size() && is_word_character(tokens_[at][0]);
  }
  [[nodiscard]] bool is_inline(std::size_t at) const {
    return token(at) == "inline" || token(at) == "__inline" || token(at) == "__inline__";
  }

  [[nodiscard]] std::size_t skip_attributes(std::size_t at) const {
    while (true) {
      if (token(at).starts_with("__attribute") && token(at + 1) == "(") {
        at = closer_[at + 1] + 1;
      } else if (token(at) == "[" && token(at + 1) == "[") {
        at = closer_[at] + 1;
      } else {
        return at;
      }
    }
  }

  /// If a struct or union is defined at this token, its opening brace; otherwise 0.
  [[nodiscard]] std::size_t record_body(std::size_t at) const {
    if (token(at) != "struct" && token(at) != "union") return 0;
    at = skip_attributes(at + 1);
    if (is_word(at)) ++at;
    return token(at) == "{" ? at : 0;
  }

  /// Not an initialiser and not an enum. An old-style definition has its brace right after a semicolon.
  [[nodiscard]] bool starts_function_body(std::size_t start, std::size_t brace) const {
    if (brace == start) return true;
    for (std::size_t at = start; at < brace; at = closer_[at] + 1) {
      if (token(at) == "=" || (token(at) == "enum" && skip_attributes(at + 1) == brace)) return false;
    }
    return token(brace - 1) == ")" || token(brace - 1) == "]";
  }

  void copy_to(std::size_t end) {
    output_.append(text_.substr(copied_, end - copied_));
    copied_ = end;
  }

  void rewrite_function(std::size_t start, std::size_t brace) {
    const std::size_t end = closer_[brace];
    bool inlined = false;
    bool declares = false;
    for (std::size_t at = start; at < brace; ++at) inlined = inlined || is_inline(at);
    for (std::size_t at = brace; at < end && !declares; ++at) declares = record_body(at) != 0;
    if (declares) {
      if (start != brace) force_output(start, brace);
      mark_block(brace);
    } else if (!inlined && start != brace) {
      drop_body(brace);
    }
  }

  /// An unused function leaves no DWARF.
  void force_output(std::size_t start, std::size_t brace) {
    while (token(start) == "__extension__") ++start;
    copy_to(offset(start));
    output_ += "__attribute__((__used__)) ";
    for (std::size_t at = start; at < brace; ++at) {
      if (!is_inline(at)) continue;
      copy_to(offset(at));
      copied_ += token(at).size();
    }
  }

  void drop_body(std::size_t brace) {
    copy_to(offset(brace));
    output_ += has_aliases_ ? "{}" : ";";  // an alias needs a definition
    const std::size_t end = offset(closer_[brace]) + 1;
    for (std::size_t at = text_.find('\n', copied_); at < end; at = text_.find('\n', at + 1)) {
      output_ += '\n';
      const std::string_view line = text_.substr(at + 1, text_.find('\n', at + 1) - at - 1);
      const bool lasting =
          line.starts_with("#pragma") ? line.find("pack") != std::string_view::npos : line.starts_with('#');
      if (lasting) output_ += line;
    }
    copied_ = end;
  }

  /// Marks the declarations of a block, and of the blocks inside it.
  void mark_block(std::size_t brace) {
    std::size_t start = brace + 1;
    for (std::size_t at = start; at < closer_[brace]; at = closer_[at] + 1) {
      if (const std::size_t body = record_body(at); body != 0) {
        at = body;
      } else if (token(at) == ";") {
        mark_declaration(start, at);
        start = at + 1;
      } else if (token(at) == "{" && token(at - 1) != "=") {
        mark_block(at);
        start = closer_[at] + 1;
      }
    }
  }

  /// Adds the tagged types that are defined from `first` to `last`, those inside other types included.
  void find_tags(std::size_t first, std::size_t last, std::vector<std::string>& types) const {
    for (std::size_t at = first; at < last; ++at) {
      const std::size_t body = record_body(at);
      if (body != 0 && is_word(body - 1) && body - 1 != at) {
        types.push_back(fmt::format("{} {}", token(at), token(body - 1)));
      } else if (token(at) == "(") {
        at = closer_[at];  // a type in a parameter list is out of scope afterwards
      }
    }
  }

  void mark_declaration(std::size_t start, std::size_t semicolon) {
    std::vector<std::string> types;
    find_tags(start, semicolon, types);
    for (std::size_t at = start; at < semicolon && token(at) != "="; at = closer_[at] + 1) {
      const std::size_t body = record_body(at);
      if (body == 0 || skip_attributes(at + 1) != body) continue;
      // An untagged type goes by the first typedef or variable that is not a pointer or an array.
      for (at = closer_[body] + 1; at < semicolon; at = closer_[at] + 1) {
        at = skip_attributes(at);
        const std::string_view next = token(skip_attributes(at + 1));
        if (is_word(at) && (next == "," || next == ";" || next == "=")) {
          types.push_back(fmt::format("__typeof__({})", token(at)));
          break;
        }
        if (token(at) == "*") {
          while (at < semicolon && token(at) != ",") at = closer_[at] + 1;
        }
      }
      break;
    }
    if (types.empty()) return;
    copy_to(offset(semicolon) + 1);
    for (const std::string& type : types) output_ += alignment_marker(type, markers_++);
  }

  std::string_view text_;
  std::vector<std::string_view> tokens_;
  std::vector<std::size_t> closer_;  ///< for an opening bracket its partner, for any other token itself
  bool has_aliases_ = false;
  std::string output_;
  std::size_t copied_ = 0;
  std::size_t markers_ = 0;
};

}  // namespace

std::string alignment_marker(std::string_view type, std::size_t number) {
  return fmt::format(" struct {0}{1} {{ {2} *type; char align[__alignof__({2})]; }};",
                     alignment_marker_prefix, number, type);
}

std::string probe_source(std::string_view preprocessed) {
  return ProbeWriter(preprocessed).write();
}

}  // namespace memcontract
