#include "checker/apps/script_comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "checker/apps/engine_data.hpp"
#include "checker/apps/own_functions.hpp"
#include "checker/apps/suspects.hpp"
#include "checker/support/parallel.hpp"
#include "checker/support/sorting.hpp"

namespace memcontract::apps {
namespace {

using model::DearerScript;
using support::Index;

constexpr std::size_t most_confirmed = 24;
constexpr std::size_t most_repeated = 48;
constexpr std::size_t most_ballasted = 32;
/// An app holds more than its compiler took, so a call sets its peak. In a short script the compiler does,
/// unless this goes first.
constexpr std::string_view ballast = "for(var held,n=0;n<99;n++)held={a:held};";
/// A script that does not end takes its whole limit of steps, and an engine that hangs must not be waited for
/// thousands of times.
constexpr std::int64_t most_lost_steps = 20'000'000'000;

enum class Verdict { level, cheaper, dearer, other_result, unfinished, not_for_this_engine };

/// What is kept of one script's two runs.
struct Trial {
  Verdict verdict = Verdict::unfinished;
  std::vector<Index> reached;  ///< positions among the changes, with those of the start
  bool keeps_more_than_start = false;
  Bytes hidden_rise =
      0;  ///< of the bytes that it requests, or else of those live meanwhile, where its need did not rise

  DearerScript figures;
};

/// One thread's.
struct Sessions {
  Sessions(const Engine& release, const Engine& build, std::vector<machine::BlockRef> watched)
      : then(release, {}), now(build, {.watched = std::move(watched)}) {}

  Session then;
  Session now;
};

class Comparer {
 public:
  Comparer(const Engine& then, const Engine& now)
      : then_(then),
        now_(now),
        same_answers_(then, now),
        changes_(changed_blocks(then, now)),
        sessions_(support::core_count()) {}

  model::ScriptComparison run(const std::vector<Script>& own_scripts, const Progress& progress) {
    result_.functions = own_functions(now_);
    if (changes_.empty()) return std::move(result_);
    require_sound();
    scripts_ = built_in_scripts(sessions(0).then);
    scripts_.insert(scripts_.end(), own_scripts.begin(), own_scripts.end());
    std::stable_sort(scripts_.begin() + 1, scripts_.end(),
                     [](const Script& a, const Script& b) { return a.text.size() < b.text.size(); });

    trials_.resize(scripts_.size());
    try_all(progress);
    if (collection_ == Collection::natural) confirm_peaks();
    find_leaks();
    uncover_hidden_rises();
    gather();
    return std::move(result_);
  }

 private:
  Sessions& sessions(std::size_t thread) {
    if (sessions_[thread]) return *sessions_[thread];
    std::vector<machine::BlockRef> watched(changes_.size());
    std::ranges::transform(changes_, watched.begin(), &ChangedBlock::block);
    return *(sessions_[thread] = std::make_unique<Sessions>(then_, now_, std::move(watched)));
  }

  void require_sound() {
    const auto why_not = [](Session& session) -> std::string {
      try {
        session.require_sound();
      } catch (const EngineError& error) {
        return error.what();
      }
      return {};
    };
    using Side = ComparisonError::Side;
    const std::string of_release = why_not(sessions(0).then);
    const std::string of_build = why_not(sessions(0).now);
    if (!of_build.empty()) throw ComparisonError(of_release.empty() ? Side::build : Side::both, of_build);
    if (!of_release.empty()) throw ComparisonError(Side::release, of_release);
    if (sessions(0).then.collection_steps() > most_steps_to_force) collection_ = Collection::natural;
  }

  void try_all(const Progress& progress) {
    std::atomic<std::int64_t> lost_steps = 0;
    std::size_t done = 0;
    support::parallel_for(scripts_.size(), [&](std::size_t index, std::size_t thread) {
      // The longest first, so that the cores end together.
      const std::size_t position = scripts_.size() - 1 - index;
      lost_steps += attempt(position, sessions(thread), collection_);
      if (lost_steps > most_lost_steps)
        throw ComparisonError(ComparisonError::Side::build,
                              "too many scripts do not end; `memcontract run --built-in` lists them");
      const std::lock_guard guard(lock_);
      progress(++done, scripts_.size());
    });
  }

