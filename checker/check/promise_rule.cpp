#include <fmt/core.h>

#include <algorithm>

#include "checker/check/rules.hpp"

namespace memcontract::check {
namespace {

/// How `now` promises less than `then`; empty if it does not.
std::string broken_promise(const std::string& subject, const Terms& then, const Terms& now,
                           const std::string& release) {
  if (then.budget() && now.budget() > then.budget()) {
    return fmt::format("the budget of '{}' rose from {} to {} since release {}", subject, *then.budget(),
                       support::bytes_text(*now.budget()), release);
  }
  if (then.budget() && !now.budget()) {
    return fmt::format("'{}' has lost the budget of {} that release {} promised", subject,
                       support::bytes_text(*then.budget()), release);
  }
  if (then.frozen && !now.frozen)
    return fmt::format("'{}' is no longer frozen, as release {} promised", subject, release);
  return {};
}

Finding promise_finding(const std::string& subject, const Terms& then, const Terms& now,
                        const Release& release, const Ledger& ledger) {
  const contract::TypePromise* entry = now.budgeted != nullptr ? now.budgeted : now.entry;
  const Remark place = ledger.at(entry != nullptr ? entry->position : contract::Position{}, "");
  return {.rule = "budget-raised",
          .subject = subject,
          .release = release.name,
          .was = then.budget(),
          .now = now.budget(),
          .file = place.file,
          .line = place.line,
          .message = broken_promise(subject, then, now, release.name)};
}

void check_kept_type(const Release& release, const diff::TypePair& pair, const Terms& then, Ledger& ledger) {
  const Terms now = release.now.terms(*pair.now);
  if (broken_promise("", then, now, "").empty()) return;
  Finding finding = promise_finding(release.now.subject(*pair.now), then, now, release, ledger);
  const bool thawed = then.frozen && !now.frozen;
  finding.help = {fmt::format("keep the promise: `{}: {{{}{}{}}}`", finding.subject,
                              then.budget() ? fmt::format("budget: {}", *then.budget()) : "",
                              then.budget() && then.frozen ? ", " : "", then.frozen ? "frozen: true" : "")};
  // A waiver for the growth covers a higher budget. It never covers the loss of one, or a thaw.
  std::vector<const contract::Waiver*> inherited;
  std::optional<Decision> decision;
  if (now.budget() && !thawed) {
    const Release::Allowance& allowance = release.allowance(pair, ledger);
    if (*now.budget() <= allowance.size) inherited = allowance.waivers;
    if (pair.now->size > pair.was->size) {
      const diff::TypePair root = *now.budget() <= pair.now->size ? release.types.cause_of(pair) : pair;
      decision = {"type-grew", release.growth_claim(root)};
      if (root == pair) decision->claim.size = std::max(decision->claim.size, *now.budget());
    }
  }
  ledger.report(std::move(finding),
                {release.now.waiver_subjects(*pair.now), now.budget().value_or(pair.now->size)}, inherited,
                decision);
}

// A type that vanished together with its entry may be a rename that nothing recognised.
void check_lost_type(const Release& release, const model::Type& type, const Terms& then, Ledger& ledger) {
  if (release.now.terms(type).entry != nullptr || release.is_reworked(&type, nullptr)) return;
  Finding finding = promise_finding(release.then.subject(type), then, {}, release, ledger);
  finding.details = {{.message = "the type is gone from the build as well"}};
  finding.help = {
      fmt::format("if it was renamed, keep the promise under the new name, with `was: {}`", type.name)};
  ledger.report(std::move(finding), {release.then.waiver_subjects(type), then.budget().value_or(type.size)});
}

}  // namespace

void check_promises(const Release& release, Ledger& ledger) {
  for (const model::Type& type : release.then.snapshot().types) {
    const Terms then = release.then.terms(type);
    if (!then.budget() && !then.frozen) continue;
    const auto pairs = release.types.pairs_of_was(type);
    if (pairs.empty()) check_lost_type(release, type, then, ledger);
    const auto named = [&](const diff::TypePair& pair) { return promise_names(*then.entry, *pair.now); };
    for (const diff::TypePair& pair : pairs) {
      // Where a typedef now means another struct, the promise goes with the name that it was made for.
      if (named(pair) || std::ranges::none_of(pairs, named)) check_kept_type(release, pair, then, ledger);
    }
  }
}

}  // namespace memcontract::check
