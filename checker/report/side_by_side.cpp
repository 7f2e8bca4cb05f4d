#include "checker/report/side_by_side.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "checker/report/escape.hpp"

namespace memcontract::report {
namespace {

constexpr std::size_t most_declaration_width = 36;
constexpr std::size_t most_field_rows = 40;

std::string field_cell(const model::Field* field) {
  if (field == nullptr) return {};
  const std::string size = field->flexible    ? fmt::format("n*{}", field->element_size)
                           : field->bit_field ? fmt::format(":{}", field->size_bits)
                                              : std::to_string(field->size_bits / 8);
  // The name matters more than the type, so it is the type that gets cut.
  const std::size_t room =
      most_declaration_width - std::min(field->name.size() + 1, most_declaration_width - 8);
  const std::string type =
      field->type.size() <= room ? field->type : fmt::format("{:.{}}...", clean_text(field->type), room - 3);
  return clean_text(
      fmt::format("{:>6} {:>5}  {} {}", support::offset_text(field->offset_bits), size, type, field->name));
}

/// The sign and the ANSI colour of a row.
std::pair<char, int> row_style(diff::FieldChange change) {
  switch (change) {
    case diff::FieldChange::none:
      return {'|', 0};
    case diff::FieldChange::added:
      return {'+', 32};
    case diff::FieldChange::removed:
      return {'-', 31};
    case diff::FieldChange::moved:
      return {'>', 36};
    default:
      return {'~', 33};
  }
}

/// A short type shows whole. Of a long one, only the fields that changed and their neighbours do.
std::vector<bool> rows_to_show(const std::vector<diff::FieldPair>& rows) {
  constexpr std::size_t most_whole = 10;
  const auto is_cause = [](const diff::FieldPair& row) {
    return row.change != diff::FieldChange::none && row.change != diff::FieldChange::moved;
  };
  const bool only_moves = std::ranges::none_of(rows, is_cause);
  const auto changed = [&](std::size_t i) {
    return i < rows.size() && (only_moves ? rows[i].change == diff::FieldChange::moved : is_cause(rows[i]));
  };
  std::vector<bool> shown(rows.size());
  for (std::size_t i = 0, count = 0; i < rows.size() && count < most_field_rows; ++i) {
    shown[i] = rows.size() <= most_whole || changed(i - 1) || changed(i) || changed(i + 1);
    count += shown[i] ? 1 : 0;
  }
  return shown;
}

}  // namespace

std::vector<diff::FieldPair> field_rows(const diff::TypeChange& change) {
  std::map<std::pair<const model::Field*, const model::Field*>, diff::FieldChange> reported;
  for (const diff::FieldPair& field : change.fields) reported[{field.was, field.now}] = field.change;
  std::vector<diff::FieldPair> pairs = diff::match_fields(*change.was, *change.now);
  std::map<const model::Field*, diff::FieldPair> removed;
  for (diff::FieldPair& pair : pairs) {
    const auto found = reported.find({pair.was, pair.now});
    pair.change = found == reported.end() ? diff::FieldChange::none : found->second;
    if (pair.now == nullptr) removed[pair.was] = pair;
  }
  std::vector<diff::FieldPair> rows;
  const auto add_removed_from = [&](const model::Field* field) {
    for (; removed.contains(field); ++field) rows.push_back(removed.at(field));
  };
  add_removed_from(change.was->fields.data());
  for (const diff::FieldPair& pair : pairs) {
    if (pair.now == nullptr) break;
    rows.push_back(pair);
    if (pair.was != nullptr) add_removed_from(pair.was + 1);
  }
  return rows;
}

std::string side_by_side(const diff::TypeChange& change, Colour colour) {
  const std::vector<diff::FieldPair> rows = field_rows(change);
  const std::vector<bool> shown = rows_to_show(rows);
  const auto head = [](const char* side) { return fmt::format("{:>6} {:>5}  {}", "offset", "size", side); };
  std::size_t width = head("old").size();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (shown[i]) width = std::max(width, field_cell(rows[i].was).size());
  }
  std::string text;
  const auto add = [&](const std::string& was, char sign, const std::string& now, int code) {
    const std::string line = fmt::format("{:{}}  {}{}{}", was, width, sign, now.empty() ? "" : " ", now);
    text += colour == Colour::on && code != 0 ? fmt::format("  \x1b[{}m{}\x1b[0m\n", code, line)
                                              : "  " + line + '\n';
  };
  add(head("old"), '|', head("new"), 2);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto [sign, code] = row_style(rows[i].change);
    if (shown[i]) {
      add(field_cell(rows[i].was), sign, field_cell(rows[i].now), code);
    } else if (i == 0 || shown[i - 1]) {
      add("   ...", '|', "   ...", 2);
    }
  }
  return text;
}

}  // namespace memcontract::report