  /// Gives the steps that were lost on a built-in script that did not end.
  std::int64_t attempt(std::size_t position, Sessions& both, Collection collection) {
    const Script& script = scripts_[position];
    both.then.set_collection(collection);
    both.now.set_collection(collection);
    const ScriptRun now = both.now.run(script.text, script.most_steps);
    Trial trial;
    for (const auto* blocks : {&both.now.start().reached, &now.reached}) {
      for (const machine::BlockRef& block : *blocks)
        trial.reached.push_back(std::ranges::lower_bound(changes_, block, {}, &ChangedBlock::block) -
                                changes_.begin());
    }
    support::sort_distinct(trial.reached);
    const bool runs_no_change = trial.reached.empty();
    const ScriptRun was = runs_no_change ? now : both.then.run(script.text, script.most_steps);
    if (was.outcome == RunOutcome::threw && script.purpose == Purpose::to_succeed) {
      trials_[position] = {.verdict = Verdict::not_for_this_engine};
      return 0;
    }
    trial.verdict = verdict_of(was, now);
    trial.keeps_more_than_start = !runs_no_change && now.has_ended() && same_answers_(was, now) &&
                                  now.kept - both.now.start().kept > was.kept - both.then.start().kept;
    if (trial.verdict <= Verdict::cheaper)
      trial.hidden_rise = hidden_rise(was, both.then.start(), now, both.now.start());
    const std::lock_guard guard(lock_);
    met_.insert(now.met.begin(), now.met.end());
    const bool has_other_cost = trial.verdict == Verdict::dearer || trial.verdict == Verdict::cheaper;
    if (has_other_cost || trial.keeps_more_than_start) {
      trial.figures = {.throws = now.outcome == RunOutcome::threw,
                       .runs_out = !now.has_ended(),
                       .asks_as_often = now.requests == was.requests,
                       .peak = figure(was.peak, now.peak, was.at_peak, now.at_peak)};
      if (now.has_ended()) trial.figures.kept = figure(was.kept, now.kept, was.at_end, now.at_end);
    }
    trials_[position] = std::move(trial);
    return now.is_out_of_steps && script.most_steps < steps_for_an_app ? now.steps : 0;
  }

  [[nodiscard]] Verdict verdict_of(const ScriptRun& was, const ScriptRun& now) const {
    if (was.has_ended() && now.outcome == RunOutcome::out_of_memory && now.peak > was.peak)
      return Verdict::dearer;
    if (!was.has_ended() || now.outcome == RunOutcome::unfinished) return Verdict::unfinished;
    if (!same_answers_(was, now)) return Verdict::other_result;
    if (now.peak > was.peak || now.kept > was.kept) return Verdict::dearer;
    return now.peak < was.peak || now.kept < was.kept ? Verdict::cheaper : Verdict::level;
  }

  static Bytes hidden_rise(const ScriptRun& was, const ScriptRun& was_start, const ScriptRun& now,
                           const ScriptRun& now_start) {
    const Bytes requested = (now.requested - now_start.requested) - (was.requested - was_start.requested);
    const bool asks_as_often = now.requests - now_start.requests == was.requests - was_start.requests;
    if (requested > 0 || !asks_as_often) return std::max<Bytes>(requested, 0);
    return std::max<Bytes>((now.live_at_requests - now_start.live_at_requests) -
                               (was.live_at_requests - was_start.live_at_requests),
                           0);
  }

  /// Adds scripts. The shortest with a given rise stands for the others, and those that run other changes go
  /// first.
  void uncover_hidden_rises() {
    std::set<std::pair<Bytes, std::vector<Index>>> kinds;
    std::map<std::vector<Index>, int> with_same_changes;
    std::multimap<int, std::size_t> by_turn;
    for (std::size_t position = 0; position < trials_.size(); ++position) {
      const Trial& trial = trials_[position];
      const bool suits_ballast =
          scripts_[position].name.empty() && scripts_[position].purpose != Purpose::listing;
      if (trial.hidden_rise > 0 && suits_ballast && kinds.emplace(trial.hidden_rise, trial.reached).second)
        by_turn.emplace(with_same_changes[trial.reached]++, position);
    }
    const std::size_t first = scripts_.size();
    for (const auto& [turn, position] : by_turn) {
      if (scripts_.size() < first + most_ballasted)
        scripts_.emplace_back(Script(scripts_[position])).text.insert(0, ballast);
    }
    trials_.resize(scripts_.size());
    support::parallel_for(scripts_.size() - first, [&](std::size_t index, std::size_t thread) {
      attempt(first + index, sessions(thread), Collection::forced);
    });
  }

  Index place_index(const model::EnginePlace& place) {
    const auto [entry, is_new] = places_.try_emplace(place, result_.places.size());
    if (is_new) result_.places.push_back(place);
    return entry->second;
  }

