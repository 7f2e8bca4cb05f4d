#include "checker/check/limits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/check/rules.hpp"
#include "checker/diff/fields.hpp"
#include "contract/names.hpp"

namespace memcontract {

std::vector<Limit> limits_of(const Contract& contract, const Snapshot& snapshot) {
  std::vector<Limit> limits;
  for (const Api& api : snapshot.apis) {
    // An exact key beats a pattern, and a longer pattern a shorter one.
    const auto rank = [&](const ApiPromise& promise) {
      return std::tuple(name_matches(promise.key, api.name), promise.key == api.name, promise.key.size());
    };
    const auto best = std::ranges::max_element(contract.apis, {}, rank);
    if (best != contract.apis.end() && std::get<0>(rank(*best)) && best->budget)
      limits.push_back({"api", api.name, *best->budget, best->position});
  }
  return limits;
}

void check_limits_kept(const Release& release, const std::vector<Limit>& limits, Ledger& ledger) {
  std::map<std::pair<std::string_view, std::string_view>, const Limit*> current;
  for (const Limit& limit : limits) current[{limit.kind, limit.subject}] = &limit;
  for (const Limit& promised : release.limits) {
    const auto found = current.find({promised.kind, promised.subject});
    const Limit* now = found == current.end() ? nullptr : found->second;
    if (now != nullptr && now->budget <= promised.budget) continue;
    // check_api_growth() speaks for an API that is no longer measured.
    if (promised.kind == "api" &&
        !std::ranges::binary_search(release.now.snapshot().apis, promised.subject, {}, &Api::name))
      continue;
    const Remark place = ledger.at(now != nullptr ? now->position : Position{}, "");
    Finding finding{.rule = "budget-raised",
                    .subject = promised.subject,
                    .release = release.name,
                    .was = promised.budget,
                    .file = place.file,
                    .line = place.line};
    if (now != nullptr) finding.now = now->budget;
    finding.message =
        now != nullptr ? fmt::format("the budget of '{}' rose from {} to {} since release {}",
                                     promised.subject, promised.budget, bytes_text(now->budget), release.name)
                       : fmt::format("'{}' has lost the budget of {} that release {} promised",
                                     promised.subject, bytes_text(promised.budget), release.name);
    // Waiving the growth also covers a budget that rises to the same ceiling.
    const Claim claim{{promised.subject}, now != nullptr ? now->budget : promised.budget};
    const std::string growth_rule = promised.kind + "-grew";
    const Waiver* growth = now != nullptr && find_rule(growth_rule) != nullptr
                               ? ledger.waiver_for(growth_rule, claim, release.name)
                               : nullptr;
    ledger.report(std::move(finding), claim,
                  growth != nullptr ? std::vector{growth} : std::vector<const Waiver*>{});
  }
}

}  // namespace memcontract
