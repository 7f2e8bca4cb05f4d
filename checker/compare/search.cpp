#include "checker/compare/search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <ranges>

#include "checker/compare/sizes.hpp"

namespace memcontract::compare {
namespace {

constexpr const char* inexact = "it depends on its inputs in ways that cannot be followed exactly";

/// A decision, and the build that made it.
struct Turn : machine::Decision {
  Side side = Side::then;

  [[nodiscard]] auto test() const { return std::tuple(side, place, option); }
};

/// The conditions of one pair of runs, the release's first.
struct Path {
  Assignment values;
  std::vector<Turn> decisions;
  TermList conditions;
};

/// A path with one of its decisions taken the other way.
struct Detour {
  std::shared_ptr<const Path> path;
  std::size_t decision = 0;
};

enum class Goal { higher_peak, more_kept };

class Search {
 public:
  Search(World& world, const Scenario& scenario, int weight)
      : world_(world), terms_(world.terms), scenario_(scenario), weight_(weight) {}

  Exploration run(int most_runs) {
    world_.budget = Budget(weight_ * world_.steps().scenario);
    visit({}, nullptr);
    follow_detours(most_runs);
    if (met_loose_run_) {
      sample();
      follow_detours(most_runs);
    }
    result_.steps = weight_ * world_.steps().scenario - world_.budget.left();
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool is_over() const {
    return result_.growth || (scenario_.from_any_state && (result_.suspicion || !result_.gap.empty())) ||
           interpreter_entries_ >= code::limits::interpreter_entries;
  }

  void leave_gap(std::string reason) {
    if (result_.gap.empty()) result_.gap = std::move(reason);
  }

  void follow_detours(int most_runs) {
    while (!is_over()) {
      const auto detour = next_detour();
      if (!detour) return;
      if (runs_ >= most_runs || world_.budget.is_spent())
        return leave_gap("it has more paths than there are steps to follow");
      take(*detour);
    }
  }

  /// Where terms were lost, as in floating point, the solver cannot lead the way.
  void sample() {
    constexpr std::size_t whole_samples = 3;
    std::vector<double> numbers = {5, 40, 1000};
    if (std::ranges::any_of(read_, [&](support::Index input) { return world_.inputs[input].is_real; }))
      numbers.insert(numbers.end(), {0.25, -0.25, -5, -1000});
    for (const double bound : real_bounds_ | std::views::take(code::limits::sampled_bounds))
      numbers.insert(numbers.end(), {bound * 0.75, bound * 1.25});
    for (std::size_t i = 0; i < numbers.size() && !is_over(); ++i) {
      if (i >= whole_samples && world_.budget.is_spent()) return;
      Assignment values;
      for (const support::Index index : read_) {
        const Input& input = world_.inputs[index];
        const int bits = input.term->bits;
        const bool is_number =
            input.kind == InputKind::argument ? bits >= 8 : input.kind == InputKind::memory && bits > 8;
        if (input.is_real) {
          values[index] = code::from_real(numbers[i], bits);
        } else if (is_number && !input.is_pointer) {
          values[index] = code::real_to_signed(numbers[i], 64) & code::all_ones(bits);
        }
      }
      if (!values.empty()) visit(values, nullptr);
    }
  }

  /// More steps go where they can find something.
  void raise_relevance(Relevance relevance) {
    const std::int64_t before = world_.steps().scenario;
    world_.relevance = std::max(world_.relevance, relevance);
    world_.budget.spend(weight_ * (before - world_.steps().scenario));
  }

  /// First come the outcomes that no run has had yet, and of those the ones in code that can allocate.
  std::optional<Detour> next_detour() {
    for (std::deque<Detour>& queue : detours_) {
      while (!queue.empty()) {
        Detour detour = std::move(queue.front());
        queue.pop_front();
        const Turn& decision = detour.path->decisions[detour.decision];
        if (&queue == &detours_.back() || !seen_.contains({decision.test(), !decision.outcome}))
          return detour;
        detours_.back().push_back(std::move(detour));
      }
    }
    return std::nullopt;
  }

  void take(const Detour& detour) {
    const Path& path = *detour.path;
    Assignment values = path.values;
    const TermList before(path.conditions.begin(),
                          path.conditions.begin() + static_cast<std::ptrdiff_t>(detour.decision));
    const Answer answer =
        world_.solver.solve({terms_.negate(path.conditions[detour.decision])}, before, values);
    if (answer == Answer::unknown) leave_gap("the solver could not decide one of its conditions");
    if (answer == Answer::found) visit(values, &detour);
  }

  /// The release goes first. What it does not get through is nothing that an app has done.
  Both<Run> run_both(const Assignment& values, std::size_t step_count) {
    Both<Run> runs;
    runs.then = run_scenario(world_, Side::then, scenario_, step_count, values);
    const auto finished =
        static_cast<std::size_t>(std::ranges::count(runs.then.steps, true, &StepRecord::is_finished));
    if (std::ranges::any_of(std::span(scenario_.steps).first(finished), &Step::is_subject))
      runs.now = run_scenario(world_, Side::now, scenario_, finished, values);
    return runs;
  }

  static Path path_of(const Both<Run>& runs, const Assignment& values) {
    Path path{.values = values};
    std::unordered_set<Term> known;
    for (const Side side : both_sides) {
      for (const machine::Decision& decision : runs[side].decisions) {
        if (!known.insert(decision.condition).second) continue;
        path.decisions.push_back({decision, side});
        path.conditions.push_back(decision.condition);
      }
    }
    return path;
  }

  static bool run_alike(const Both<Run>& runs) {
    const auto fate = [](const Request& request) { return std::pair(request.cost.term, request.is_freed); };
    const auto condition = &machine::Decision::condition;
    return std::ranges::equal(runs.then.requests, runs.now.requests, {}, fate, fate) &&
           std::ranges::equal(runs.then.decisions, runs.now.decisions, {}, condition, condition);
  }

  /// Both builds get the same answer from code without source, which holds only if they asked the same.
  void check_questions(const Both<Run>& runs, TermList deciding) {
    if (runs.then.questions == runs.now.questions) return;
    std::ranges::copy(runs.now.sizes, std::back_inserter(deciding));
    for (const Term input : code::variables_in(deciding)) {
      const auto was = runs.then.questions.find(input->value);
      const auto now = runs.now.questions.find(input->value);
      if (was != runs.then.questions.end() && now != runs.now.questions.end() && *was != *now)
        leave_gap(fmt::format("it depends on {}, with other arguments than in the release",
                              world_.inputs[input->value].label));
    }
  }

  void visit(const Assignment& values, const Detour* detour) {
    ++runs_;
    const Both<Run> runs = run_both(values, scenario_.steps.size());
    const auto path = std::make_shared<const Path>(path_of(runs, values));
    for (const Side side : both_sides) {
      const Run& run = runs[side];
      if (!run.gap.empty()) leave_gap(run.gap);
      if (run.is_loose) leave_gap(inexact);
      if (run.entered_change) raise_relevance(Relevance::reached);
      met_loose_run_ = met_loose_run_ || run.is_loose;
      result_.reads_state = result_.reads_state || run.reads_state;
      result_.formats_inputs = result_.formats_inputs || !run.formatted.empty();
      interpreter_entries_ += run.met_interpreter ? 1 : 0;
      read_.insert(run.inputs.begin(), run.inputs.end());
      real_bounds_.insert(run.real_bounds.begin(), run.real_bounds.end());
      for (const machine::Decision& decision : run.decisions)
        seen_.insert({Turn{decision, side}.test(), decision.outcome});
    }
    if (!runs.now.steps.empty()) {
      result_.ran_subject = true;
      if (runs.then.steps.back().is_finished && !run_alike(runs)) raise_relevance(Relevance::differs);
      check_questions(runs, path->conditions);
      compare(runs, *path);
    }
    add_detours(path, detour);
  }

  void add_detours(const std::shared_ptr<const Path>& path, const Detour* origin) {
    const std::size_t first = origin == nullptr ? 0 : origin->decision + 1;
    const bool went_as_planned =
        origin == nullptr ||
        (path->conditions.size() >= first &&
         path->conditions[origin->decision] == terms_.negate(origin->path->conditions[origin->decision]));
    if (!went_as_planned) leave_gap(inexact);
    std::map<decltype(Turn().test()), int> repeats;
    for (std::size_t i = 0; i < path->decisions.size(); ++i) {
      const Turn& turn = path->decisions[i];
      const machine::TracedBuild& build = world_.machines.build(turn.side);
      const bool is_repeated = ++repeats[turn.test()] > code::limits::repeats_of_test;
      if (i < first || turn.is_assumed) continue;
      if (is_repeated && turn.place.symbol != support::no_index) {
        leave_gap(fmt::format("{}() has a loop whose count depends on the inputs",
                              build.symbol(turn.place.symbol).name));
      } else {
        detours_[build.touches_heap(turn.place.symbol) ? 0 : 1].push_back({path, i});
      }
    }
  }

  /// Whether the highest of one side's peaks is above all of the other's, each counted from its own start.
  Term higher_peak(Both<std::vector<Total>> peaks, const Both<Term>& start) {
    for (const Side side : both_sides) {
      if (peaks[side].size() <= code::limits::compared_peaks) continue;
      std::ranges::stable_sort(peaks[side], std::greater{}, &Total::bytes);
      peaks[side].resize(code::limits::compared_peaks);
      leave_gap("it has too many moments at which its peak may be");
    }
    TermList never;
    for (const Total& now : peaks.now) {
      TermList above_each;
      for (const Total& then : peaks.then)
        above_each.push_back(
            exceeds(terms_, terms_.subtract(now.term, start.now), terms_.subtract(then.term, start.then)));
      never.push_back(terms_.negate(terms_.all(above_each)));
    }
    world_.budget.spend(30 * std::ssize(peaks.now) * std::ssize(peaks.then));
    return terms_.negate(terms_.all(never));
  }

  Term keeps_more(const Both<Run>& runs, std::size_t step) {
    const auto kept = [&](const Run& run) {
      return terms_.subtract(run.steps[step].after.term, run.steps[step].before.term);
    };
    return runs.now.steps[step].is_finished ? exceeds(terms_, kept(runs.now), kept(runs.then))
                                            : terms_.truth(false);
  }

  /// The whole scenario must take more, and the subject itself must be a reason: otherwise an allocation that
  /// only moved from one call to a later one would count, and so would another API's growth.
  Term goal_for(Goal goal, const Both<Run>& runs, std::size_t step_count) {
    Both<std::vector<Total>> peaks;
    TermList blameless;
    for (std::size_t step = 0; step < step_count; ++step) {
      const Both<const StepRecord*> own{&runs.then.steps[step], &runs.now.steps[step]};
      for (const Side side : both_sides) add_peaks(peaks[side], own[side]->peaks);
      if (!scenario_.steps[step].is_subject) continue;
      blameless.push_back(terms_.negate(keeps_more(runs, step)));
      if (goal == Goal::higher_peak)
        blameless.push_back(terms_.negate(
            higher_peak({own.then->peaks, own.now->peaks}, {own.then->before.term, own.now->before.term})));
    }
    const Term is_to_blame = terms_.negate(terms_.all(blameless));
    if (goal == Goal::more_kept || is_to_blame->is(0)) return is_to_blame;
    const Term zero = runs.then.steps.front().before.term;
    return terms_.both(is_to_blame, higher_peak(std::move(peaks), {zero, zero}));
  }

  void add_peaks(std::vector<Total>& known, const std::vector<Total>& more) {
    for (const Total& peak : more) {
      world_.budget.spend(20 * std::ssize(known));
      add_peak(terms_, known, peak);
    }
  }

  /// The fewest steps after which these very runs show a higher peak; all of them if they do not.
  std::size_t shortest_excess(const Both<Run>& runs) {
    for (std::size_t count = 1; count < runs.now.steps.size(); ++count) {
      const bool has_subject =
          std::ranges::any_of(std::span(scenario_.steps).first(count), &Step::is_subject);
      if (has_subject && peak_of(runs.now, count) > peak_of(runs.then, count)) return count;
    }
    return runs.now.steps.size();
  }

  TermList honest_sizes(const Both<Run>& runs) {
    TermList sizes = runs.then.sizes;
    sizes.insert(sizes.end(), runs.now.sizes.begin(), runs.now.sizes.end());
    TermList conditions = without_overflow(terms_, sizes);
    // No firmware starts with a heap of no bytes.
    for (const Term size : starts_up() ? runs.then.sizes : TermList()) {
      if (!size->is_constant()) conditions.push_back(terms_.less(terms_.constant(size->bits, 0), size));
    }
    return conditions;
  }

  [[nodiscard]] bool starts_up() const {
    const Step& first = scenario_.steps.front();
    return first.is_subject && first.function.then != support::no_index &&
           is_start_up(world_.builds.symbol(Side::then, first.function.then));
  }

  /// Whether the release's start-up took nothing because of what it was given, as for a heap size of 0.
  [[nodiscard]] bool is_refused_start(const Excess& excess) const {
    const auto is_given = [&](Term input) { return world_.inputs[input->value].kind <= InputKind::memory; };
    const Run& release = excess.runs.then;
    return starts_up() && peak_of(release, 1) == 0 &&
           world_.builds.graph(Side::then).effects(scenario_.steps.front().function.then).allocates &&
           (release.is_loose || std::ranges::any_of(excess.deciding, is_given));
  }

  /// Inputs on this path that reach the goal, if a run with them really does.
  std::optional<Excess> find_excess(Goal goal, const Both<Run>& runs, const Path& path, TermList conditions) {
    const std::size_t step_count = goal == Goal::higher_peak ? shortest_excess(runs) : runs.now.steps.size();
    // A long sequence is there to pass a threshold, and is judged by its plain numbers.
    const bool is_long = scenario_.steps.size() > code::limits::solved_sequence;
    if (is_long &&
        (goal == Goal::more_kept || peak_of(runs.now, step_count) <= peak_of(runs.then, step_count)))
      return std::nullopt;
    const Term wanted = goal_for(goal, runs, step_count);
    if (wanted->is(0)) return std::nullopt;
    conditions.insert(conditions.begin(), wanted);
    std::ranges::copy(honest_sizes(runs), std::back_inserter(conditions));
    Assignment values = path.values;
    const Answer answer = world_.solver.solve(conditions, path.conditions, values);
    if (answer == Answer::unknown) leave_gap("the solver could not compare its sizes");
    if (answer != Answer::found) return std::nullopt;
    Assignment smaller = values;
    std::ranges::copy(path.conditions, std::back_inserter(conditions));
    world_.solver.shrink(conditions, smaller);
    for (const Assignment& tried : {smaller, values}) {
      if (auto excess = confirm(goal, tried, step_count)) return excess;
    }
    leave_gap(inexact);
    return std::nullopt;
  }

  std::optional<Excess> confirm(Goal goal, const Assignment& values, std::size_t step_count) {
    Excess excess{.scenario = scenario_, .values = values, .runs = run_both(values, step_count)};
    const Both<Run>& runs = excess.runs;
    if (runs.now.steps.size() != step_count) return std::nullopt;
    const Term wanted = goal_for(goal, runs, step_count);
    code::Valuation value_of = world_.solver.valuation(values);
    const bool is_real =
        goal == Goal::more_kept || peak_of(runs.now, step_count) > peak_of(runs.then, step_count);
    if (!is_real || value_of(wanted) == 0 || value_of(terms_.all(honest_sizes(runs))) == 0)
      return std::nullopt;
    excess.scenario.steps.resize(step_count);
    TermList all = path_of(runs, values).conditions;
    all.insert(all.begin(), wanted);
    for (const Side side : both_sides) {
      std::ranges::copy(runs[side].sizes, std::back_inserter(all));
      if (runs[side].is_loose) std::ranges::copy(runs[side].formatted, std::back_inserter(all));
    }
    excess.deciding = code::variables_in(all);
    return excess;
  }

  /// Whether one build alone takes a turn that only the bytes of private data decide. An app can match those
  /// bytes, but nobody can choose them.
  bool guesses_private_data(const Both<Run>& runs) {
    const auto is_withheld = [&](Term input) {
      return world_.inputs[input->value].kind == InputKind::withheld;
    };
    std::map<Term, int> turns;
    for (const Side side : both_sides) {
      for (const machine::Decision& decision : runs[side].decisions) {
        if (std::ranges::all_of(code::variables_in({decision.condition}), is_withheld))
          ++turns[decision.condition];
      }
    }
    return std::ranges::any_of(turns, [&](const auto& turn) {
      Assignment values;
      return turn.second == 1 &&
             world_.solver.solve({terms_.negate(turn.first)}, {}, values) != Answer::impossible;
    });
  }

  /// Why an excess may be no more than an artefact of how the two builds were run; empty if it is evidence.
  /// Adds the conditions under which it would be.
  std::string weakness(const Excess& excess, TermList& conditions) {
    const Both<Run>& runs = excess.runs;
    for (const std::string& name : runs.then.unknown) {
      if (!runs.now.unknown.contains(name))
        return fmt::format("the release called {}(), which has no source and may have taken more", name);
    }
    for (const std::string& name : runs.then.unfinished_tasks) {
      if (!runs.now.unfinished_tasks.contains(name))
        return fmt::format("the release's task {}() could not be followed, and may have taken more", name);
    }
    for (const std::string& name : runs.now.given_blocks) {
      if (!runs.then.given_blocks.contains(name) && !runs.then.requests.empty() && frees_less(runs))
        return fmt::format("{}(), which has no source, may free the block", name);
    }
    const auto is_withheld = [&](Term term) {
      return world_.inputs[term->value].kind == InputKind::withheld;
    };
    const auto is_only_the_releases = [&](Term term) {
      return is_withheld(term) && !runs.now.inputs.contains(term->value);
    };
    if (std::ranges::any_of(excess.deciding, is_only_the_releases) ||
        (std::ranges::any_of(excess.deciding, is_withheld) && guesses_private_data(runs)))
      return "it rests on private data, which is kept by its length alone";
    Both<std::string> own_input;
    for (const Term term : excess.deciding) {
      const Input& input = world_.inputs[term->value];
      if (input.kind == InputKind::guess)
        return fmt::format("it rests on {}, which cannot be followed", input.label);
      const bool is_shared = runs.then.inputs.contains(term->value) && runs.now.inputs.contains(term->value);
      const Side side = runs.now.inputs.contains(term->value) ? Side::now : Side::then;

      if (input.first_reading != support::no_index && !is_shared) {
        // The builds read it a different number of times, so which reading is which is not known.
        conditions.push_back(terms_.equal(term, world_.inputs[input.first_reading].term));
      } else if (input.is_one_sided || (input.kind == InputKind::environment && !is_shared)) {
        own_input[side] = input.label;
        if (input.is_one_sided && is_shared) own_input[Side::then] = input.label;
        // An app of the release knows nothing of a new field or parameter.
        if (input.is_one_sided && side == Side::now)
          conditions.push_back(terms_.equal(term, terms_.constant(term->bits, 0)));
      }
    }
    if (own_input.then.empty() || own_input.now.empty()) return "";
    if (own_input.then == own_input.now)
      return fmt::format("the two builds keep {} in different ways", own_input.now);
    return fmt::format("it reads {} where the release read {}", own_input.now, own_input.then);
  }

  static bool frees_less(const Both<Run>& runs) {
    const auto freed = [](const Run& run) {
      return std::ranges::count(run.requests, true, &Request::is_freed);
    };
    return freed(runs.now) < freed(runs.then);
  }

  void suspect(Excess excess, std::string reason) {
    if (result_.suspicion) return;
    result_.suspicion = std::move(excess);
    result_.suspicion_reason = std::move(reason);
  }

  void compare(const Both<Run>& runs, const Path& path) {
    auto excess = find_excess(Goal::higher_peak, runs, path, {});
    if (!excess && !result_.keeps_more) {
      if (auto kept = find_excess(Goal::more_kept, runs, path, {})) {
        result_.keeps_more = true;
        suspect(std::move(*kept), "no sequence of calls that was tried has a higher peak for it");
      }
    }
    if (!excess) return;
    if (is_refused_start(*excess)) return leave_gap("the release does not start with some arguments");
    if (scenario_.from_any_state)
      return suspect(std::move(*excess), "no sequence of calls that was tried leads to that state");
    TermList conditions;
    std::string reason = weakness(*excess, conditions);
    if (reason.empty() && world_.solver.valuation(excess->values)(terms_.all(conditions)) == 0) {
      auto sounder = find_excess(Goal::higher_peak, runs, path, conditions);
      if (!sounder) reason = "it does so only with inputs that the release does not have";
      if (sounder) excess = std::move(sounder);
    }
    if (!reason.empty()) return suspect(std::move(*excess), std::move(reason));
    result_.growth = std::move(excess);
  }

  World& world_;
  Terms& terms_;
  const Scenario& scenario_;
  const int weight_;
  Exploration result_;
  std::array<std::deque<Detour>, 3> detours_;
  std::set<std::pair<std::tuple<Side, code::CodeRef, support::Index>, bool>> seen_;
  std::set<support::Index> read_;
  std::set<double> real_bounds_;
  int runs_ = 0;
  bool met_loose_run_ = false;
  int interpreter_entries_ = 0;
};

}  // namespace

Bytes peak_of(const Run& run, std::size_t step_count) {
  Bytes peak = 0;
  for (const StepRecord& step : std::span(run.steps).first(std::min(step_count, run.steps.size())))
    peak = std::max(peak, std::ranges::max(step.peaks, {}, &Total::bytes).bytes);
  return peak;
}

Exploration explore(World& world, const Scenario& scenario, int most_runs, int weight) {
  return Search(world, scenario, weight).run(most_runs);
}

}  // namespace memcontract::compare
