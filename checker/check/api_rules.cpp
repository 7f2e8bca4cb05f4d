// What the contract says of APIs: their budgets, and that their names exist and stay listed.
#include <fmt/format.h>

#include <algorithm>

#include "checker/check/api_requests.hpp"
#include "checker/check/rules.hpp"
#include "checker/diff/fields.hpp"
#include "contract/names.hpp"

namespace memcontract::check {
namespace {

bool any_matches(const std::vector<std::string>& patterns, const std::string& name) {
  return std::ranges::any_of(
      patterns, [&](const std::string& pattern) { return contract::name_matches(pattern, name); });
}

void check_api_budget(const model::Snapshot& snapshot, const model::Api& api, const Limit& limit,
                      Ledger& ledger) {
  if (api.bounded && !api.unknown.empty()) {
    ledger.note({api.file, api.line,
                 fmt::format("the budget of {}() leaves out, or only estimates, what has no source: {}()",
                             api.name, fmt::join(api.unknown, "(), "))});
  }
  if (!api.bounded) {
    const Remark why = unbounded_places(snapshot, api).front();
    ledger.problem(
        {why.file, why.line, fmt::format("{}() has a budget, but no bound: {}", api.name, why.message)});
  } else if (api.bytes > limit.budget) {
    ledger.report({.rule = "over-budget",
                   .subject = api.name,
                   .was = limit.budget,
                   .now = api.bytes,
                   .file = api.file,
                   .line = api.line,
                   .message = fmt::format("one call of {}() can take {} of heap, above its budget of {}",
                                          api.name, support::bytes_text(api.bytes), limit.budget),
                   .details = {ledger.at(limit.position, "the budget is set here")},
                   .help = {fmt::format("`memcontract explain {}` shows who allocates what", api.name)}},
                  {{api.name}, api.bytes});
  }
}

}  // namespace

const model::Api* find_api(const model::Snapshot& snapshot, const std::string& name) {
  const auto found = std::ranges::lower_bound(snapshot.apis, name, {}, &model::Api::name);
  return found != snapshot.apis.end() && found->name == name ? &*found : nullptr;
}

void report_api_growth(const Release& release, Finding finding, const std::vector<diff::TypePair>& types,
                       Ledger& ledger) {
  const model::Api* was = find_api(release.then.snapshot(), finding.subject);
  const model::Api* now = find_api(release.now.snapshot(), finding.subject);
  if (now != nullptr)
    finding.help = {fmt::format("`memcontract explain {}` shows who allocates what", now->name)};
  // One decision about a type covers what it adds here.
  std::vector<const contract::Waiver*> inherited;
  std::optional<Decision> decision;
  for (const diff::TypePair& pair : types) {
    const std::vector<const contract::Waiver*>& waivers = release.allowance(pair, ledger).waivers;
    inherited.insert(inherited.end(), waivers.begin(), waivers.end());
    const diff::TypePair root = release.types.cause_of(pair);
    if (waivers.empty() || types.size() == 1) finding.cause = growth_cause(release, root, ledger);
    if (waivers.empty()) decision = {"type-grew", release.growth_claim(root)};
  }
  if (decision) inherited.clear();
  // A ceiling that was granted for a bounded API must not cover the loss of the bound.
  const bool lost_bound = was != nullptr && now != nullptr && was->bounded && !now->bounded;
  const Claim claim{{lost_bound ? finding.subject + ":unbounded" : finding.subject},
                    std::max(*finding.now, now != nullptr ? now->bytes : 0)};
  ledger.report(std::move(finding), claim, inherited, decision);
}

void report_missing_name(const std::string& name, const char* key, contract::Position position,
                         Ledger& ledger) {
  const Remark place = ledger.at(position, "");
  ledger.report(
      {.rule = "type-missing",
       .subject = name,
       .file = place.file,
       .line = place.line,
       .message = fmt::format("'{}' under `{}` matches no function that the build defines", name, key)},
      {{name}});
}

void check_apis_kept(const Release& release, Ledger& ledger) {
  const model::Snapshot& then = release.then.snapshot();
  const model::Snapshot& now = release.now.snapshot();
  std::size_t unmeasured = 0;
  for (const model::Api& api : now.apis) {
    const bool is_renamed =
        release.code && std::ranges::any_of(release.code->renamed,
                                            [&](const auto& names) { return names.second == api.name; });
    if (!is_renamed && find_api(then, api.name) == nullptr && !any_matches(then.coverage.apis, api.name))
      ++unmeasured;
  }
  if (unmeasured > 0) {
    ledger.note(
        {.message = fmt::format("not covered, because release {} did not measure them: {} of the APIs",
                                release.name, unmeasured)});
  }
  for (const model::Api& api : then.apis) {
    if (!now.coverage.sources || any_matches(now.coverage.apis, api.name)) continue;
    // A function that left the code costs nothing, and one that has a new name is held under that.
    if (release.code && (release.code->gone.contains(api.name) || release.code->renamed.contains(api.name)))
      continue;
    const Remark place = ledger.at({}, "");
    ledger.report({.rule = "budget-raised",
                   .subject = api.name,
                   .release = release.name,
                   .was = api.bytes,
                   .file = place.file,
                   .message = fmt::format("{}() is no longer under `apis`, as it was in release {}", api.name,
                                          release.name),
                   .help = {"put it back, so that its heap use stays checked"}},
                  {{api.name}, api.bytes});
  }
}

void check_api_promises(const Build& build, const std::vector<Limit>& limits, Ledger& ledger) {
  const contract::Contract& contract = ledger.contract();
  const model::Snapshot& snapshot = build.snapshot();
  if (!snapshot.coverage.sources) {
    if (!contract.apis.empty()) {
      ledger.problem(ledger.at(contract.apis.front().position,
                               "APIs are measured from sources, and this target has no `build`"));
    }
    return;
  }
  for (const Limit& limit : limits) {
    if (limit.kind == "api") check_api_budget(snapshot, *find_api(snapshot, limit.subject), limit, ledger);
  }
  // A file that could not be read may be the one that defines a name.
  if (!snapshot.problems.empty()) return;
  for (const contract::ApiPromise& promise : contract.apis) {
    const auto matches = [&](const model::Api& api) { return contract::name_matches(promise.key, api.name); };
    if (find_api(snapshot, promise.key) == nullptr && std::ranges::none_of(snapshot.apis, matches)) {
      report_missing_name(promise.key, "apis", promise.position, ledger);
    }
  }
  for (const contract::CallTargets& entry : contract.calls) {
    for (const std::string& name : snapshot.unmatched) {
      if (name == entry.caller || std::ranges::count(entry.callees, name) > 0)
        report_missing_name(name, "calls", entry.position, ledger);
    }
  }
}

}  // namespace memcontract::check
