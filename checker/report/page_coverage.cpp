#include "checker/report/page_coverage.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "checker/explain/coverage.hpp"
#include "checker/report/messages.hpp"
#include "checker/report/words.hpp"

namespace memcontract::report {
namespace {

formats::Json gap_data(const explain::CoverageGap& gap) {
  formats::Json items = formats::Json::array();
  for (const check::Account* account : gap.accounts) {
    items.push_back({{"subject", account->subject},
                     {"file", account->file},
                     {"line", account->line},
                     {"remedy", account->judgement.remedy}});
  }
  return {{"outcome", model::outcome_name(gap.outcome)},
          {"what", grouped_count(gap.accounts.size(), item_noun(gap.kind))},
          {"reason", gap.reason},
          {"items", std::move(items)}};
}

}  // namespace

formats::Json coverage_data(const check::TargetSummary& target) {
  formats::Json gaps = formats::Json::array();
  for (const explain::CoverageGap& gap : explain::coverage_gaps(target)) gaps.push_back(gap_data(gap));
  return {{"summary", fmt::format("{}: {}: {}; heap model {}.", target.name, coverage_text(target),
                                  ledger_text(target), target.heap)},
          {"gaps", std::move(gaps)}};
}

}  // namespace memcontract::report
