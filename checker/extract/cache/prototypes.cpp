#include "checker/extract/cache/prototypes.hpp"

#include <algorithm>
#include <unordered_set>

#include "checker/support/ascii.hpp"

namespace memcontract::extract {
namespace {

// clang-format off
const std::unordered_set<std::string_view> built_in_words = {
    "void", "char", "short", "int", "long", "float", "double", "signed", "unsigned"};
const std::unordered_set<std::string_view> other_keywords = {
    "alignas", "alignof", "and", "and_eq", "asm", "auto", "bitand", "bitor", "break", "case", "catch", "class",
    "co_await", "co_return", "co_yield", "compl", "concept", "const", "const_cast", "consteval", "constexpr",
    "constinit", "continue", "decltype", "default", "delete", "do", "dynamic_cast", "else", "enum", "explicit",
    "export", "extern", "false", "for", "friend", "goto", "if", "inline", "mutable", "namespace", "new",
    "noexcept", "not", "not_eq", "nullptr", "operator", "or", "or_eq", "private", "protected", "public",
    "register", "reinterpret_cast", "requires", "restrict", "return", "sizeof", "static", "static_assert",
    "static_cast", "struct", "switch", "template", "this", "thread_local", "throw", "true", "try", "typedef",
    "typeid", "typename", "typeof", "typeof_unqual", "union", "using", "virtual", "volatile", "while", "xor",
    "xor_eq"};
/// They are types in some dialects, or a compiler looks them up unasked.
const std::unordered_set<std::string_view> reserved_names = {
    "bool", "wchar_t", "char8_t", "char16_t", "char32_t", "main", "begin", "end", "get", "memcpy", "memmove",
    "memset", "memcmp", "atexit", "await_ready", "await_suspend", "await_resume", "await_transform",
    "get_return_object", "get_return_object_on_allocation_failure", "initial_suspend", "final_suspend",
    "return_void", "return_value", "yield_value", "unhandled_exception"};
// clang-format on

bool is_tag_keyword(std::string_view word) {
  return word == "struct" || word == "union" || word == "enum";
}

struct Prototype {
  std::vector<std::string_view> names;  ///< its own, and then its parameters'
  std::vector<std::string> sure_types;
  std::vector<std::string> unsure_types;  ///< as the `a` of `Buffer buffer(a * b);`
};

class PrototypeParser {
 public:
  explicit PrototypeParser(CodeLine line) : rest_(line) {}

  std::optional<Prototype> parse() {
    if (!take_typed_name(Place::result) || !take("(") || !take_parameters()) return std::nullopt;
    if (take("const")) found_.sure_types.emplace_back("() const");  // it needs a class
    return take(";") && rest_.empty() ? std::optional(std::move(found_)) : std::nullopt;
  }

 private:
  enum class Place { result, parameter };

  [[nodiscard]] std::string_view peek(std::size_t ahead = 0) const {
    return ahead < rest_.size() ? rest_[ahead].text : " ";
  }

  std::string_view next() {
    const std::string_view token = peek();
    rest_ = rest_.subspan(1);
    return token;
  }

  bool take(std::string_view token) { return peek() == token && !next().empty(); }

  [[nodiscard]] bool is_at_name() const {
    return is_word(peek()) && !support::is_ascii_digit(peek().front()) && !peek().starts_with('_') &&
           !built_in_words.contains(peek()) && !other_keywords.contains(peek());
  }

  /// Empty if there is none.
  std::string take_type() {
    std::string type;
    while (built_in_words.contains(peek())) type.append(next()) += ' ';
    if (!type.empty()) return type;
    if (is_tag_keyword(peek())) type.append(next()) += ' ';
    while (is_at_name()) {
      type += next();
      if (peek() != ":" || peek(1) != ":" || rest_[1].follows_blank) return type;
      type.append(next()).append(next());
    }
    return "";
  }

  bool take_typed_name(Place place) {
    const bool is_constant = take("const");
    std::string type = take_type();
    const bool is_one_name = type.find(' ') == std::string::npos && !is_constant;
    bool is_indirect = false;
    while (take("*")) is_indirect = true;
    const bool is_reference = take("&");
    const bool is_void = type == "void " && !is_indirect;
    if (type.empty() || !is_at_name() || (is_void && (is_reference || place == Place::parameter)))
      return false;
    if (is_reference) found_.sure_types.emplace_back("&");  // it needs C++
    const bool may_be_operand = place == Place::parameter && is_one_name && (is_indirect || is_reference);
    (may_be_operand ? found_.unsure_types : found_.sure_types).push_back(std::move(type));
    found_.names.push_back(next());
    return true;
  }

