// Results for code review and CI systems. docs/reference/commands.md says how each one is shown.
#pragma once

#include <string>
#include <vector>

#include "checker/diff/diff.hpp"
#include "checker/report/messages.hpp"

namespace memcontract::report {

/// Short enough for a GitHub comment, and so for a job summary.
std::string check_markdown(const check::CheckResult& result);
std::string diff_markdown(const std::vector<diff::TypeChange>& changes);

std::string check_sarif(const check::CheckResult& result, const Locator& locate, const std::string& version);
std::string check_gitlab(const check::CheckResult& result, const Locator& locate);
std::string check_junit(const check::CheckResult& result, const Locator& locate);
std::string check_github(const check::CheckResult& result, const Locator& locate);

}  // namespace memcontract::report
