#include "checker/compare/apis.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/compare/evidence.hpp"
#include "checker/support/parallel.hpp"
#include "checker/support/sorting.hpp"

namespace memcontract::compare {
namespace {

/// The steps are shared out evenly among the APIs that need any, within these bounds for each.
constexpr std::int64_t steps_for_all = 120'000'000;
constexpr std::int64_t most_steps_for_one = 12'000'000;
constexpr std::int64_t least_steps_for_one = 400'000;

/// What comes before the interpreter in such an API is short, and what comes after it is never reached.
constexpr std::int64_t steps_before_an_interpreter = 50'000;

/// Which functions can reach one that changed.
std::vector<bool> reaching_changes(const Builds& builds, Side side) {
  std::vector<bool> reaches(builds.program(side).symbols.size());
  std::vector<support::Index> pending;
  for (support::Index index = 0; index < reaches.size(); ++index) {
    if (builds.matching.is_changed(side, index)) pending.push_back(index);
  }
  while (!pending.empty()) {
    const support::Index function = pending.back();
    pending.pop_back();
    if (reaches[function]) continue;
    reaches[function] = true;
    for (const code::CodeRef caller : builds.graph(side).callers(function)) pending.push_back(caller.symbol);
  }
  return reaches;
}

std::vector<Entry> find_entries(const Builds& builds, const Both<std::vector<support::Index>>& apis) {
  std::vector<Entry> entries;
  const std::set<support::Index> released(apis.then.begin(), apis.then.end());
  for (const support::Index function : apis.now) {
    const support::Index twin = builds.matching.counterpart(Side::now, function);
    if (released.contains(twin) && !is_start_up(builds.symbol(Side::now, function)))
      entries.push_back({.function = {twin, function}});
  }
  for (support::Index function = 0; function < builds.program(Side::now).symbols.size(); ++function) {
    const support::Index twin = builds.matching.counterpart(Side::now, function);
    const code::Symbol& symbol = builds.symbol(Side::now, function);
    if (is_start_up(symbol) && symbol.is_defined() && twin != support::no_index &&
        builds.symbol(Side::then, twin).is_defined())
      entries.push_back({.function = {twin, function}, .is_start_up = true});
  }
  entries.push_back({.function = {support::no_index, support::no_index}, .is_start_up = true});
  for (const Side side : both_sides) {
    const std::vector<bool> reaches = reaching_changes(builds, side);
    for (Entry& entry : entries) {
      for (const support::Index function : functions_of(builds, entry, side))
        entry.reaches_change = entry.reaches_change || reaches[function];
    }
  }
  return entries;
}

bool has_effect(const Builds& builds, const Entry& entry, Side side, bool code::Effects::* effect) {
  return std::ranges::any_of(functions_of(builds, entry, side), [&](support::Index function) {
    return builds.graph(side).effects(function).*effect;
  });
}

/// Tries one API in one scenario after another, until one shows growth or the steps are spent.
class ApiTrial {
 public:
  ApiTrial(const Builds& builds, const Scenarios& scenarios, const Entry& entry, TypeSizes sizes,
           std::int64_t steps)
      : scenarios_(scenarios),
        entry_(entry),
        world_(builds, sizes, steps),
        outcome_{.entry = entry, .kind = ApiOutcome::Kind::open} {}

  void level(const Both<code::CodeRef>& site) {
    for (const Side side : both_sides) world_.levelled[side].insert(site[side]);
  }

  ApiOutcome run() {
    const std::vector<Trial> singles = scenarios_.single_calls(entry_);
    // Each stage leaves steps for those after it.
    Exploration plain = try_out(singles.front(), 0.4);
    if (outcome_.growth ||
        has_effect(world_.builds, entry_, Side::now, &code::Effects::reaches_interpreter)) {
      if (plain.gap.empty() && !entry_.is_start_up && plain.reads_state)
        plain.gap = "it can enter an interpreter";
      return finish(plain);
    }
    const bool has_state = plain.reads_state || singles.front().scenario.steps.size() > 1;
    if (entry_.is_start_up || (!has_state && plain.shows_no_more())) return finish(plain);
    std::vector<Trial> trials(singles.begin() + 1, singles.end());
    std::ranges::move(scenarios_.sequences(entry_), std::back_inserter(trials));
    const Exploration proof =
        has_state && entry_.reaches_change ? try_out(Scenarios::from_any_state(entry_), 0.4) : plain;
    for (const Trial& trial : trials) try_out(trial, 0.25);
    for (const Trial& trial : keeps_more_ ? scenarios_.with_later_calls(entry_) : std::vector<Trial>())
      try_out(trial, 0.5);
    return finish(proof);
  }

