#include "checker/accept/loosenings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checker/accept/safe_directions.hpp"
#include "contract/yaml.hpp"

namespace memcontract::accept {
namespace {

/// A `contract-loosened` waiver that is merged must excuse no later change to its subject.
Contract with_spent_waivers(Contract now, const Contract& then) {
  for (Waiver& waiver : now.waivers) {
    const auto is_the_same = [&](const Waiver& was) { return check::allows_as_much(was, waiver); };
    waiver.is_spent = waiver.rule == check::rule_of(check::RuleId::contract_loosened).name &&
                      std::ranges::any_of(then.waivers, is_the_same);
  }
  return now;
}

Bytes granted_by_hand(const Contract& contract, const std::string& release) {
  Bytes bytes = contract.reserve.grant(release);
  for (const Waiver& waiver : contract.waivers)
    bytes -= waiver.grants.contains(release) ? waiver.grants.at(release) : 0;
  return bytes;
}

/// Unset if it has not changed. One that is not a number changes in no direction, which is never safe.
std::optional<unsigned> direction_of(const Clause* was, const Clause* now) {
  if (was == nullptr || now == nullptr) return was == nullptr ? appear : vanish;
  if (was->number != now->number) return now->number < was->number ? fall : rise;
  return was->value != now->value ? std::optional(0U) : std::nullopt;
}

}  // namespace

Loosenings::Loosenings(const Contract& then, const Contract& now, std::string ref)
    : both_{then, now}, ref_(std::move(ref)), enforced_(with_spent_waivers(now, then)), waivers_(enforced_) {
  compare(clauses_of(then, both_), clauses_of(now, both_));
  for (const auto& [key, message] : other_changed_keys(both_, ref_)) {
    if (add("", key, message) && key.subject == "scope") enforced_.scope = then.scope;
  }
  approve_grants();
}

void Loosenings::compare_promises(const std::string& target, const model::Snapshot& build) {
  compare(clauses_of(both_.then, both_, target, build), clauses_of(both_.now, both_, target, build));
}

void Loosenings::compare(const Clauses& then, const Clauses& now) {
  std::map<ClauseKey, std::pair<const Clause*, const Clause*>> pairs;
  for (const auto& [key, clause] : then) pairs[key].first = &clause;
  for (const auto& [key, clause] : now) pairs[key].second = &clause;
  for (const auto& [key, pair] : pairs) judge(key, pair.first, pair.second);
}

void Loosenings::judge(const ClauseKey& key, const Clause* was, const Clause* now) {
  const SafeDirections& safe = safe_directions(key.kind);
  const std::optional<unsigned> direction = direction_of(was, now);
  if (!direction || (*direction & safe.may) != 0) return;
  const Clause today = now != nullptr ? *now : Clause{.subject = was->subject, .value = "none"};
  const std::string change =
      now == nullptr
          ? fmt::format("is gone, and {} has it{}", ref_, was->value.empty() ? "" : ": " + was->value)
      : was == nullptr ? fmt::format("is new since {}{}", ref_, now->value.empty() ? "" : ": " + now->value)
                       : fmt::format("is {}, and is {} at {}", now->value, was->value, ref_);
  waivers_.begin_target(key.target);
  if (!add(key.target, today, fmt::format(fmt::runtime(safe.what), today.subject) + ' ' + change,
           was != nullptr ? waiver_of_budget(*was, now) : nullptr))
    return;
  for (const Clause* clause : {was, now}) {
    if (clause != nullptr && safe.undo != nullptr)
      safe.undo({both_.then, enforced_, key.target, clause->entry.empty() ? clause->subject : clause->entry});
  }
}

const Waiver* Loosenings::waiver_of_budget(const Clause& was, const Clause* now) {
  if (!was.growth) return nullptr;
  const check::Measure raised = {check::RuleId::budget_raised, was.growth->subjects};
  if (now == nullptr) {
    const auto drops_it = [&](const Waiver* waiver) { return waiver->find("drops") != nullptr; };
    const check::WaiverList about = waivers_.about(raised, "");
    const auto found = std::ranges::find_if(about, drops_it);
    return found != about.end() ? *found : waivers_.reaching(raised, was.use, "");
  }
  const Waiver* of_growth = waivers_.reaching(*was.growth, static_cast<Bytes>(now->number), "");
  return of_growth != nullptr ? of_growth : waivers_.reaching(raised, static_cast<Bytes>(now->number), "");
}

/// All changes to one subject are one finding.
bool Loosenings::add(const std::string& target, const Clause& today, std::string message,
                     const Waiver* inherited) {
  auto found = std::ranges::find_if(found_, [&](const Found& each) {
    return each.finding.target == target && each.finding.subject == today.subject &&
           each.inherited == inherited;
  });
  if (found == found_.end()) {
    found_.push_back({{.subject = today.subject,
                       .target = target,
                       .file = both_.now.file,
                       .line = today.position.line,
                       .message = std::move(message)},
                      {check::RuleId::contract_loosened, {today.subject}},
                      inherited});
    found = std::prev(found_.end());
  } else if (message != found->finding.message &&
             std::ranges::count(found->finding.details, message, &check::Remark::message) == 0) {
    found->finding.details.push_back({.message = std::move(message)});
  }
  std::vector<check::Measured>& figures = found->measure.figures;
  if (!today.value.empty() &&
      std::ranges::count(figures, "`" + today.value + "`", &check::Measured::amount) == 0)
    figures.push_back(check::mark_figure("now", "`" + today.value + "`"));
  waivers_.begin_target(target);
  return inherited == nullptr && waivers_.covering(found->measure, "") == nullptr;
}

std::vector<std::string> Loosenings::new_allocators() const {
  std::vector<std::string> names;
  for (const contract::Allocator& now : both_.now.allocators) {
    if (entry_of(both_.then.allocators, now.name, &contract::Allocator::name) == nullptr)
      names.push_back(now.name);
  }
  for (const contract::Platform& platform : both_.now.platforms) {
    if (entry_of(both_.then.platforms, platform.key, &contract::Platform::key) != nullptr) continue;
    for (const contract::Allocator& allocator : platform.allocators) names.push_back(allocator.name);
  }
  return names;
}

bool Loosenings::lose_baseline(const std::string& release, const std::string& target, const std::string& file,
                               std::string_view fate, std::vector<std::string> help) {
  const bool stands =
      add(target, {release, std::string(fate)},
          fmt::format("the baseline of release {} was {} since {} ({})", release, fate, ref_, file));
  found_.back().finding.help = std::move(help);
  return stands;
}

void Loosenings::approve(const Clause& today, std::string message, std::string reason) {
  decisions_.push_back({.rule = std::string(check::rule_of(check::RuleId::contract_loosened).name),
                        .subject = today.subject,
                        .reason = std::move(reason),
                        .position = today.position,
                        .file = both_.now.file});
  add("", today, std::move(message), &decisions_.back());
}

/// Spending the reserve is what it is for, so that only needs to be seen. What a waiver grants is listed with
/// that waiver.
void Loosenings::approve_grants() {
  for (const auto& [release, grant] : both_.now.reserve.grants) {
    const Bytes was = both_.then.reserve.grant(release);
    if (grant.bytes <= was || granted_by_hand(both_.now, release) <= granted_by_hand(both_.then, release))
      continue;
    approve({.subject = "grant:" + release, .position = grant.position},
            fmt::format("the grant to release {} is {}, and is {} at {}", release,
                        support::bytes_text(grant.bytes), was, ref_),
            "The reserve pays for it.");
  }
}

void Loosenings::retire(const std::string& release) {
  const contract::yaml::Value* retired = both_.now.document->find("retired");
  approve({.subject = release, .position = retired->find(release)->position},
          fmt::format("release {} is retired, and is supported at {}", release, ref_),
          both_.now.retired.at(release));
}

void Loosenings::report(check::Ledger& ledger) const {
  for (const auto& [finding, measure, inherited] : found_) {
    check::WaiverList covering = inherited != nullptr ? check::WaiverList{inherited} : check::WaiverList();
    // The ledger knows a waiver by its address in the contract that is enforced.
    for (std::size_t i = 0; i < enforced_.waivers.size(); ++i)
      std::ranges::replace(covering, &enforced_.waivers[i], &ledger.contract().waivers[i]);
    ledger.begin_target(finding.target);
    ledger.report(finding, {.own = measure, .inherited = covering});
  }
  ledger.begin_target("");
  for (const std::string& problem : problems_) ledger.problem(ledger.at({}, problem));
}

std::vector<Waiver> Loosenings::new_waivers() const {
  std::vector<Waiver> added(decisions_.begin(), decisions_.end());
  std::ranges::copy_if(both_.now.waivers, std::back_inserter(added), [&](const Waiver& waiver) {
    return std::ranges::none_of(both_.then.waivers,
                                [&](const Waiver& was) { return check::allows_as_much(was, waiver); });
  });
  return added;
}

}  // namespace memcontract::accept
