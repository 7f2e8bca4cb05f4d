// `diff` as text. A type that only grew with one of its members is listed under that member's type.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "checker/report/side_by_side.hpp"
#include "checker/report/text.hpp"
#include "checker/report/words.hpp"

namespace memcontract::report {
namespace {

using Changes = std::vector<const diff::TypeChange*>;

/// `lead`, then the items, wrapped.
std::string wrapped_list(const std::string& lead, const std::vector<std::string>& items) {
  constexpr std::size_t width = 110;
  std::string text = lead;
  std::size_t line_start = 0;
  for (const std::string& item : items) {
    if (text.size() - line_start + item.size() + 2 > width && &item != items.data()) {
      line_start = text.size() + 1;
      text += "\n   ";
    }
    text += ' ' + item + (&item == &items.back() ? "\n" : ",");
  }
  return text;
}

std::string change_headline(const diff::TypeChange& change) {
  const model::Type& was = *change.was;
  const model::Type& now = *change.now;
  std::string text = fmt::format("{}'{}' ", place_text(now.file, now.line), now.name);
  if (change.change == diff::Change::renamed) return text + fmt::format("was renamed from '{}'\n", was.name);
  if (was.name != now.name) text += fmt::format("(was '{}') ", was.name);
  if (was.size == now.size)
    return text + fmt::format("changed, and still takes {}\n", support::bytes_text(now.size));
  return text + fmt::format("{} from {} to {} ({:+})\n", diff::change_name(change.change), was.size,
                            support::bytes_text(now.size), now.size - was.size);
}

struct ChangeStyle {
  bool brief = false;       ///< list only the fields that changed most
  bool with_table = false;  ///< show the old fields beside the new
  Colour colour = Colour::off;
};

std::string change_text(const diff::TypeChange& change, const Changes& effects, const ChangeStyle& style) {
  std::string text;
  // Fields that were only pushed along say nothing new.
  const auto moved = [](const diff::FieldPair& field) { return field.change == diff::FieldChange::moved; };
  const bool only_moves = std::ranges::all_of(change.fields, moved);
  std::vector<diff::FieldPair> fields = change.fields;
  if (!only_moves) std::erase_if(fields, moved);
  constexpr std::size_t brief_lines = 3;
  const std::size_t shown = style.brief && fields.size() > brief_lines + 1 ? brief_lines : fields.size();
  if (shown < fields.size()) {
    const int direction = change.change == diff::Change::shrank ? 1 : -1;
    std::ranges::stable_sort(fields, {}, [&](const diff::FieldPair& field) {
      const auto bits = [](const model::Field* side) { return side == nullptr ? 0 : side->size_bits; };
      return direction * (bits(field.now) - bits(field.was));
    });
  }
  for (std::size_t i = 0; i < shown; ++i) text += "  " + diff::describe(fields[i]) + '\n';
  if (shown < fields.size()) text += fmt::format("  and {} more fields\n", fields.size() - shown);
  if (change.fields.empty() && change.was->align != change.now->align) {
    text += fmt::format("  its alignment went from {} to {}\n", change.was->align, change.now->align);
  }
  std::vector<std::string> containing_types;
  for (const diff::TypeChange* effect : effects) {
    containing_types.push_back(
        fmt::format("{} ({} -> {})", effect->now->name, effect->was->size, effect->now->size));
  }
  if (!containing_types.empty()) text += wrapped_list("  and with it:", containing_types);
  const std::string headline = printable(change_headline(change));
  return (style.colour == Colour::on ? "\x1b[1m" + headline.substr(0, headline.size() - 1) + "\x1b[0m\n"
                                     : headline) +
         printable(text) +
         (style.with_table && !change.fields.empty() ? side_by_side(change, style.colour) + '\n' : "");
}

}  // namespace

std::string change_totals(const std::vector<diff::TypeChange>& changes) {
  std::map<diff::Change, std::size_t> counts;
  for (const diff::TypeChange& change : changes) ++counts[change.change];
  std::string text;
  for (const auto& [change, count] : counts)
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ",
                        support::grouped_number(static_cast<std::int64_t>(count)), diff::change_name(change));
  return text;
}

std::string diff_text(const std::vector<diff::TypeChange>& changes, Colour colour) {
  if (changes.empty()) return "No type changed.\n";
  std::map<const model::Type*, Changes> effects;
  for (const diff::TypeChange& change : changes) {
    if (change.was != nullptr && change.cause == nullptr) effects[change.now];
  }
  const auto is_effect = [&](const diff::TypeChange& change) {
    return change.cause != nullptr && effects.contains(change.cause);
  };
  std::map<diff::Change, std::vector<std::string>> names;
  for (const diff::TypeChange& change : changes) {
    if (is_effect(change)) effects[change.cause].push_back(&change);
    const std::string former = change.change == diff::Change::renamed ? ", was " + change.was->name : "";
    names[change.change].push_back(fmt::format("{} ({}{})", change.type().name, change.type().size, former));
  }
  // In a long report, changes of size must not drown among the rest.
  constexpr std::size_t most_in_full = 12;
  const bool brief = effects.size() > most_in_full;
  const diff::Change first_listed = brief ? diff::Change::changed : diff::Change::added;
  std::string text;
  std::size_t written = 0;
  for (const diff::TypeChange& change : changes) {
    if (change.change >= first_listed || is_effect(change)) continue;
    text += change_text(change, effects.contains(change.now) ? effects.at(change.now) : Changes{},
                        {.brief = brief, .with_table = ++written <= most_in_full, .colour = colour});
  }
  for (const auto& [change, list] : names) {
    if (change >= first_listed)
      text += printable(wrapped_list(fmt::format("{}:", diff::change_name(change)), list));
  }
  return fmt::format("{}{}Types: {}{}\n", text, text.ends_with("\n\n") ? "" : "\n", change_totals(changes),
                     brief ? ". --format json lists every field" : "");
}

}  // namespace memcontract::report
