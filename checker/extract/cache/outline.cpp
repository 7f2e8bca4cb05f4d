#include "checker/extract/cache/outline.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

#include "checker/extract/cache/code_lines.hpp"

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

/// Of the same directives in two texts.
struct Histories {
  std::array<support::Hasher, 2> sides;

  [[nodiscard]] bool differ() const { return sides[0].digest() != sides[1].digest(); }
};

}  // namespace

std::optional<Outline> outline_of(std::string_view text, support::Digest place) {
  Outline outline{.place = place};
  support::Hasher code;
  std::string spelling;
  const bool is_clear = visit_code_lines(text, [&](CodeLine line) {
    const std::optional<MacroLine> macro = as_macro_line(line);
    spell_line(line, macro ? Breaks::are_blanks : Breaks::count, spelling);
    if (macro) {
      outline.macros.append(macro->name) += '\n';
      outline.bodies.push_back(support::digest_of(spelling));
      outline.positions.push_back(outline.lines.size());
    } else {
      code.add(spelling);
      outline.lines.push_back(line.front().line);
    }
  });
  outline.code = code.digest();
  return is_clear ? std::optional(std::move(outline)) : std::nullopt;
}

std::optional<Edit> Edit::between(const Outline& before, const Outline& after) {
  if (before.place != after.place || before.code != after.code || before.lines.size() != after.lines.size())
    return std::nullopt;
  Edit edit;
  for (std::size_t at = 0; at < before.lines.size(); ++at) {
    const std::int64_t by = std::int64_t{after.lines[at]} - before.lines[at];
    if (by != (edit.shifts_.empty() ? 0 : edit.shifts_.back().by))
      edit.shifts_.push_back({before.lines[at], by});
  }
  std::unordered_map<std::string_view, Histories> by_name;
  std::map<support::Index, Histories> by_position;
  const auto add_side = [&](const Outline& outline, std::size_t side) {
    std::string_view names = outline.macros;
    for (std::size_t at = 0; at < outline.bodies.size(); ++at) {
      const std::string_view name = names.substr(0, names.find('\n'));
      names.remove_prefix(name.size() + 1);
      by_name[name].sides.at(side).add(outline.bodies[at]).add(outline.positions[at]);
      by_position[outline.positions[at]].sides.at(side).add(outline.bodies[at]);
    }
  };
  add_side(before, 0);
  add_side(after, 1);
  for (const auto& [name, histories] : by_name) {
    if (histories.differ()) edit.macros_.emplace_back(name);
  }
  for (const auto& [position, histories] : by_position) {
    if (histories.differ() && position < before.lines.size())
      edit.lines_after_macros_.push_back(before.lines[position]);
  }
  return edit;
}

bool Edit::changes_macros_between(support::Index first, support::Index last) const {
  const auto next = std::ranges::upper_bound(lines_after_macros_, first);
  return next != lines_after_macros_.end() && *next <= last;
}

support::Index Edit::moved(support::Index line) const {
  const auto next = std::ranges::upper_bound(shifts_, line, {}, &Shift::from);
  return next == shifts_.begin() ? line : static_cast<support::Index>(line + std::prev(next)->by);
}

}  // namespace memcontract::extract