  /// Lines move between builds, so blocks are set against each other by function and type.
  model::ScriptFigure figure(Bytes was, Bytes now, const std::vector<Holding>& held_then,
                             const std::vector<Holding>& held_now) {
    model::ScriptFigure figure = {was, now};
    if (now <= was) return figure;
    struct Row {
      model::HeldChange change;
      const Holding* largest = nullptr;
    };
    std::map<std::pair<std::string_view, std::string_view>, Row> rows;
    for (const auto& [place, share] : held_then) {
      model::HeldChange& change = rows[{place->function, place->type}].change;
      change.was += share.bytes;
      change.blocks_was += share.blocks;
    }
    for (const Holding& held : held_now) {
      Row& row = rows[{held.place->function, held.place->type}];
      row.change.now += held.share.bytes;
      row.change.blocks_now += held.share.blocks;
      if (row.largest == nullptr || std::pair(held.share.bytes, held.place->line) >
                                        std::pair(row.largest->share.bytes, row.largest->place->line))
        row.largest = &held;
    }
    for (auto& [key, row] : rows) {
      if (row.largest == nullptr ||
          (row.change.now == row.change.was && row.change.blocks_now == row.change.blocks_was))
        continue;
      const SitePlace& place = *row.largest->place;
      row.change.place = place_index({place.function, place.file, place.line, place.type});
      figure.changes.push_back(row.change);
    }
    std::ranges::stable_sort(figure.changes, std::greater{},
                             [](const model::HeldChange& change) { return change.now - change.was; });
    return figure;
  }

  /// Without forced collection a higher peak may be garbage alone, and then proves nothing.
  void confirm_peaks() {
    std::vector<std::size_t> doubtful;
    for (std::size_t position = 0; position < trials_.size(); ++position) {
      Trial& trial = trials_[position];
      if (trial.verdict != Verdict::dearer || trial.figures.runs_out) continue;
      const bool keeps_more = trial.figures.kept.rise() > 0;
      if (!keeps_more) trial.verdict = Verdict::unfinished;
      if (!keeps_more && doubtful.size() < most_confirmed) doubtful.push_back(position);
      trial.figures.peak = {};
    }
    support::parallel_for(doubtful.size(), [&](std::size_t index, std::size_t thread) {
      attempt(doubtful[index], sessions(thread), Collection::forced);
    });
  }

  /// The least that a repetition adds, once caches have filled.
  static Bytes kept_by_each_repetition(Session& session, const Script& script) {
    constexpr int warming = 2;
    constexpr int measured = 3;
    ScriptRun last = session.run(script.text, script.most_steps);
    Bytes least = std::numeric_limits<Bytes>::max();
    for (int round = 1; round < warming + measured; ++round) {
      if (!last.has_ended()) return 0;
      const Bytes before = last.kept;
      last = session.run_next(script.text, script.most_steps);
      if (round >= warming) least = std::min(least, last.kept - before);
    }
    return last.has_ended() ? least : 0;
  }

  /// The shortest script that keeps a given amount more, for a given change, stands for the others.
  void find_leaks() {
    std::set<std::pair<Bytes, std::vector<Index>>> kinds;
    std::vector<std::size_t> chosen;
    for (std::size_t position = 0; position < trials_.size() && chosen.size() < most_repeated; ++position) {
      const Trial& trial = trials_[position];
      if (trial.keeps_more_than_start && kinds.emplace(trial.figures.kept.rise(), trial.reached).second)
        chosen.push_back(position);
    }
    support::parallel_for(chosen.size(), [&](std::size_t index, std::size_t thread) {
      const Script& script = scripts_[chosen[index]];
      Sessions& both = sessions(thread);
      for (Session* session : {&both.then, &both.now}) session->prepare_for_next_runs(Collection::natural);
      const Bytes leak = kept_by_each_repetition(both.now, script);
      if (leak <= 0 || kept_by_each_repetition(both.then, script) > 0) return;
      trials_[chosen[index]].figures.leak = leak;
      trials_[chosen[index]].verdict = Verdict::dearer;
    });
  }

