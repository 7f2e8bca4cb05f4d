// A waiver as YAML, and as a sentence.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "contract/source.hpp"
#include "contract/waivers_file.hpp"
#include "contract/waivers_v1.hpp"

namespace memcontract::contract {
namespace {

std::string amount_yaml(const Figure& figure) {
  return number_in(figure.amount) ? figure_text(figure) : yaml_text(figure.amount);
}

std::string label_yaml(const std::string& label) {
  std::string word = label;
  std::erase(word, ' ');
  return yaml_text(word) == word && !label.ends_with(' ') && !label.starts_with(' ') ? label
                                                                                     : yaml_text(label);
}

std::string figures_yaml(const std::vector<Figure>& figures) {
  if (figures.size() == 1 && figures.front().label == label::bytes) return amount_yaml(figures.front());
  std::vector<std::string> entries;
  std::set<std::string> written;
  for (const Figure& first : figures) {
    if (!written.insert(first.label).second) continue;
    std::vector<std::string> amounts;
    for (const Figure& figure : figures) {
      if (figure.label == first.label) amounts.push_back(amount_yaml(figure));
    }
    entries.push_back(
        label_yaml(first.label) + ": " +
        (amounts.size() == 1 ? amounts.front() : fmt::format("[{}]", fmt::join(amounts, ", "))));
  }
  return fmt::format("{{{}}}", fmt::join(entries, ", "));
}

}  // namespace

std::string figure_sentence(const Figure& figure) {
  const std::string text = figure_text(figure);
  if (figure.label == label::bytes) return text + " bytes";
  if (figure.label == label::apps) return fmt::format("apps lack {} bytes, and may run out of memory", text);
  if (figure.label.starts_with(label::generation)) return fmt::format("{} bytes {} apps", text, figure.label);
  if (figure.label == "left") return text + " left";
  if (figure.label == "more") return text + " more bytes";
  const std::size_t in = std::min(figure.label.find(" in"), figure.label.size());
  const std::string verb = figure.label.substr(0, in);
  const std::size_t when = std::min(text.find(" when "), text.size());
  const bool is_in_bytes =
      verb == label::takes || verb == label::keeps || verb == label::leaks || verb == "asks";
  return fmt::format("{} {}{}{}{}", verb == "asks" ? "asks for" : verb, text.substr(0, when),
                     is_in_bytes ? " bytes" : "", text.substr(when), figure.label.substr(in));
}

std::string yaml_text(const std::string& text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '/' || c == '.';
  };
  const bool starts_as_word =
      !text.empty() && (std::isalpha(static_cast<unsigned char>(text[0])) != 0 || text[0] == '_');
  const std::string lower = lower_case(text);
  const bool is_keyword = lower == "null" || lower == "true" || lower == "false";
  return starts_as_word && !is_keyword && std::ranges::all_of(text, is_plain) ? text
                                                                              : fmt::format("{:?}", text);
}

std::string waiver_yaml(const Waiver& waiver) {
  std::string text = fmt::format("- {{rule: {}, subject: {}, accepted: {}", waiver.rule,
                                 yaml_text(waiver.subject), figures_yaml(waiver.accepted));
  if (!waiver.since.empty()) text += fmt::format(", since: {:?}", waiver.since);
  std::vector<std::string> grants;
  grants.reserve(waiver.grants.size());
  for (const auto& [release, bytes] : waiver.grants)
    grants.push_back(fmt::format("{:?}: {}", release, bytes));
  if (!grants.empty()) text += fmt::format(", grants: {{{}}}", fmt::join(grants, ", "));
  if (!waiver.target.empty()) text += ", target: " + yaml_text(waiver.target);
  return fmt::format("{}, reason: {}}}", text,
                     waiver.reason.empty() ? std::string(placeholder_reason) : yaml_text(waiver.reason));
}

std::string waiver_sentence(const Waiver& waiver) {
  std::string text = fmt::format("{} of '{}'", waiver.rule, waiver.subject);
  if (waiver.ceilings) text += ceilings_text(*waiver.ceilings);
  for (const Figure& figure : waiver.accepted)
    text += (&figure == &waiver.accepted.front() ? ": " : ", ") + figure_sentence(figure);
  if (!waiver.since.empty()) text += ", since release " + waiver.since;
  for (const auto& [release, bytes] : waiver.grants)
    text += fmt::format(", with a grant of {} bytes to the apps of {}", bytes, release);
  return waiver.target.empty() ? text : text + ", on " + waiver.target;
}

}  // namespace memcontract::contract
