#include "checker/compare/apis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "checker/code/first_uses.hpp"
#include "checker/compare/evidence.hpp"
#include "checker/support/parallel.hpp"
#include "checker/support/sorting.hpp"

namespace memcontract::compare {
namespace {

/// By function, how many calls it is away from one that changed.
std::vector<support::Index> reaching_changes(const Builds& builds, Side side) {
  std::vector<support::Index> changed;
  for (support::Index index = 0; index < builds.program(side).symbols.size(); ++index) {
    if (builds.runs_otherwise(side, index)) changed.push_back(index);
  }
  return code::calls_until(builds.graph(side), std::move(changed));
}

/// The C++ library takes what is thrown from the heap, which the graph does not know.
std::vector<support::Index> reaching_throws(const code::CallGraph& graph) {
  const std::vector<code::Symbol>& symbols = graph.program.symbols;
  const auto found = std::ranges::find(symbols, "__cxa_allocate_exception", &code::Symbol::link_name);
  if (found == symbols.end()) return code::calls_until(graph, {});
  return code::calls_until(graph, {static_cast<support::Index>(found - symbols.begin())});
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
    const std::vector<support::Index> distances = reaching_changes(builds, side);
    for (Entry& entry : entries) {
      for (const support::Index function : functions_of(builds, entry, side)) {
        entry.reaches_change = entry.reaches_change || distances[function] != support::no_index;
        entry.is_near_change =
            entry.is_near_change || distances[function] <= code::limits::calls_to_near_change;
      }
    }
  }
  return entries;
}

bool has_effect(const Builds& builds, const Entry& entry, Side side, bool code::Effects::* effect) {
  return std::ranges::any_of(functions_of(builds, entry, side), [&](support::Index function) {
    return builds.graph(side).effects(function).*effect;
  });
}

/// The global constructors have no place of their own.
CodePlace api_place(const Builds& builds, const Entry& entry, const CodePlace& responsible) {
  return entry.function.now != support::no_index
             ? place_of(builds, {entry.function.now, support::no_index})
             : CodePlace{"constructors", responsible.file, responsible.line};
}

/// Tries one API in one scenario after another, until one shows growth or the steps are spent.
class ApiTrial {
 public:
  ApiTrial(Machines& machines, std::size_t thread, const Scenarios& scenarios, const Entry& entry,
           TypeSizes sizes, Relevance relevance)
      : scenarios_(scenarios),
        entry_(entry),
        world_(machines, thread, sizes, relevance),
        outcome_{.entry = entry} {}

  void level(const Both<code::CodeRef>& site) {
    for (const Side side : both_sides) world_.levelled[side].insert(site[side]);
  }

  ApiOutcome run() {
    const std::vector<Trial> singles = scenarios_.single_calls(entry_);
    const bool can_interpret =
        has_effect(world_.builds, entry_, Side::now, &code::Effects::reaches_interpreter);
    // What comes before an interpreter in an API is short, and what comes after it is never reached.
    const bool is_hopeless = can_interpret && !entry_.is_start_up;
    Exploration plain = try_out(singles.front(), is_hopeless ? 1 : code::limits::weight_of_single_call);
    if (has_grown() || can_interpret) {
      if (plain.gap.empty() && !entry_.is_start_up && plain.reads_state)
        plain.gap = "it can enter an interpreter";
      return finish(plain);
    }
    const bool has_state = plain.reads_state || singles.front().scenario.steps.size() > 1;
    if (entry_.is_start_up || (!has_state && plain.shows_no_more())) return finish(plain);
    std::vector<Trial> trials(singles.begin() + 1, singles.end());
    std::ranges::move(scenarios_.sequences(entry_), std::back_inserter(trials));
    Exploration proof = plain;
    if (entry_.reaches_change && (has_state || plain.formats_inputs)) {
      proof = try_out(Scenarios::from_any_state(entry_), code::limits::weight_of_single_call);
      // Without a state, what it suspects rests only on a text that it made up.
      if (!has_state && !plain.suspicion) suspicion_.reset();
    }
    for (const Trial& trial : trials) try_out(trial, 1);
    for (const Trial& trial : keeps_more_ ? scenarios_.with_later_calls(entry_) : std::vector<Trial>())
      try_out(trial, 1);
    return finish(proof);
  }

