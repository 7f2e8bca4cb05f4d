// JUnit XML, for CI services that show test results. A check that did not pass never reads as all green.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "checker/report/ci.hpp"
#include "checker/report/escape.hpp"
#include "checker/report/payments.hpp"

namespace memcontract::report {
namespace {

struct Suite {
  std::string cases;
  std::size_t tests = 0;
  std::size_t failures = 0;
  std::size_t errors = 0;
  std::map<std::string, int> names;
  std::set<std::string_view> rules;  ///< those that have a case

  void add(const std::string& target, std::string name, const std::string& file, const std::string& content) {
    // GitLab keeps only the first of two cases with one name.
    if (const int count = ++names[clean_text(name)]; count > 1) name += fmt::format(" ({})", count);
    cases += fmt::format("    <testcase classname=\"memcontract.{}\" name=\"{}\"{} time=\"0\"{}\n",
                         xml_text(target), xml_text(name),
                         file.empty() ? "" : fmt::format(" file=\"{}\"", xml_text(file)),
                         content.empty() ? "/>" : ">\n      " + content + "\n    </testcase>");
    ++tests;
  }
  [[nodiscard]] std::string counts() const {
    return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="0" time="0")", tests, failures,
                       errors);
  }
};

void add_case(Suite& suite, const std::string& target, const Message& message,
              const check::CheckResult& result, const Locator& locate) {
  const check::Remark place = anchor_of(message, result, locate);
  const std::string title = title_of(message, result, locate);
  const std::string text = xml_text(fmt::format("{}:{}: {}: {}\n{}", place.file, place.line,
                                                level_name(message.level), title, message_body(message)));
  suite.failures += message.level == Level::error ? 1 : 0;
  suite.errors += message.level == Level::inconclusive ? 1 : 0;
  suite.rules.insert(message.rule);
  suite.add(
      target, message.subject.empty() ? message.rule : message.rule + ": " + message.subject, place.file,
      message.level > Level::inconclusive ? fmt::format("<system-out>{}</system-out>", text)
                                          : fmt::format(R"(<{0} type="{1}" message="{2}">{3}</{0}>)",
                                                        message.level == Level::error ? "failure" : "error",
                                                        message.rule, xml_text(title), text));
}

}  // namespace

std::string check_junit(const check::CheckResult& result, const Locator& locate) {
  std::map<std::string, Suite> suites;
  const std::vector<Message> messages = messages_by_subject(result);
  for (const Message& message : messages) {
    const std::string target = message.target.empty() ? "contract" : message.target;
    add_case(suites[target], target, message, result, locate);
  }
  for (const check::TargetSummary& target : result.targets) {
    Suite& suite = suites[target.name];
    // Where something could not be measured, a rule with no finding has not passed.
    if (suite.errors > 0) continue;
    for (const check::Rule* rule : check::all_rules()) {
      const bool was_applied = rule->id != check::RuleId::contract_loosened || !result.against.empty();
      if (was_applied && !suite.rules.contains(rule->name))
        suite.add(target.name, std::string(rule->name), "", "");
    }
  }
  Suite all;
  if (const std::vector<std::string> lead = lead_lines(result); !lead.empty()) {
    Suite change;
    for (const std::string& line : lead) change.add("this change", line, "", "");
    all.cases = fmt::format("  <testsuite name=\"this change\" {}>\n{}  </testsuite>\n", change.counts(),
                            change.cases);
    all.tests = change.tests;
  }
  for (const auto& [name, suite] : suites) {
    all.cases += fmt::format("  <testsuite name=\"{}\" {}>\n{}  </testsuite>\n", xml_text(name),
                             suite.counts(), suite.cases);
    all.tests += suite.tests;
    all.failures += suite.failures;
    all.errors += suite.errors;
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"memcontract\" {}>\n{}</testsuites>\n",
      all.counts(), all.cases);
}

}  // namespace memcontract::report
