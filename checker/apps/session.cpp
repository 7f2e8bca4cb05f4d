#include "checker/apps/session.hpp"

#include <fmt/format.h>

#include <cstring>

namespace memcontract::apps {
namespace {

using support::no_index;

constexpr std::int64_t steps_for_start = 500'000'000;
constexpr std::int64_t steps_for_result = 50'000'000;
constexpr Word longest_result = 64 << 10;
constexpr Word shift_of_heap = 70'000;

}  // namespace

Session::Session(const Engine& engine, SessionOptions options)
    : engine_(engine),
      options_(std::move(options)),
      machine_(engine.image(), [this](const code::Symbol& function) { return find_primitive(function); }) {
  machine_.watch(options_.watched);
  // An engine's start leaves little garbage, and may not be able to collect yet.
  const Collection wanted = std::exchange(options_.collection, Collection::natural);
  start_engine();
  options_.collection = wanted;
  if (start_.outcome != RunOutcome::ok) return;
  save(started_);
  if (options_.heap != 0) return;
  ScriptRun collected;
  attempt(collected, steps_for_start, [&] { call(engine_.entries().collect); });
  collection_steps_ = collected.steps;
  note_end(start_);
}

/// They set up the whole board, and no choice of `engine.start` avoids them. So one that needs the board, as
/// to read its boot ROM, is left where it stopped.
void Session::run_constructors() {
  const std::int64_t failures = meter_.failures();
  for (const support::Index constructor : engine_.entries().constructors) {
    try {
      call(constructor);
    } catch (const machine::Stop&) {
      if (meter_.failures() > failures) throw;
      start_.met.insert(
          fmt::format("the constructor {}()", engine_.image().program.symbols[constructor].name));
    }
  }
}

/// The firmware's start may make the engine itself, or expect to be given one. Only trying tells which.
void Session::start_engine() {
  const Engine::Entries& entries = engine_.entries();
  const auto begin = [&] {
    restore({.machine = {.memory = engine_.image().initial_memory()}});
    if (options_.heap != 0) meter_.set_limit(engine_.heap(), options_.heap);
    if (options_.keeps_timeline) meter_.keep_timeline();
    if (options_.is_shifted) meter_.allocate(machine_.memory, {.size = shift_of_heap});
    start_ = {};
    run_constructors();
  };
  bool has_engine = false;
  if (entries.start != no_index && entries.engine != no_index) {
    attempt(start_, steps_for_start, [&] {
      begin();
      call(entries.start);
      start_.outcome = RunOutcome::ok;
    });
    ScriptRun asking;
    attempt(asking, steps_for_result, [&] { has_engine = call(entries.engine) != 0; });
  }
  if (!has_engine && start_.outcome != RunOutcome::out_of_memory) {
    attempt(start_, steps_for_start, [&] {
      begin();
      const Word made = call(entries.create, {static_cast<Word>(options_.heap)});
      if (made == 0) throw machine::Stop("is not made by its driver");
      if (entries.start != no_index) call(entries.start, {made});
      start_.outcome = RunOutcome::ok;
    });
  }
  note_peak(start_);
  note_end(start_);
}

void Session::require_sound() {
  const std::string_view remedy =
      engine_.entries().start != no_index
          ? "name a function under `engine.start` that only makes the engine or adds its bindings"
          : "name the firmware's own start under `engine.start`, or write an `engine.driver`";
  const auto fail = [&](const std::string& what, const ScriptRun& run) {
    const std::string lacking =
        run.met.empty() ? "" : fmt::format(", after it met {}, which cannot be run", *run.met.begin());
    throw EngineError(fmt::format("{}{}; {}", engine_.shown(what), lacking, remedy));
  };
  if (start_.outcome != RunOutcome::ok) fail("it " + start_.result, start_);
  const ScriptRun sum = run("1+2;", steps_for_result);
  if (!sum.has_ended()) fail("on the script `1+2` it " + sum.result, sum);
  if (sum.outcome != RunOutcome::ok) fail(fmt::format("the script `1+2` throws {:.80}", sum.result), sum);
  if (sum.peak == 0)
    throw EngineError("nothing that it allocates is seen; let its driver call memcontract_took()");
}

Word Session::call(support::Index function, std::initializer_list<Word> arguments) {
  const Word result = machine_.call(function, {arguments.begin(), arguments.size()}, steps_left_);
  steps_left_ = machine_.steps_left();
  return result;
}

void Session::attempt(ScriptRun& run, std::int64_t most_steps, const std::function<void()>& work) {
  steps_left_ = most_steps;
  const std::int64_t failures = meter_.failures();
  try {
    work();
  } catch (const machine::Stop& stop) {
    steps_left_ = machine_.steps_left();
    run.outcome = meter_.failures() > failures ? RunOutcome::out_of_memory : RunOutcome::unfinished;
    run.is_out_of_steps = steps_left_ < 0;
    run.result = stop.what();
  }
  run.steps += most_steps - steps_left_;
  run.met.insert(machine_.met().begin(), machine_.met().end());
  run.reached = machine_.reached();
}

ScriptRun Session::run(std::string_view script, std::int64_t most_steps) {
  if (start_.outcome != RunOutcome::ok) return start_;
  restore(started_);
  return run_script(script, most_steps);
}

ScriptRun Session::run_next(std::string_view script, std::int64_t most_steps, std::int64_t first_request) {
  restore(collected_);
  meter_.restart_peak(first_request);
  return run_script(script, most_steps);
}

/// Putting the result into words allocates, so that is done apart, from a copy of the state.
ScriptRun Session::run_script(std::string_view script, std::int64_t most_steps) {
  const Engine::Entries& entries = engine_.entries();
  ScriptRun run;
  const std::int64_t failures = meter_.failures();
  attempt(run, most_steps, [&] {
    const Address text = meter_.allocate(machine_.memory, {.size = script.size() + 1});
    std::ranges::copy(script, machine_.memory.at(text, script.size()));
    const bool threw = static_cast<std::uint32_t>(call(entries.evaluate, {text, script.size()})) != 0;
    for (const support::Index jobs :
         {entries.run_jobs, entries.jobs, entries.jobs != no_index ? entries.run_jobs : no_index}) {
      if (jobs != no_index) call(jobs);
    }
    run.outcome = !threw                         ? RunOutcome::ok
                  : meter_.failures() > failures ? RunOutcome::out_of_memory
                                                 : RunOutcome::threw;
  });
  note_peak(run);
  run.output = output_;
  if (!run.has_ended()) {
    note_end(run);
    return run;
  }
  save(evaluated_);
  is_measuring_ = false;
  attempt(run, steps_for_start, [&] { call(entries.collect); });
  note_end(run);
  if (!run.has_ended()) return run;
  if (has_next_runs_) save(collected_);
  restore(evaluated_);
  is_measuring_ = false;
  meter_.lift_limit();
  ScriptRun describing;
  attempt(describing, steps_for_result, [&] {
    if (const Word text = call(entries.result)) run.result = machine_.memory.text(text, longest_result);
  });
  return run;
}

void Session::note_peak(ScriptRun& run) const {
  run.peak = meter_.peak();
  run.floor = meter_.floor();
  run.timeline = meter_.timeline();
  run.high_water = meter_.high_water();
  run.requests = meter_.requests();
  run.requested = meter_.requested();
  run.live_at_requests = meter_.live_at_requests();

  run.failed_requests = meter_.failures();
  run.largest_failed = meter_.largest_failure();
  run.at_peak = holdings(meter_.peak_shares());
}

void Session::note_end(ScriptRun& run) const {
  run.kept = meter_.live();
  run.wrong_frees = meter_.wrong_frees();
  run.at_end = holdings(meter_.live_shares());
}

std::vector<Holding> Session::holdings(const std::vector<Share>& shares) const {
  std::vector<Holding> found;
  for (std::size_t site = 0; site < shares.size(); ++site) {
    if (shares[site].blocks != 0) found.push_back({&places_[site], shares[site]});
  }
  return found;
}

void Session::save(State& state) const {
  machine_.save(state.machine);
  state.meter = meter_;
}

void Session::restore(const State& state) {
  machine_.restore(state.machine);
  meter_ = state.meter;
  is_setting_aside_ = false;
  is_measuring_ = true;
  output_.clear();
}

}  // namespace memcontract::apps