  void gather() {
    Suspects suspects(now_, changes_);
    std::vector<bool> is_tried(changes_.size());
    for (const Trial& trial : trials_) {
      result_.cheaper += trial.verdict == Verdict::cheaper ? 1 : 0;
      result_.other_result += trial.verdict == Verdict::other_result ? 1 : 0;
      result_.unfinished += trial.verdict == Verdict::unfinished ? 1 : 0;
      if (trial.verdict > Verdict::dearer) continue;
      suspects.count(trial.reached, trial.verdict == Verdict::dearer);
      for (const Index change : trial.reached) is_tried[change] = true;
    }
    for (std::size_t position = 0; position < trials_.size(); ++position) {
      if (trials_[position].verdict != Verdict::dearer) continue;
      DearerScript& script = result_.dearer.emplace_back(std::move(trials_[position].figures));
      script.text = scripts_[position].text;
      script.name = scripts_[position].name;
      const auto& rose = script.kept.rise() > 0 ? script.kept.changes : script.peak.changes;
      if (const ChangedBlock* suspect = suspects.likeliest(
              trials_[position].reached, rose.empty() ? "" : result_.places[rose.front().place].name))
        script.suspect = place_index(suspect->place);
    }
    std::ranges::stable_sort(result_.dearer, {}, &DearerScript::throws);
    list_cheapest();
    list_reached_changes();
    list_changed_functions(is_tried);
    result_.scripts =
        scripts_.size() - std::ranges::count(trials_, Verdict::not_for_this_engine, &Trial::verdict);
    result_.start_rise = sessions(0).now.start().kept - sessions(0).then.start().kept;
    met_.insert(sessions(0).now.start().met.begin(), sessions(0).now.start().met.end());
    result_.met.assign(met_.begin(), met_.end());
  }

  void list_cheapest() {
    std::vector<model::CheaperScript>& cheapest = result_.cheapest;
    for (std::size_t position = 0; position < trials_.size(); ++position) {
      const Trial& trial = trials_[position];
      if (trial.verdict != Verdict::cheaper) continue;
      cheapest.push_back(
          {scripts_[position].text, scripts_[position].name, trial.figures.peak, trial.figures.kept});
    }
    std::ranges::stable_sort(cheapest, std::greater{}, &model::CheaperScript::saving);
    cheapest.resize(std::min(cheapest.size(), model::most_named_scripts));
  }

  /// A line can have several changed blocks, and a script counts once for it.
  void list_reached_changes() {
    std::map<model::EnginePlace, Index> line_numbers;
    std::vector<Index> line_of_change;
    line_of_change.reserve(changes_.size());
    for (const ChangedBlock& change : changes_)
      line_of_change.push_back(line_numbers.try_emplace(change.place, line_numbers.size()).first->second);
    std::vector<model::ReachedChange> lines(line_numbers.size());
    for (const Trial& trial : trials_) {
      if (trial.verdict > Verdict::dearer) continue;
      std::vector<Index> reached(trial.reached.size());
      std::ranges::transform(trial.reached, reached.begin(),
                             [&](Index change) { return line_of_change[change]; });
      support::sort_distinct(reached);
      for (const Index line : reached) {
        ++lines[line].scripts;
        if (trial.verdict == Verdict::dearer) ++lines[line].dearer;
      }
    }
    for (const auto& [place, line] : line_numbers) {
      if (lines[line].scripts > 0)
        result_.reached.push_back({place, lines[line].scripts, lines[line].dearer});
    }
  }

  void list_changed_functions(const std::vector<bool>& is_tried) {
    std::map<Index, std::optional<int>> untried_lines;
    for (std::size_t position = 0; position < changes_.size(); ++position) {
      const machine::BlockRef& block = changes_[position].block;
      const model::EnginePlace& place = changes_[position].place;
      std::optional<int>& line = untried_lines[block.function];
      if (!is_tried[position] && !line)
        line = place.is_variable ? static_cast<int>(now_.symbol(block.function).line) : place.line;
    }
    for (const auto& [index, line] : untried_lines) {
      const code::Symbol& function = now_.symbol(index);
      if (!is_added(function))
        (line ? result_.untried : result_.tried).push_back({function.name, function.file, line.value_or(0)});
    }
    support::sort_distinct(result_.tried);
    support::sort_distinct(result_.untried);
  }

  const Engine& then_;
  const Engine& now_;
  const SameAnswers same_answers_;
  const std::vector<ChangedBlock> changes_;
  std::vector<std::unique_ptr<Sessions>> sessions_;  ///< by thread
  Collection collection_ = Collection::forced;
  std::vector<Script> scripts_;  ///< the corpus's first, which does nothing, and then the shortest
  std::vector<Trial> trials_;    ///< by script
  std::mutex lock_;              ///< for all below
  std::map<model::EnginePlace, Index> places_;
  std::set<std::string> met_;
  model::ScriptComparison result_;
};

}  // namespace

model::ScriptComparison compare_scripts(const Engine& then, const Engine& now,
                                        const std::vector<Script>& own_scripts, const Progress& progress) {
  return Comparer(then, now).run(own_scripts, progress);
}

}  // namespace memcontract::apps
