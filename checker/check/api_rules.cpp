// api-grew, and what the contract says of APIs.
#include <fmt/core.h>

#include <algorithm>

#include "checker/check/advice.hpp"
#include "checker/check/api_requests.hpp"
#include "checker/check/requests.hpp"
#include "checker/check/rules.hpp"
#include "checker/diff/fields.hpp"
#include "contract/names.hpp"

namespace memcontract {
namespace {

const Api* find_api(const Snapshot& snapshot, const std::string& name) {
  const auto found = std::ranges::lower_bound(snapshot.apis, name, {}, &Api::name);
  return found != snapshot.apis.end() && found->name == name ? &*found : nullptr;
}

bool any_matches(const std::vector<std::string>& patterns, const std::string& name) {
  return std::ranges::any_of(patterns,
                             [&](const std::string& pattern) { return name_matches(pattern, name); });
}

Remark change_remark(const RequestChange& change) {
  const Allocation& request = *change.now.request;
  const Remark& place = change.now.places.front();
  std::string text = fmt::format("{}() asks for {}", place.message, request_text(request));
  if (!request.type.empty()) text += fmt::format(" for '{}'", request.type);
  if (change.now.count > 1) text += fmt::format(", {} times", change.now.count);
  if (change.newly_repeats) {
    text += ", now any number of times";
  } else {
    text += change.was == nullptr ? ", which is new" : ", up from " + request_text(*change.was);
  }
  return {place.file, place.line, text};
}

/// The grown types that account for all of an API's growth; none if anything else adds to it.
std::vector<TypePair> types_behind(const Release& release, const std::vector<RequestChange>& changes,
                                   Bytes growth) {
  std::vector<TypePair> types;
  for (const auto& [now, was, newly_repeats] : changes) {
    const auto grown = was == nullptr || newly_repeats ? std::vector<TypePair>{}
                                                       : grown_types_behind(release, *was, *now.request);
    if (grown.empty()) return {};
    std::ranges::copy_if(grown, std::back_inserter(types),
                         [&](const TypePair& pair) { return std::ranges::count(types, pair) == 0; });
    const HeapModel& heap = release.now.heap_of(*now.request);
    growth -= saturated(
        std::max<Bytes>(0, price_of(*now.request, heap).cost(0) - price_of(*was, heap).cost(0)), now.count);
    growth = std::max<Bytes>(growth, 0);
  }
  return growth > 0 ? std::vector<TypePair>{} : types;
}

void compare_api(const Release& release, const Api& was, const Api& now, Ledger& ledger) {
  // Figures that two heap models priced cannot be compared, but the requests behind them can.
  const bool comparable =
      release.then.heap() == release.now.heap() &&
      std::ranges::all_of(release.now.snapshot().coverage.allocators, [&](const std::string& name) {
        const Allocation request{.allocator = name};
        return release.then.heap_of(request) == release.now.heap_of(request);
      });
  const bool lost_bound = was.bounded && !now.bounded;
  const bool larger = comparable && now.bytes > was.bytes && (was.bounded || !now.bounded);
  if (comparable && was.bounded && now.bounded && !larger) return;
  const std::vector<RequestChange> changes = request_changes(release, was, now);
  if (!lost_bound && !larger && changes.empty()) return;

  Finding finding{.rule = "api-grew",
                  .subject = now.name,
                  .release = release.name,
                  .was = was.bytes,
                  .now = now.bytes,
                  .cost_was = was.bytes,
                  .cost_now = now.bytes,
                  .file = now.file,
                  .line = now.line};
  if (lost_bound) {
    finding.message =
        fmt::format("one call of {}() can now take any amount of heap, and took at most {} in release {}",
                    now.name, bytes_text(was.bytes), release.name);
    finding.details = unbounded_places(release.now.snapshot(), now);
  } else if (now.bounded && larger) {
    finding.message = fmt::format("one call of {}() can take {} of heap, and took at most {} in release {}",
                                  now.name, bytes_text(now.bytes), was.bytes, release.name);
  } else {
    finding.message =
        fmt::format("one call of {}() can take more heap than in release {}", now.name, release.name);
  }
  std::ranges::transform(changes, std::back_inserter(finding.details), change_remark);
  if (finding.details.empty())
    finding.details = {{.message = "its requests are the same, but more of them can happen in one call"}};
  shorten(finding.details);
  finding.help = {fmt::format("`memcontract explain {}` shows who allocates what", now.name)};

  // One decision about a type covers what it adds here.
  const auto types = lost_bound ? std::vector<TypePair>{}
                                : types_behind(release, changes, larger ? now.bytes - was.bytes : 0);
  std::vector<const Waiver*> inherited;
  std::optional<Decision> decision;
  for (const TypePair& pair : types) {
    const std::vector<const Waiver*>& waivers = release.allowance(pair, ledger).waivers;
    inherited.insert(inherited.end(), waivers.begin(), waivers.end());
    const TypePair root = release.types.cause_of(pair);
    if (waivers.empty() || types.size() == 1) finding.cause = growth_cause(release, root, ledger);
    if (waivers.empty()) decision = {"type-grew", release.growth_claim(root)};
  }
  if (decision) inherited.clear();
  // A ceiling that was granted for a bounded API must not cover the loss of the bound.
  ledger.report(std::move(finding), {{lost_bound ? now.name + ":unbounded" : now.name}, now.bytes}, inherited,
                decision);
}

void check_api_budget(const Snapshot& snapshot, const Api& api, const Limit& limit, Ledger& ledger) {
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
                                          api.name, bytes_text(api.bytes), limit.budget),
                   .details = {ledger.at(limit.position, "the budget is set here")},
                   .help = {fmt::format("`memcontract explain {}` shows who allocates what", api.name)}},
                  {{api.name}, api.bytes});
  }
}

}  // namespace

void report_missing_name(const std::string& name, const char* key, Position position, Ledger& ledger) {
  const Remark place = ledger.at(position, "");
  ledger.report(
      {.rule = "type-missing",
       .subject = name,
       .file = place.file,
       .line = place.line,
       .message = fmt::format("'{}' under `{}` matches no function that the build defines", name, key)},
      {{name}});
}

void check_api_growth(const Release& release, Ledger& ledger) {
  const Snapshot& then = release.then.snapshot();
  const Snapshot& now = release.now.snapshot();
  std::size_t unmeasured = 0;
  for (const Api& api : now.apis) {
    const Api* was = find_api(then, api.name);
    if (was != nullptr) compare_api(release, *was, api, ledger);
    if (was == nullptr && !any_matches(then.coverage.apis, api.name)) ++unmeasured;
  }
  if (unmeasured > 0) {
    ledger.note(
        {.message = fmt::format("not covered, because release {} did not measure them: {} of the APIs",
                                release.name, unmeasured)});
  }
  for (const Api& api : then.apis) {
    if (!now.coverage.sources || any_matches(now.coverage.apis, api.name)) continue;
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
  const Contract& contract = ledger.contract();
  const Snapshot& snapshot = build.snapshot();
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
  for (const ApiPromise& promise : contract.apis) {
    const auto matches = [&](const Api& api) { return name_matches(promise.key, api.name); };
    if (find_api(snapshot, promise.key) == nullptr && std::ranges::none_of(snapshot.apis, matches)) {
      report_missing_name(promise.key, "apis", promise.position, ledger);
    }
  }
  for (const CallTargets& entry : contract.calls) {
    for (const std::string& name : snapshot.unmatched) {
      if (name == entry.caller || std::ranges::count(entry.callees, name) > 0)
        report_missing_name(name, "calls", entry.position, ledger);
    }
  }
}

}  // namespace memcontract
