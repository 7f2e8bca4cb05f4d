#include "checker/extract/cache/name_uses.hpp"

#include <algorithm>
#include <unordered_set>

#include "checker/extract/cache/code_lines.hpp"
#include "checker/extract/cache/prototypes.hpp"
#include "checker/support/ascii.hpp"
#include "checker/support/sorting.hpp"

namespace memcontract::extract {
namespace {

/// A string has no words, unless it may be for `_Pragma("pack(WIDTH)")`.
template <class Visit>
void visit_words_of_tokens(CodeLine tokens, const Visit& visit) {
  for (const TextToken& token : tokens) {
    if (is_word(token.text)) {
      visit(token.text);
    } else if (token.text.starts_with('"') && token.text.find("pack") != std::string_view::npos) {
      visit_words(token.text, visit);
    }
  }
}

}  // namespace

Vocabulary::Vocabulary(std::string_view text) {
  const auto add_to_code = [&](std::string_view word) { in_code.push_back(support::digest_of(word)); };
  PrototypeFinder finder;
  const bool is_clear = visit_code_lines(text, [&](CodeLine line) {
    if (line.size() > 2 && line[1].text == "define") defined.push_back(support::digest_of(line[2].text));
    if (const std::optional<MacroLine> macro = as_macro_line(line)) {
      visit_words_of_tokens(macro->body, [&](std::string_view word) {
        if (std::ranges::count(macro->parameters, word) == 0)
          in_macros.emplace_back(support::digest_of(word), macros.size());
      });
      macros.emplace_back(macro->name);
      return;
    }
    const std::optional<std::string_view> function = finder.name_in(line);
    visit_words_of_tokens(line, [&](std::string_view word) {
      (word == function ? declared : in_code).push_back(support::digest_of(word));
    });
  });
  if (!is_clear) {
    bool follows_define = false;
    visit_words(text, [&](std::string_view word) {
      add_to_code(word);
      if (std::exchange(follows_define, word == "define")) defined.push_back(support::digest_of(word));
    });
  }
  support::sort_distinct(in_code);
  support::sort_distinct(in_macros);
  support::sort_distinct(defined);
  std::ranges::sort(declared);
}

const NameUses::Mentions& NameUses::mentions_of(std::string_view word) {
  const auto [entry, is_new] = mentions_.try_emplace(support::digest_of(word));
  auto& [digest, mentions] = *entry;
  for (support::Index index = 0; is_new && index < texts_.size(); ++index) {
    const Vocabulary& text = texts_[index];
    if (std::ranges::binary_search(text.in_code, digest)) mentions.in_code.push_back(index);
    if (std::ranges::binary_search(text.defined, digest)) mentions.defined.push_back(index);
    mentions.declared.insert(mentions.declared.end(), std::ranges::equal_range(text.declared, digest).size(),
                             index);
    for (const auto& [same, macro] :
         std::ranges::equal_range(text.in_macros, digest, {}, [](const auto& use) { return use.first; }))
      mentions.in_macros.emplace_back(index, text.macros[macro]);
  }
  return mentions;
}

std::vector<std::string_view> NameUses::with_dependents(std::vector<std::string_view> names,
                                                        const Texts& unit) {
  std::unordered_set<std::string_view> seen(names.begin(), names.end());
  for (std::size_t next = 0; next < names.size(); ++next) {
    for (const auto& [text, macro] : mentions_of(names[next]).in_macros) {
      if (unit[text] && seen.insert(macro).second) names.push_back(macro);
    }
  }
  return names;
}

bool NameUses::is_in_code(std::string_view word, const Texts& unit) {
  return std::ranges::any_of(mentions_of(word).in_code, [&](support::Index text) { return unit[text]; });
}

std::ptrdiff_t NameUses::count_prototypes(std::string_view name, const Texts& unit) {
  return std::ranges::count_if(mentions_of(name).declared, [&](support::Index text) { return unit[text]; });
}

bool NameUses::may_be_macro(std::string_view word, const Texts& unit) {
  return std::ranges::any_of(mentions_of(word).defined, [&](support::Index text) { return unit[text]; });
}

/// `__LINE__` and `__COUNTER__` can give any number.
bool NameUses::is_piece(std::string_view word, const Texts& unit) {
  return std::ranges::all_of(word, support::is_ascii_digit) || is_in_code(word, unit) ||
         count_prototypes(word, unit) > 0 ||
         std::ranges::any_of(mentions_of(word).in_macros, [&](const auto& use) { return unit[use.first]; });
}

bool NameUses::can_be_pasted(std::string_view name, const Texts& unit) {
  std::vector<bool> can_end_at(name.size() + 1);
  can_end_at.front() = true;
  for (std::size_t start = 0; start < name.size(); ++start) {
    const std::size_t last = start == 0 ? name.size() - 1 : name.size();  // the whole name is no piece
    for (std::size_t end = start + 1; can_end_at[start] && end <= last; ++end)
      can_end_at[end] = can_end_at[end] || is_piece(name.substr(start, end - start), unit);
  }
  return can_end_at.back();
}

}  // namespace memcontract::extract
