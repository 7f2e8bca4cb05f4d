#include "checker/report/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace memcontract::report {

std::string place_text(const std::string& file, int line) {
  if (file.empty()) return {};
  return line > 0 ? fmt::format("{}:{}: ", file, line) : file + ": ";
}

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-./:+@").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return text;
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string account_text(const check::Account& account) {
  const bool is_function = account.kind == check::ItemKind::api ||
                           account.kind == check::ItemKind::function ||
                           account.kind == check::ItemKind::stack;
  if (account.kind == check::ItemKind::file) return account.file;
  return place_text(account.file, account.line) + (account.kind == check::ItemKind::site
                                                       ? "in " + account.subject + "()"
                                                   : is_function ? account.subject + "()"
                                                                 : "'" + account.subject + "'");
}

std::string grouped_count(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", support::grouped_number(static_cast<std::int64_t>(count)), noun,
                     count == 1 ? "" : "s");
}

std::string_view item_noun(check::ItemKind kind) {
  if (kind == check::ItemKind::api) return "API";
  return kind == check::ItemKind::static_ram ? "figure" : check::item_kind_name(kind);
}

std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return c != '\n' && c != '\t' && std::iscntrl(c) != 0; }, '?');
  return text;
}

std::string room_history(const check::Room& room) {
  std::vector<std::string> steps;
  for (const check::Room::Step& step : room.steps) {
    if (!step.left) continue;
    steps.push_back(
        fmt::format("{} {}{}", *step.left, step.release.empty() ? "now" : "in " + step.release,
                    step.fields.empty() ? "" : fmt::format(" (spent on {})", fmt::join(step.fields, ", "))));
  }
  return fmt::format("{}", fmt::join(steps, ", "));
}

std::string_view verdict_name(check::Verdict verdict) {
  constexpr std::array<std::string_view, 3> names = {"pass", "fail", "inconclusive"};
  return names.at(static_cast<std::size_t>(verdict));
}

}  // namespace memcontract::report
