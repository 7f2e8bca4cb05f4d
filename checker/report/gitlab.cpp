// GitLab's Code Quality report.
#include <fmt/core.h>

#include <array>
#include <nlohmann/json.hpp>

#include "checker/formats/json_file.hpp"
#include "checker/report/ci.hpp"
#include "checker/report/payments.hpp"

namespace memcontract::report {

std::string check_gitlab(const check::CheckResult& result, const Locator& locate) {
  constexpr std::array severities = {"critical", "major", "minor", "info", "info"};  // by Level
  formats::Json items = formats::Json::array();
  const auto add = [&](const Message& message, const std::string& description) {
    const check::Remark place = anchor_of(message, result, locate);
    items.push_back({{"description", description},
                     {"check_name", message.rule},
                     {"fingerprint", message.identity},
                     {"severity", severities.at(static_cast<std::size_t>(message.level))},
                     {"location", {{"path", place.file}, {"lines", {{"begin", place.line}}}}}});
  };
  for (const std::string& line : lead_lines(result))
    add({.level = Level::note,
         .rule = "this-change",
         .identity = fmt::format("{:016x}", support::digest_of(line))},
        line);
  for (const Message& message : messages_by_subject(result)) {
    // The description is all that a merge request shows.
    const std::string more = message.waiver != nullptr ? "; waived: " + message.waiver->reason
                             : message.details.empty() ? ""
                                                       : "; " + message.details.front().message;
    add(message, title_of(message, result, locate) + more);
  }
  for (const Message& message : approval_messages(result)) add(message, message.headline.message);
  return formats::json_text(items);
}

}  // namespace memcontract::report
