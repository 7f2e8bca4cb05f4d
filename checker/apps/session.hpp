// An engine running on one thread's machine. It is started once, and each script runs on a copy of that
// start.
#pragma once

#include <deque>

#include "checker/apps/engine.hpp"
#include "checker/apps/meter.hpp"
#include "checker/machine/machine.hpp"

namespace memcontract::apps {

enum class RunOutcome { ok, threw, out_of_memory, unfinished };

constexpr std::string_view outcome_name(RunOutcome outcome) {
  constexpr std::array<std::string_view, 4> names = {"ok", "threw", "out-of-memory", "unfinished"};
  return names.at(static_cast<std::size_t>(outcome));
}

/// What one site holds. The place belongs to the session.
struct Holding {
  const SitePlace* place = nullptr;
  Share share;
};

/// All figures include the engine's start.
struct ScriptRun {
  RunOutcome outcome = RunOutcome::unfinished;
  std::string result;  ///< the value or the error; of a run that is unfinished, what it did
  std::string output;
  Bytes peak = 0;
  Bytes kept = 0;   ///< with its result dropped and all garbage collected
  Bytes floor = 0;  ///< what was live when the peak began to be measured
  Bytes high_water = 0;
  std::int64_t requests = 0;
  Bytes requested = 0;
  Bytes live_at_requests = 0;  ///< summed, so it rises when a block lives longer

  std::int64_t failed_requests = 0;
  Bytes largest_failed = 0;
  std::int64_t wrong_frees = 0;  ///< blocks given back with another size than they were taken with
  std::int64_t steps = 0;
  bool is_out_of_steps = false;
  std::vector<Holding> at_peak;
  std::vector<Holding> at_end;
  std::vector<model::TimelinePoint> timeline;
  std::set<std::string> met;  ///< see Machine::met()
  std::vector<machine::BlockRef> reached;

  [[nodiscard]] bool has_ended() const { return outcome <= RunOutcome::threw; }
};

/// For an engine that collects when its heap is full.
enum class Collection {
  forced,   ///< whenever garbage could set a peak, so that the peak is what the script needs
  natural,  ///< as the engine likes
};

/// With dearer collections than this, as XS has, they cannot be forced for thousands of scripts.
inline constexpr std::int64_t most_steps_to_force = 300'000;

struct SessionOptions {
  Bytes heap = 0;  ///< 0: as large as the engine can take
  Collection collection = Collection::forced;
  std::vector<machine::BlockRef> watched;
  bool keeps_timeline = false;
  bool is_shifted = false;  ///< blocks lie at other addresses than usual
};

class Session {
 public:
  /// Starts the engine. start() says how that went.
  Session(const Engine& engine, SessionOptions options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  [[nodiscard]] const ScriptRun& start() const { return start_; }
  /// The steps of one collection, just after the start.
  [[nodiscard]] std::int64_t collection_steps() const { return collection_steps_; }
  /// Throws EngineError unless the engine started, can add two numbers, and was seen to allocate.
  void require_sound();

  /// In an engine that has only just started. With a heap of a given size, it can be called only once.
  ScriptRun run(std::string_view script, std::int64_t most_steps);
  /// From now on, each run leaves its engine for run_next().
  void prepare_for_next_runs(Collection collection) {
    options_.collection = collection;
    has_next_runs_ = true;
  }
  /// After the last one, in the same engine. Its peak is its own, from its request number `first_request` on.
  ScriptRun run_next(std::string_view script, std::int64_t most_steps, std::int64_t first_request = 0);
  void set_collection(Collection collection) { options_.collection = collection; }

 private:
  struct State {
    machine::Machine::State machine;
    Meter meter;
  };

  void run_constructors();
  void start_engine();
  Word call(support::Index function, std::initializer_list<Word> arguments = {});
  /// Does the work, and gives the run its outcome if that stops.
  void attempt(ScriptRun& run, std::int64_t most_steps, const std::function<void()>& work);
  ScriptRun run_script(std::string_view script, std::int64_t most_steps);
  void note_peak(ScriptRun& run) const;
  void note_end(ScriptRun& run) const;
  void save(State& state) const;
  void restore(const State& state);
  [[nodiscard]] std::vector<Holding> holdings(const std::vector<Share>& shares) const;

  // In primitives.cpp: what the session provides to the code that it runs.
  machine::Primitive find_primitive(const code::Symbol& function);
  machine::Primitive driver_service(std::string_view name);
  Word serve(const code::RootAllocator& root, const contract::HeapModel& model, machine::Arguments arguments);
  Word look_up(Word name, const std::function<Word(std::string_view)>& find);
  /// `type` is where the driver has its name, or 0.
  support::Index running_site(Address type = 0);

  const Engine& engine_;
  SessionOptions options_;
  machine::Machine machine_;
  Meter meter_;
  std::int64_t steps_left_ = 0;
  bool is_setting_aside_ = false;
  bool is_measuring_ = true;
  bool has_next_runs_ = false;
  std::string output_;
  std::deque<SitePlace> places_ = {{}};  ///< by site
  /// By call and type: its site, or no_index if it passes requests on.
  support::FlatMap<std::pair<Word, Address>, support::Index> sites_;
  std::map<std::string, Word, std::less<>> looked_up_;
  ScriptRun start_;
  std::int64_t collection_steps_ = 0;
  State started_;
  State evaluated_;
  State collected_;
};

}  // namespace memcontract::apps