  /// The entries of Program::sizes that the run which showed growth used.
  std::set<support::Index> type_sizes;

 private:
  Exploration try_out(const Trial& trial, double share) {
    if (outcome_.growth || world_.budget.is_spent())
      return {.gap = "it has more paths than there are steps to follow"};
    const auto held_back = static_cast<std::int64_t>(static_cast<double>(world_.budget.left()) * (1 - share));
    world_.budget.spend(held_back);
    Exploration found = explore(world_, trial.scenario, trial.most_runs);
    world_.budget.spend(-held_back);
    keeps_more_ = keeps_more_ || found.keeps_more;
    if (found.growth) {
      outcome_.growth = describe_excess(world_, *found.growth);
      type_sizes = found.growth->runs.now.type_sizes;
      for (const Request& request : found.growth->runs.now.requests)
        outcome_.allocating_calls.insert(request.calls.begin(), request.calls.end());
    } else if (found.suspicion && !outcome_.suspicion) {
      const ApiGrowth excess = describe_excess(world_, *found.suspicion);
      const std::string when =
          trial.scenario.from_any_state ? "in some state" : "in " + model::calls_text(excess.witness);
      outcome_.suspicion = {
          .place = excess.responsible,
          .change = fmt::format("{}, {}{}", excess.what, when, model::inputs_text(excess.witness)),
          .reason = found.suspicion_reason};
    }
    return found;
  }

  ApiOutcome finish(const Exploration& proof) {
    outcome_.gap = !proof.gap.empty()  ? proof.gap
                   : proof.ran_subject ? ""
                                       : "no run of the release got through it";
    if (outcome_.growth) {
      outcome_.kind = ApiOutcome::Kind::grew;
    } else if (!outcome_.suspicion && (proof.shows_no_more() || !entry_.reaches_change)) {
      outcome_.kind = entry_.reaches_change ? ApiOutcome::Kind::shown : ApiOutcome::Kind::unchanged;
    }
    return std::move(outcome_);
  }

