#include "checker/explain/coverage.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace memcontract::explain {

std::vector<CoverageGap> coverage_gaps(const check::TargetSummary& target) {
  std::vector<CoverageGap> gaps;
  std::map<std::tuple<model::Outcome, check::ItemKind, std::string_view>, std::size_t> places;
  std::set<std::pair<std::size_t, std::string_view>> remedies;
  for (const check::Account& account : target.ledger) {
    const auto& [outcome, basis, reason, remedy] = account.judgement;
    if (outcome == model::Outcome::held) continue;
    const auto [place, is_first] = places.try_emplace({outcome, account.kind, reason}, gaps.size());
    if (is_first) gaps.push_back({.outcome = outcome, .kind = account.kind, .reason = reason});
    CoverageGap& gap = gaps[place->second];
    gap.accounts.push_back(&account);
    if (!remedy.empty() && remedies.emplace(place->second, remedy).second) gap.remedies.push_back(remedy);
  }
  std::ranges::stable_sort(gaps, std::greater{}, &CoverageGap::outcome);
  return gaps;
}

}  // namespace memcontract::explain
