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

std::string yaml_text(const std::string& text) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '/' || c == '.';
  };
  const bool word =
      !text.empty() && (std::isalpha(static_cast<unsigned char>(text[0])) != 0 || text[0] == '_');
  const bool keyword =
      text == "null" || text == "Null" || text == "NULL" || text == "true" || text == "false";
  return word && !keyword && std::ranges::all_of(text, plain) ? text : fmt::format("{:?}", text);
}

std::string waiver_yaml(const contract::Waiver& waiver) {
  std::string text = fmt::format("- {{rule: {}, subject: {}", waiver.rule, yaml_text(waiver.subject));
  if (waiver.up_to) text += fmt::format(", up_to: {}", *waiver.up_to);
  for (const std::string& release : waiver.releases) {
    text += fmt::format("{}{:?}", &release == waiver.releases.data() ? ", releases: [" : ", ", release);
  }
  if (!waiver.releases.empty()) text += ']';
  if (!waiver.target.empty()) text += ", target: " + yaml_text(waiver.target);
  return text + ", reason: Say why here.}";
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
