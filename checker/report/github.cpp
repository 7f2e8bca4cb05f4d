// Workflow commands, which GitHub Actions turns into annotations.
#include <fmt/core.h>

#include <map>

#include "checker/report/ci.hpp"
#include "checker/report/escape.hpp"
#include "checker/report/payments.hpp"

namespace memcontract::report {
namespace {

std::string command_text(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : clean_text(text)) {
    escaped += special.find(c) != std::string_view::npos ? fmt::format("%{:02X}", static_cast<int>(c))
                                                         : std::string(1, c);
  }
  return escaped;
}

class Annotations {
 public:
  void add(std::string_view level, const check::Remark& place, const std::string& title, std::string text) {
    while (text.ends_with('\n')) text.pop_back();
    lines_[level].push_back(fmt::format("::{} title={},file={},line={}::{}\n", level,
                                        command_text(title, "%\n:,"), command_text(place.file, "%\n:,"),
                                        place.line, command_text(text, "%\n")));
  }

  /// GitHub shows ten of each level, so the tenth says how many more there are.
  std::string text() {
    constexpr std::size_t most = 10;
    std::string text;
    for (const std::string_view level : {"error", "warning", "notice"}) {
      const std::vector<std::string>& lines = lines_[level];
      const std::size_t shown = lines.size() > most ? most - 1 : lines.size();
      for (std::size_t i = 0; i < shown; ++i) text += lines[i];
      if (shown == lines.size()) continue;
      text +=
          fmt::format("::{0} title=memcontract::{1} more {0}s are left out; the other reports list them\n",
                      level, lines.size() - shown);
    }
    return text;
  }

 private:
  std::map<std::string_view, std::vector<std::string>> lines_;
};

}  // namespace

std::string check_github(const check::CheckResult& result, const Locator& locate) {
  Annotations annotations;
  for (const Message& message : approval_messages(result))
    annotations.add("warning", anchor_of(message, result, locate), "memcontract: " + message.rule,
                    message.headline.message);
  const std::vector<Message> messages = messages_by_cause(result);
  for (const Message& message : messages) {
    const char* const level = message.level <= Level::inconclusive ? "error"
                              : message.level == Level::warning    ? "warning"
                                                                   : "notice";
    annotations.add(level, anchor_of(message, result, locate), "memcontract: " + message.rule,
                    title_of(message, result, locate) + '\n' + message_body(message));
  }
  const std::string tally = tally_text(messages, result);
  std::string lead;
  for (const std::string& line : lead_lines(result)) lead += (lead.empty() ? "" : "\n") + line;
  if (!lead.empty()) lead = fmt::format("::notice title=memcontract::{}\n", command_text(lead, "%\n"));
  return lead + annotations.text() +
         fmt::format("memcontract: {}{}\n", verdict_meaning(result.verdict),
                     tally.empty() ? "" : " (" + tally + ")");
}

}  // namespace memcontract::report
