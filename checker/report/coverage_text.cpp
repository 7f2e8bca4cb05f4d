// `explain coverage` for a terminal: what is not held, why, and the contract lines that would hold it.
#include <fmt/format.h>

#include <span>

#include "checker/explain/coverage.hpp"
#include "checker/report/messages.hpp"
#include "checker/report/text.hpp"
#include "checker/report/words.hpp"

namespace memcontract::report {
namespace {

constexpr std::size_t most_listed = 10;

std::string gap_text(const explain::CoverageGap& gap) {
  std::string text = fmt::format("\n{}: {}{}\n", model::outcome_name(gap.outcome),
                                 support::count_text(gap.accounts.size(), item_noun(gap.kind)),
                                 gap.reason.empty() ? "" : ", because " + gap.reason);
  const std::size_t shown = std::min(most_listed, gap.accounts.size());
  for (const check::Account* account : std::span(gap.accounts).first(shown))
    text += fmt::format("  {}\n", account_text(*account));
  if (shown < gap.accounts.size())
    text += fmt::format("  and {} more, which --format json lists\n", gap.accounts.size() - shown);
  if (gap.remedies.empty()) return text;
  // A line for each of many types would only repeat the list.
  return text + fmt::format("  help: to hold {}, add `{}` to the contract{}\n",
                            gap.accounts.size() == 1   ? "it"
                            : gap.remedies.size() == 1 ? "them"
                                                       : "the first",
                            gap.remedies.front(),
                            gap.remedies.size() == 1 ? "" : ", and likewise for the others");
}

}  // namespace

std::string coverage_explanation_text(const check::CheckResult& result) {
  std::string text;
  for (const check::TargetSummary& target : result.targets) {
    text += fmt::format("{}{}: {}: {}\n", text.empty() ? "" : "\n", target.name, coverage_text(target),
                        ledger_text(target));
    for (const explain::CoverageGap& gap : explain::coverage_gaps(target)) text += gap_text(gap);
  }
  if (!result.problems.empty()) text += '\n';
  for (const auto& [target, remark] : result.problems)
    text += fmt::format("{}inconclusive: {}\n", place_text(remark.file, remark.line), remark.message);
  return printable(std::move(text));
}

}  // namespace memcontract::report
