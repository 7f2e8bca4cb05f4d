#include "checker/check/check.hpp"

#include <fmt/core.h>

#include "checker/check/code_changes.hpp"
#include "checker/check/engine_doubts.hpp"
#include "checker/check/kconfig.hpp"
#include "checker/check/survey.hpp"

namespace memcontract::check {
namespace {

std::string abi_text(const model::Abi& abi) {
  return fmt::format("{} with {}-byte pointers, {}-endian", abi.architecture, abi.pointer_size,
                     abi.big_endian ? "big" : "little");
}

template <class List>
void add_each(std::vector<Item>& items, const List& list) {
  for (const auto& thing : list) items.emplace_back(&thing);
}

std::vector<Item> items_of(const CurrentBuild& build) {
  const Snapshot& snapshot = build.snapshot();
  std::vector<Item> items;
  add_each(items, snapshot.types);
  add_each(items, snapshot.allocations);
  add_each(items, snapshot.apis);
  add_each(items, build.target.heaps);
  if (snapshot.prices) add_each(items, snapshot.prices->prices);
  add_each(items, snapshot.stacks);
  add_each(items, snapshot.other_languages);
  if (snapshot.static_ram && build.target.static_ram) items.emplace_back(&*snapshot.static_ram);
  std::ranges::copy(build.workloads(), std::back_inserter(items));
  return items;
}

/// Adds what the release has and this build does not.
std::vector<Item> items_of(const Release& release) {
  const Snapshot& then = release.then.snapshot();
  const Snapshot& now = release.now.snapshot();
  std::vector<Item> items = items_of(release.now);
  for (const Type& type : then.types) {
    if (release.types.pairs_of_was(type).empty()) items.emplace_back(&type);
  }
  add_each(items, release.changes.functions);
  std::ranges::copy(sites_left_behind(release), std::back_inserter(items));
  std::ranges::copy(apis_left_behind(release), std::back_inserter(items));
  std::ranges::copy(release.prices_left_behind(), std::back_inserter(items));
  std::ranges::copy(release.heaps_left_behind(), std::back_inserter(items));
  for (const model::Stack& stack : then.stacks) {
    if (now.find_stack(stack.name) == nullptr) items.emplace_back(&stack);
  }
  const std::vector<const contract::Workload*> workloads = release.now.workloads();
  for (const model::WorkloadRun& run : then.workloads) {
    if (std::ranges::count(workloads, run.name, &contract::Workload::name) == 0) items.emplace_back(&run);
  }
  return items;
}

void settle_other_languages(const CurrentBuild& build, Ledger& ledger) {
  for (const std::string& file : build.snapshot().other_languages)
    ledger.settle(&file, {Outcome::not_covered, "only C and C++ are read"});
}

void apply_rules(const Release& release, const CheckOptions& options, Ledger& ledger) {
  ledger.accounts().open(release.name, items_of(release));
  settle_other_languages(release.now, ledger);
  for (const Rule* rule : options.rules) {
    if (rule->compare_release != nullptr) rule->compare_release(release, ledger);
  }
  ledger.accounts().close();
}

void settle_without_release(const CurrentBuild& build, Ledger& ledger) {
  const std::vector<Item> items = items_of(build);
  ledger.accounts().open("", items);
  settle_other_languages(build, ledger);
  for (const Type& type : build.snapshot().types) {
    if (!build.covers(type) && !build.is_inside_covered(type)) ledger.settle(&type, build.not_covered(type));
  }
  for (const Item item : items)
    ledger.settle(item, {Outcome::not_covered, "there is no release to compare it with"});
  ledger.accounts().close();
}

/// What seems to be gone may be in the very file that could not be read.
void doubt_what_is_gone(std::vector<Account>& accounts) {
  for (Account& account : accounts) {
    if (account.judgement.outcome == Outcome::gone && !account.file.empty())
      account.judgement = {Outcome::not_covered, "this build was not measured in full"};
  }
}

/// The next release with other code is read while this one is compared.
void read_next_code(const TargetInput& input, const Baseline& current, compare::CodeComparer& comparer) {
  if (!input.snapshot.code || !current.snapshot.code) return;
  const auto later = std::span(input.baselines).subspan(&current - input.baselines.data());
  const auto next = std::ranges::find_if(later, [&](const Baseline& each) {
    return each.snapshot.code && each.snapshot.code->digest != current.snapshot.code->digest;
  });
  if (next != later.end()) comparer.read_ahead(next->snapshot);
}

TargetSummary check_target(const TargetInput& input, const CheckOptions& options, Ledger& ledger) {
  ledger.begin_target(input.target->name, input.baselines.empty() ? "" : input.baselines.back().release);
  const CurrentBuild build(ledger.contract(), input);
  report_unmeasured(build, ledger);
  report_missing_baselines(input, options.purpose, ledger);

  Releases releases;
  compare::CodeComparer comparer(input.snapshot, ledger.contract(), build.target);
  comparer.progress = options.progress;
  // A build of which nothing could be read has no ABI to compare.
  const bool is_unread = input.snapshot.types.empty() && !input.snapshot.problems.empty();
  for (const Baseline& baseline : is_unread ? std::span<const Baseline>() : input.baselines) {
    if (std::string mismatch = baseline_mismatch(baseline, build.target, input.snapshot); !mismatch.empty()) {
      ledger.problem({baseline.file, 0, std::move(mismatch)});
      continue;
    }
    Release& release = releases.emplace_back(baseline, build);
    read_next_code(input, baseline, comparer);
    compare_code(release, comparer);
    settle_engine_doubts(release);
    apply_rules(release, options, ledger);
  }
  if (releases.empty()) settle_without_release(build, ledger);
  for (const Rule* rule : options.rules) {
    if (rule->check_target != nullptr) rule->check_target(build, releases, ledger);
  }
  report_nothing_covered(build, releases, options.purpose, ledger);
  ledger.end_target();
  TargetSummary summary = summarise(build, releases);
  summary.ledger = ledger.accounts().take();
  if (!input.snapshot.problems.empty()) doubt_what_is_gone(summary.ledger);
  return summary;
}

}  // namespace

std::string baseline_mismatch(const Baseline& baseline, const Target& target, const Snapshot& snapshot) {
  if (baseline.target != target.name)
    return fmt::format("this baseline is of target '{}', not '{}'", baseline.target, target.name);
  if (baseline.snapshot.abi != snapshot.abi) {
    return fmt::format("release {} is of another ABI: it was built for {}, and this build for {}",
                       baseline.release, abi_text(baseline.snapshot.abi), abi_text(snapshot.abi));
  }
  if (!baseline.snapshot.problems.empty()) {
    return fmt::format("release {} was not measured in full: {}", baseline.release,
                       baseline.snapshot.problems.front().message);
  }
  return {};
}

CheckResult check(const Contract& contract, const std::vector<TargetInput>& inputs,
                  const CheckOptions& options) {
  Ledger ledger(contract);
  ledger.reach().is_against_ref = options.report_loosenings != nullptr;
  if (options.report_loosenings) options.report_loosenings(ledger);
  for (const TargetInput& input : inputs)
    ledger.reach().targets.push_back(check_target(input, options, ledger));
  for (const Rule* rule : options.rules) {
    if (rule->check_contract != nullptr) rule->check_contract(ledger);
  }
  for (const Rule* rule : options.rules) {
    if (rule->review_waivers != nullptr) rule->review_waivers(ledger);
  }
  return with_kconfig_options(ledger.finish(), inputs);
}

}  // namespace memcontract::check
