#include "checker/extract/cache/outline.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

#include "checker/extract/cache/code_lines.hpp"
#include "checker/extract/cache/prototypes.hpp"

namespace memcontract::extract {
namespace {

enum class Breaks { count, are_blanks };

/// Writes the line with one space for each run of blanks, which is all that `#` keeps of them.
void spell_line(CodeLine line, Breaks breaks, std::string& spelling) {
  spelling.clear();
  support::Index last = line.front().line;
  for (const TextToken& token : line) {
    if (breaks == Breaks::count) spelling.append(token.line - last, '\n');
    if (token.follows_blank) spelling += ' ';
    spelling += token.text;
    last = token.line;
  }
}

class OutlineWriter {
 public:
  void add(CodeLine line) {
    const std::optional<MacroLine> macro = as_macro_line(line);
    spell_line(line, macro ? Breaks::are_blanks : Breaks::count, spelling_);
    if (macro) {
      outline.macros.words.append(macro->name) += '\n';
      add_entry(support::digest_of(spelling_), line, outline.macros);
      ++directives_at_position_[std::string(macro->name)];
    } else if (const auto name = finder_.name_in(line)) {
      add_prototype(*name, line);
    } else {
      outline.code = support::Hasher().add(outline.code).add(spelling_).digest();
      outline.lines.push_back(line.front().line);
      directives_at_position_.clear();
    }
  }

  Outline outline;

 private:
  void add_entry(support::Digest body, CodeLine line, NamedLines& to) const {
    to.entries.push_back({body, static_cast<support::Index>(outline.lines.size()), line.front().line});
  }

  /// Its digest also tells on which side of it any of its words is defined.
  void add_prototype(std::string_view name, CodeLine line) {
    support::Hasher body = support::Hasher().add(spelling_);
    std::string& words = outline.prototypes.words.append(name);
    for (const TextToken& token : line) {
      if (!is_word(token.text)) continue;
      words.append(" ").append(token.text);
      const auto directives = directives_at_position_.find(token.text);
      body.add(directives == directives_at_position_.end() ? 0 : directives->second);
    }
    words += '\n';
    add_entry(body.digest(), line, outline.prototypes);
  }

  PrototypeFinder finder_;
  std::string spelling_;
  std::map<std::string, int, std::less<>> directives_at_position_;  ///< since the last line of code, by macro
};

/// The named lines of two texts that have one name, or one position.
struct Histories {
  struct Side {
    support::Hasher hasher;
    std::vector<support::Index> lines;
  };

  std::array<Side, 2> sides;
  std::vector<std::string_view> words;

  [[nodiscard]] bool differ() const { return sides[0].hasher.digest() != sides[1].hasher.digest(); }
};

using HistoriesByName = std::unordered_map<std::string_view, Histories>;
using HistoriesByPosition = std::map<support::Index, Histories>;

HistoriesByName compare_named(const std::array<const NamedLines*, 2>& texts,
                              HistoriesByPosition& by_position) {
  HistoriesByName by_name;
  for (std::size_t side = 0; side < texts.size(); ++side) {
    std::string_view rest = texts.at(side)->words;
    for (const NamedLines::Entry& entry : texts.at(side)->entries) {
      const std::string_view words = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(words.size() + 1);
      Histories& histories = by_name[words.substr(0, words.find(' '))];
      histories.words.push_back(words);
      histories.sides.at(side).hasher.add(entry.body).add(entry.position);
      histories.sides.at(side).lines.push_back(entry.line);
      by_position[entry.position].sides.at(side).hasher.add(entry.body);
    }
  }
  return by_name;
}

}  // namespace

std::optional<Outline> outline_of(std::string_view text, support::Digest place) {
  OutlineWriter writer;
  writer.outline.place = place;
  const bool is_clear = visit_code_lines(text, [&](CodeLine line) { writer.add(line); });
  return is_clear ? std::optional(std::move(writer.outline)) : std::nullopt;
}

std::optional<Edit> Edit::between(const Outline& before, const Outline& after) {
  if (before.place != after.place || before.code != after.code || before.lines.size() != after.lines.size())
    return std::nullopt;
  Edit edit;
  std::vector<Shift> shifts;
  const auto add_shifts = [&](const std::vector<support::Index>& was,
                              const std::vector<support::Index>& now) {
    for (std::size_t at = 0; at < was.size(); ++at)
      shifts.push_back({was[at], std::int64_t{now[at]} - was[at]});
  };
  add_shifts(before.lines, after.lines);
  HistoriesByPosition by_position;
  for (const auto& [name, histories] : compare_named({&before.macros, &after.macros}, by_position)) {
    if (histories.differ()) edit.macros.emplace_back(name);
  }
  for (const auto& [name, histories] : compare_named({&before.prototypes, &after.prototypes}, by_position)) {
    // A macro can make code of what looks like a prototype.
    if (!histories.differ()) {
      add_shifts(histories.sides[0].lines, histories.sides[1].lines);
      continue;
    }
    edit.functions.emplace_back(name);
    for (const std::string_view words : histories.words)
      visit_words(words, [&](std::string_view word) { edit.words_of_prototypes.emplace_back(word); });
  }
  for (const auto& [position, histories] : by_position) {
    if (histories.differ() && position < before.lines.size())
      edit.lines_after_changes_.push_back(before.lines[position]);
  }
  edit.find_shifts(std::move(shifts));
  return edit;
}

void Edit::find_shifts(std::vector<Shift> of_lines) {
  std::ranges::sort(of_lines, {}, &Shift::from);
  for (const Shift& shift : of_lines) {
    if (shift.by != (shifts_.empty() ? 0 : shifts_.back().by)) shifts_.push_back(shift);
  }
}

bool Edit::has_change_between(support::Index first, support::Index last) const {
  const auto next = std::ranges::upper_bound(lines_after_changes_, first);
  return next != lines_after_changes_.end() && *next <= last;
}

support::Index Edit::moved(support::Index line) const {
  const auto next = std::ranges::upper_bound(shifts_, line, {}, &Shift::from);
  return next == shifts_.begin() ? line : static_cast<support::Index>(line + std::prev(next)->by);
}

}  // namespace memcontract::extract