  /// The entries of Program::sizes that the run which showed growth used.
  std::set<support::Index> type_sizes;

 private:
  [[nodiscard]] bool has_grown() const { return is_more(outcome_.verdict); }

  Exploration try_out(const Trial& trial, int weight) {
    if (has_grown() || (trial.has_writers && steps_ > world_.steps().all)) return {};
    Exploration found = explore(world_, trial.scenario, trial.most_runs, weight);
    steps_ += found.steps;
    keeps_more_ = keeps_more_ || found.keeps_more;
    if (found.growth) {
      outcome_.verdict = describe_excess(world_, *found.growth);
      type_sizes = found.growth->runs.now.type_sizes;
      for (const Request& request : found.growth->runs.now.requests)
        outcome_.allocating_calls.insert(request.calls.begin(), request.calls.end());
    } else if (found.suspicion && !suspicion_) {
      const More excess = describe_excess(world_, *found.suspicion);
      const std::string when =
          trial.scenario.from_any_state ? "in some state" : "in " + model::calls_text(excess.witness);
      suspicion_.emplace(excess.place,
                         fmt::format("{}, {}{}", excess.change, when, model::inputs_text(excess.witness)),
                         found.suspicion_reason);
    }
    return found;
  }

  ApiOutcome finish(const Exploration& proof) {
    outcome_.relevance = world_.relevance;
    if (has_grown()) return std::move(outcome_);
    if (suspicion_) {
      outcome_.verdict = *suspicion_;
    } else if (entry_.reaches_change && proof.shows_no_more()) {
      outcome_.verdict = NoMore("no run takes more");
    } else if (entry_.reaches_change) {
      outcome_.verdict = Unknown(api_place(world_.builds, entry_, {}), "could not be run through",
                                 proof.gap.empty() ? "no run of the release got through it" : proof.gap,
                                 Unknown::Concern::out_of_reach);
    }
    return std::move(outcome_);
  }

