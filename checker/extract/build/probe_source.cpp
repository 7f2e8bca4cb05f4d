#include "checker/extract/build/probe_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "checker/extract/dwarf/types.hpp"

namespace memcontract::extract {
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
    bool among_parameters = false;
    for (std::size_t at = 0; at < tokens_.size(); at = closer_[at] + 1) {
      if (token(at) == "(" && is_old_style_list(at)) among_parameters = true;
      if (const std::size_t body = record_body(at); body != 0) {
        at = body;
      } else if (token(at) == ";") {
        if (!among_parameters) mark_declaration(start, at);
        start = at + 1;
      } else if (token(at) == "{" && starts_function_body(start, at)) {
        rewrite_function(start, at);
        among_parameters = false;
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

  /// `f(a, b) int a; ...`. Keywords that take parentheses, or follow a declarator, have underscores or are
  /// few.
  [[nodiscard]] bool is_old_style_list(std::size_t open) const {
    const auto is_plain = [&](std::size_t at) {
      return is_word(at) && !token(at).starts_with('_') && !token(at).starts_with("typeof") &&
             token(at) != "alignas" && token(at) != "asm";
    };
    return is_plain(open - 1) && is_plain(closer_[open] + 1);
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
    for (std::size_t at = start; at < end && !declares; ++at) declares = record_body(at) != 0;
    if (declares) {
      if (start != brace) force_output(start, brace);
      mark_block(start, brace);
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

  /// Marks the declarations of a block, of the blocks inside it, and of the words from `head` that lead to
  /// it: a function's result and parameters, or the start of a loop.
  void mark_block(std::size_t head, std::size_t brace) {
    if (head < brace && token(brace - 1) == ")") {
      std::vector<std::string> types;
      find_types(head, brace, types);
      std::size_t open = head;
      while (open < brace && closer_[open] != brace - 1) ++open;
      find_types(open + 1, brace - 1, types);
      add_markers(brace, types);
    }
    std::size_t start = brace + 1;
    for (std::size_t at = start; at < closer_[brace]; at = closer_[at] + 1) {
      if (const std::size_t body = record_body(at); body != 0) {
        at = body;
      } else if (token(at) == ";") {
        if (!starts_substatement(start)) mark_declaration(start, at);
        start = at + 1;
      } else if (token(at) == "{" && is_block(start, at)) {
        mark_block(start, at);
        start = closer_[at] + 1;
      } else {
        mark_statement_expressions(at);
      }
    }
  }

  void mark_statement_expressions(std::size_t bracket) {
    for (std::size_t at = bracket; at < closer_[bracket]; ++at) {
      if (token(at) != "(" || token(at + 1) != "{") continue;
      mark_block(at + 1, at + 1);
      at = closer_[at];
    }
  }

  /// What such a statement defines is out of scope after it.
  [[nodiscard]] bool starts_substatement(std::size_t at) const {
    const std::string_view word = token(at);
    return word == "if" || word == "else" || word == "for" || word == "while" || word == "do" ||
           word == "switch";
  }

  /// Not an initialiser, a compound literal or an enum.
  [[nodiscard]] bool is_block(std::size_t start, std::size_t brace) const {
    const bool has_statement =
        std::any_of(&tokens_[brace], &tokens_[closer_[brace]], [](std::string_view t) { return t == ";"; });
    for (std::size_t at = start; at < brace; at = closer_[at] + 1) {
      if (token(at) == "=" || token(at) == "enum") return false;
    }
    return has_statement || closer_[brace] == brace + 1;
  }

  /// Adds a spelling for each type that is defined from `first` to `last` and still in scope after it.
  /// Inside a record, `owner` is an expression of that record's type, or empty if there is none.
  void find_types(std::size_t first, std::size_t last, std::vector<std::string>& types,
                  const std::optional<std::string>& owner = {}) const {
    for (std::size_t at = first; at < last; at = closer_[at] + 1) {
      const std::size_t body = record_body(at);
      if (body == 0) {
        // Other parentheses may be a parameter list, which has a scope of its own.
        const bool operand =
            at > 0 && token(at) == "(" && token(at + 1) != "{" &&
            (token(at - 1) == "sizeof" || token(at - 1).find("typeof") != std::string_view::npos);
        if (operand || token(at) == "[") find_types(at + 1, closer_[at], types, "");
        continue;
      }
      const std::size_t after = skip_attributes(closer_[body] + 1);
      const std::string type = skip_attributes(at + 1) != body
                                   ? fmt::format("{} {}", token(at), token(body - 1))
                                   : declared_type(after, last, owner);
      if (!type.empty()) types.push_back(type);
      const bool anonymous_member = type.empty() && token(after) == ";";
      find_types(body + 1, closer_[body], types,
                 anonymous_member ? owner.value_or("")
                 : type.empty()   ? ""
                                  : fmt::format("(*({} *)0)", type));
      at = body;
    }
  }

  /// An untagged type, spelled through the declarators from `at`: by the first that is no pointer or array,
  /// or else by the first of all. Empty if none will do.
  [[nodiscard]] std::string declared_type(std::size_t at, std::size_t last,
                                          const std::optional<std::string>& owner) const {
    std::string type;
    while (at < last && token(at) != ";" && owner != "") {
      std::string_view name;
      std::string steps;
      bool simple = true;
      for (; (at = skip_attributes(at)) < last && token(at) != "," && token(at) != ";" && token(at) != "=";
           at = closer_[at] + 1) {
        if (token(at) == "*" || token(at) == "[") steps += "[0]";
        if (is_word(at)) name = token(at);
        simple = simple && token(at) != "(";
      }
      const bool has_name = !name.empty() && name != "const" && name != "volatile";
      if (simple && has_name && (type.empty() || steps.empty())) {
        type = owner           ? fmt::format("__typeof__({}.{}{})", *owner, name, steps)
               : steps.empty() ? fmt::format("__typeof__({})", name)
                               : fmt::format("__typeof__((*(__typeof__({}) *)0){})", name, steps);
        if (steps.empty()) break;
      }
      while (at < last && token(at) != "," && token(at) != ";") at = closer_[at] + 1;
      if (token(at) == ",") ++at;
    }
    return type;
  }

  void mark_declaration(std::size_t start, std::size_t semicolon) {
    std::vector<std::string> types;
    find_types(start, semicolon, types);
    add_markers(semicolon, types);
  }

  void add_markers(std::size_t after, const std::vector<std::string>& types) {
    if (types.empty()) return;
    copy_to(offset(after) + 1);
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

}  // namespace memcontract::extract
