#include "checker/check/limits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/check/rules.hpp"
#include "checker/diff/fields.hpp"

namespace memcontract::check {

std::vector<Limit> limits_of(const contract::Contract& contract, const contract::Target& target,
                             const model::Snapshot& snapshot) {
  std::vector<Limit> limits;
  const auto add = [&](const char* kind, const std::string& subject, const auto* promise) {
    if (promise != nullptr && promise->budget)
      limits.push_back({kind, subject, *promise->budget, promise->position});
  };
  for (const model::Api& api : snapshot.apis)
    add("api", api.name, contract::promise_for(contract.apis, api.name));
  for (const model::Stack& stack : snapshot.stacks)
    add("stack", stack.name, contract::promise_for(target.stack, stack.name));
  if (target.static_ram) add("static-ram", static_ram_subject, &*target.static_ram);
  for (const contract::Workload& workload : contract.workloads) {
    if (workload.is_of(target.name)) add("workload", workload.name, &workload);
  }
  return limits;
}

const Limit* find_limit(const std::vector<Limit>& limits, std::string_view kind, std::string_view subject) {
  const auto found =
      std::ranges::find_if(limits, [&](const Limit& l) { return l.kind == kind && l.subject == subject; });
  return found == limits.end() ? nullptr : &*found;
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
        !std::ranges::binary_search(release.now.snapshot().apis, promised.subject, {}, &model::Api::name))
      continue;
    // A file that could not be read may be the one that defines the entry point.
    if (now == nullptr && promised.kind == "stack" && !release.now.snapshot().problems.empty()) continue;
    const Remark place = ledger.at(now != nullptr ? now->position : contract::Position{}, "");
    Finding finding{.rule = "budget-raised",
                    .subject = promised.subject,
                    .release = release.name,
                    .was = promised.budget,
                    .file = place.file,
                    .line = place.line};
    if (now != nullptr) finding.now = now->budget;
    finding.message =
        now != nullptr
            ? fmt::format("the budget of '{}' rose from {} to {} since release {}", promised.subject,
                          promised.budget, support::bytes_text(now->budget), release.name)
            : fmt::format("'{}' has lost the budget of {} that release {} promised", promised.subject,
                          support::bytes_text(promised.budget), release.name);
    // Waiving the growth also covers a budget that rises to the same ceiling.
    const Claim claim{{promised.subject}, now != nullptr ? now->budget : promised.budget};
    const std::string growth_rule = promised.kind + "-grew";
    const contract::Waiver* growth = now != nullptr && contract::find_rule(growth_rule) != nullptr
                                         ? ledger.waiver_for(growth_rule, claim, release.name)
                                         : nullptr;
    ledger.report(std::move(finding), claim,
                  growth != nullptr ? std::vector{growth} : std::vector<const contract::Waiver*>{});
  }
}

}  // namespace memcontract::check