  bool take_parameters() {
    if (peek() == "void" && peek(1) == ")") next();
    if (take(")")) return true;
    do {
      if (!take_typed_name(Place::parameter)) return false;
    } while (take(","));
    return take(")");
  }

  CodeLine rest_;
  Prototype found_;
};

/// Each name stands once in the line, but as a tag, so it hides no type and no other parameter.
bool has_plain_names(const Prototype& prototype, CodeLine line) {
  const auto is_plain = [&](std::string_view name) {
    int count = 0;
    for (std::size_t at = 0; at < line.size(); ++at) {
      if (line[at].text == name && (at == 0 || !is_tag_keyword(line[at - 1].text))) ++count;
    }
    return count == 1 && name != "bool" && !name.ends_with("_t");
  };
  return std::ranges::all_of(prototype.names, is_plain) && !reserved_names.contains(prototype.names.front());
}

}  // namespace

bool PrototypeFinder::is_known(const std::string& type) const {
  return type == "void " || type == "int " || type == "char " ||
         std::ranges::any_of(scopes_, [&](const Scope& scope) { return scope.types.contains(type); });
}

std::optional<std::string_view> PrototypeFinder::name_in(CodeLine line) {
  if (line.front().text == "#") {
    if (line.size() > 1 && line.back().text != "once") pass_directive(line[1].text);
    return std::nullopt;
  }
  const bool may_be_one = is_at_start_ && open_brackets_ == 0 && line.back().text == ";";
  const std::optional<Prototype> prototype = may_be_one ? PrototypeParser(line).parse() : std::nullopt;
  const auto are_known = [&](const std::vector<std::string>& types) {
    return std::ranges::all_of(types, [&](const std::string& type) { return is_known(type); });
  };
  if (!prototype) {
    pass_code(line);
    return std::nullopt;
  }
  Scope& scope = scopes_.back();
  if (scope.has_prototype && are_known(prototype->sure_types) && are_known(prototype->unsure_types))
    return has_plain_names(*prototype, line) ? std::optional(prototype->names.front()) : std::nullopt;
  scope.has_prototype = scope.has_prototype || are_known(prototype->unsure_types);
  scope.types.insert(prototype->sure_types.begin(), prototype->sure_types.end());
  return std::nullopt;
}

void PrototypeFinder::pass_code(CodeLine line) {
  for (const TextToken& token : line) {
    if (token.text.size() > 1) continue;
    const char mark = token.text.front();
    if (mark == '(') ++open_brackets_;
    if (mark == ')' && open_brackets_ > 0) --open_brackets_;
    if (mark == '{') scopes_.push_back({.kind = Scope::Kind::braces});
    if (mark != '}') continue;
    if (scopes_.back().kind == Scope::Kind::braces) {
      scopes_.pop_back();
      continue;
    }
    for (Scope& scope : scopes_) {
      scope.types.clear();
      scope.has_prototype = false;
    }
  }
  const bool is_label = line.size() == 2 && line.back().text == ":";
  is_at_start_ = is_label || line.back().text.find_first_of(";{}") == 0;
}

/// Braces that the branch left open make it unclear what kind of scope follows.
void PrototypeFinder::end_branch() {
  const bool leaves_braces = scopes_.back().kind == Scope::Kind::braces;
  while (scopes_.back().kind == Scope::Kind::braces) scopes_.pop_back();
  Scope& branch = scopes_.back();
  branch.all_end_at_start = branch.all_end_at_start && is_at_start_;
  branch.types.clear();
  branch.has_prototype = false;
  if (leaves_braces && scopes_.size() > 1) scopes_[scopes_.size() - 2].has_prototype = false;
}

void PrototypeFinder::pass_directive(std::string_view name) {
  if (name.starts_with("if")) {
    const bool has_prototype = scopes_.back().has_prototype;
    scopes_.push_back({.has_prototype = has_prototype, .began_at_start = is_at_start_});
  } else if (name.starts_with("el")) {
    end_branch();
    is_at_start_ = scopes_.back().began_at_start;
  } else if (name == "endif") {
    end_branch();
    is_at_start_ = scopes_.back().began_at_start && scopes_.back().all_end_at_start;
    if (scopes_.size() > 1) scopes_.pop_back();
  } else if (name == "pragma") {
    is_at_start_ = false;  // it may be about the next declaration
  }
}

}  // namespace memcontract::extract