  const Scenarios& scenarios_;
  const Entry& entry_;
  World world_;
  ApiOutcome outcome_;
  bool keeps_more_ = false;
};

ApiOutcome judge(const Builds& builds, const Scenarios& scenarios, const Entry& entry, std::int64_t steps,
                 const std::set<support::Index>& allocated_sizes) {
  ApiTrial trial(builds, scenarios, entry, TypeSizes::actual, steps);
  ApiOutcome outcome = trial.run();
  if (!outcome.growth && !outcome.suspicion) return outcome;
  std::vector<model::TypeRef> grown;
  for (const support::Index index : outcome.growth ? trial.type_sizes : allocated_sizes) {
    const code::TypeSize& size = builds.program(Side::now).sizes[index];
    if (allocated_sizes.contains(index) && builds.sizes[index].charged > builds.sizes[index].released)
      grown.push_back(size.type);
  }
  support::sort_distinct(grown);
  outcome.grown_types = grown;
  outcome.steps = steps;
  if (!grown.empty()) {
    const ApiOutcome without_types =
        ApiTrial(builds, scenarios, entry, TypeSizes::without_growth, steps).run();
    if (outcome.growth && !without_types.growth) outcome.growth->types = std::move(grown);
    // A type that grew is a finding of its own.
    outcome.suspicion = without_types.suspicion;
  }
  if (outcome.growth) {
    outcome.growth->api = entry.function.now != support::no_index
                              ? place_of(builds, {entry.function.now, support::no_index})
                              : outcome.growth->responsible;
    if (entry.function.now == support::no_index) outcome.growth->api.function = "constructors";
  }
  return outcome;
}

/// The entries of Program::sizes that some request of this build is made of.
std::set<support::Index> sizes_in_requests(const Builds& builds) {
  std::set<model::TypeRef> types;
  for (const code::Site& site : builds.code.now->sites.all) {
    for (const model::Allocation& form : site.listed) {
      for (const model::TypeUse& use : form.uses) types.insert(use.type);
    }
  }
  std::set<support::Index> found;
  const std::vector<code::TypeSize>& sizes = builds.program(Side::now).sizes;
  for (support::Index index = 0; index < sizes.size(); ++index) {
    if (types.contains(sizes[index].type)) found.insert(index);
  }
  return found;
}

}  // namespace

std::vector<support::Index> functions_of(const Builds& builds, const Entry& entry, Side side) {
  return entry.function[side] == support::no_index ? builds.graph(side).constructors()
                                                   : std::vector{entry.function[side]};
}

void attribute_to_sites(const Builds& builds, const std::vector<Both<code::CodeRef>>& grown_sites,
                        std::vector<ApiOutcome>& outcomes) {
  const auto is_unexplained = [](const ApiOutcome& outcome) {
    return outcome.growth && outcome.growth->types.empty();
  };
  if (grown_sites.empty() || std::ranges::none_of(outcomes, is_unexplained)) return;
  std::vector<Entry> entries;
  std::ranges::transform(outcomes, std::back_inserter(entries), &ApiOutcome::entry);
  const Scenarios scenarios(builds, entries);
  support::parallel_for(outcomes.size(), [&](std::size_t index, std::size_t) {
    ApiOutcome& outcome = outcomes[index];
    if (!is_unexplained(outcome)) return;
    std::vector<std::size_t> used;
    for (std::size_t site = 0; site < grown_sites.size(); ++site) {
      if (outcome.allocating_calls.contains(grown_sites[site].now)) used.push_back(site);
    }
    if (used.empty()) return;
    ApiTrial trial(builds, scenarios, entries[index], TypeSizes::without_growth, outcome.steps);
    for (const Both<code::CodeRef>& site : grown_sites) trial.level(site);
    if (trial.run().growth) return;
    outcome.growth->sites = std::move(used);
    outcome.growth->types = outcome.grown_types;
  });
}

std::string entry_text(const Builds& builds, const Entry& entry) {
  return entry.function.now == support::no_index ? "the global constructors"
                                                 : builds.symbol(Side::now, entry.function.now).name + "()";
}

std::vector<ApiOutcome> compare_apis(const Builds& builds, const Both<std::vector<support::Index>>& apis) {
  const std::vector<Entry> entries = find_entries(builds, apis);
  std::vector<ApiOutcome> outcomes;
  outcomes.reserve(entries.size());
  for (const Entry& entry : entries) outcomes.push_back({.entry = entry});
  if (std::ranges::none_of(entries, &Entry::reaches_change)) return outcomes;

  const Scenarios scenarios(builds, entries);
  std::vector<std::size_t> tried;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const Entry& entry = entries[i];
    const bool allocates = has_effect(builds, entry, Side::now, &code::Effects::allocates);
    const bool touches_heap = allocates || has_effect(builds, entry, Side::then, &code::Effects::frees);
    if (entry.reaches_change ? touches_heap : allocates && scenarios.reads_changed_state(entry))
      tried.push_back(i);
  }
  const std::int64_t steps = std::clamp(steps_for_all / std::max<std::int64_t>(std::ssize(tried), 1),
                                        least_steps_for_one, most_steps_for_one);
  const std::set<support::Index> allocated_sizes = sizes_in_requests(builds);
  support::parallel_for(tried.size(), [&](std::size_t job, std::size_t) {
    const Entry& entry = entries[tried[job]];
    const bool is_hopeless =
        !entry.is_start_up && has_effect(builds, entry, Side::now, &code::Effects::reaches_interpreter);
    outcomes[tried[job]] =
        judge(builds, scenarios, entry, is_hopeless ? steps_before_an_interpreter : steps, allocated_sizes);
  });
  return outcomes;
}

}  // namespace memcontract::compare