  const Scenarios& scenarios_;
  const Entry& entry_;
  World world_;
  ApiOutcome outcome_;
  std::optional<Unknown> suspicion_;
  std::int64_t steps_ = 0;
  bool keeps_more_ = false;
};

Relevance first_relevance(const Builds& builds, const Entry& entry) {
  if (entry.is_start_up) return Relevance::differs;
  const bool is_hopeless = has_effect(builds, entry, Side::now, &code::Effects::reaches_interpreter);
  return entry.is_near_change && !is_hopeless ? Relevance::reached : Relevance::distant;
}

Bytes growth_in(const Verdict& verdict) {
  const auto* more = std::get_if<More>(&verdict);
  return more != nullptr ? more->bytes.now - more->bytes.then : 0;
}

ApiOutcome judge(Machines& machines, std::size_t thread, const Scenarios& scenarios, const Entry& entry,
                 const std::set<support::Index>& allocated_sizes) {
  const Builds& builds = machines.builds;
  ApiTrial trial(machines, thread, scenarios, entry, TypeSizes::actual, first_relevance(builds, entry));
  ApiOutcome outcome = trial.run();
  if (!is_alarming(outcome.verdict)) return outcome;
  outcome.own_growth = growth_in(outcome.verdict);
  for (const support::Index index : is_more(outcome.verdict) ? trial.type_sizes : allocated_sizes) {
    if (allocated_sizes.contains(index) && builds.sizes[index].charged > builds.sizes[index].released)
      outcome.grown_types.push_back(builds.program(Side::now).sizes[index].type);
  }
  if (outcome.grown_types.empty()) return outcome;
  support::sort_distinct(outcome.grown_types);
  // A type that grew is a finding of its own.
  const Verdict without_types =
      ApiTrial(machines, thread, scenarios, entry, TypeSizes::without_growth, outcome.relevance)
          .run()
          .verdict;
  if (is_more(outcome.verdict)) {
    outcome.grew_through_types = !is_more(without_types);
    outcome.own_growth = growth_in(without_types);
  } else if (doubt_in(without_types) != nullptr) {
    outcome.verdict = without_types;
  } else {
    std::get<Unknown>(outcome.verdict).concern = Unknown::Concern::out_of_reach;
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

std::vector<ApiGrowth> explain_growth(const Builds& builds,
                                      const std::vector<Both<code::CodeRef>>& grown_sites,
                                      const std::vector<ApiOutcome>& outcomes) {
  std::vector<Entry> entries;
  std::vector<std::size_t> grown;
  std::vector<ApiGrowth> growths;
  for (const ApiOutcome& outcome : outcomes) {
    entries.push_back(outcome.entry);
    const auto* more = std::get_if<More>(&outcome.verdict);
    if (more == nullptr) continue;
    grown.push_back(entries.size() - 1);
    growths.push_back({.api = api_place(builds, outcome.entry, more->place),
                       .witness = more->witness,
                       .was = more->bytes.then,
                       .now = more->bytes.now,
                       .responsible = more->place,
                       .what = more->change,
                       .own_growth = outcome.own_growth});
    if (outcome.grew_through_types) growths.back().types = outcome.grown_types;
  }
  if (grown_sites.empty() || std::ranges::none_of(outcomes, &ApiOutcome::grew_by_itself)) return growths;
  const Scenarios scenarios(builds, entries);
  Machines machines(builds);
  support::parallel_for(grown.size(), [&](std::size_t job, std::size_t thread) {
    const ApiOutcome& outcome = outcomes[grown[job]];
    std::vector<std::size_t> used;
    for (std::size_t site = 0; site < grown_sites.size(); ++site) {
      if (outcome.allocating_calls.contains(grown_sites[site].now)) used.push_back(site);
    }
    if (!outcome.grew_by_itself() || used.empty()) return;
    ApiTrial trial(machines, thread, scenarios, entries[grown[job]], TypeSizes::without_growth,
                   outcome.relevance);
    for (const Both<code::CodeRef>& site : grown_sites) trial.level(site);
    growths[job].own_growth = growth_in(trial.run().verdict);
    if (growths[job].own_growth > 0) return;
    growths[job].sites = std::move(used);
    growths[job].types = outcome.grown_types;
  });
  return growths;
}

std::vector<ApiOutcome> compare_apis(const Builds& builds, const Both<std::vector<support::Index>>& apis) {
  const std::vector<Entry> entries = find_entries(builds, apis);
  std::vector<ApiOutcome> outcomes;
  outcomes.reserve(entries.size());
  for (const Entry& entry : entries) outcomes.push_back({.entry = entry});
  if (std::ranges::none_of(entries, &Entry::reaches_change)) return outcomes;

  const Scenarios scenarios(builds, entries);
  const std::vector<support::Index> throws = reaching_throws(builds.graph(Side::now));
  const auto can_throw = [&](support::Index function) { return throws[function] != support::no_index; };
  std::vector<std::size_t> tried;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const Entry& entry = entries[i];
    const bool allocates = has_effect(builds, entry, Side::now, &code::Effects::allocates) ||
                           std::ranges::any_of(functions_of(builds, entry, Side::now), can_throw);
    const bool touches_heap = allocates || has_effect(builds, entry, Side::then, &code::Effects::frees);
    if (touches_heap && (entry.reaches_change || scenarios.reads_changed_state(entry))) tried.push_back(i);
  }
  if (tried.empty()) return outcomes;
  const std::set<support::Index> allocated_sizes = sizes_in_requests(builds);
  Machines machines(builds);
  std::mutex telling;
  std::size_t done = 0;
  support::parallel_for(tried.size(), [&](std::size_t job, std::size_t thread) {
    outcomes[tried[job]] = judge(machines, thread, scenarios, entries[tried[job]], allocated_sizes);
    const std::lock_guard lock(telling);
    if (builds.progress) builds.progress("running APIs", ++done, tried.size());
  });
  return outcomes;
}

}  // namespace memcontract::compare
