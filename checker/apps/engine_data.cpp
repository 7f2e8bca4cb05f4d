#include "checker/apps/engine_data.hpp"

#include <algorithm>
#include <atomic>
#include <filesystem>

#include "checker/code/private_data.hpp"
#include "checker/support/parallel.hpp"

namespace memcontract::apps {
namespace {

/// What must not change when stand-ins take the place of private data.
struct Behaviour {
  RunOutcome outcome = RunOutcome::unfinished;
  Bytes peak = 0;
  std::string said;

  bool operator==(const Behaviour&) const = default;
};

/// Runs the scripts on all cores, until `take` returns false. Whether it never did.
bool run_each(const Engine& engine, const std::vector<Script>& scripts,
              const std::function<bool(std::size_t, Behaviour)>& take) {
  std::vector<std::optional<Session>> sessions(support::core_count());
  std::atomic<bool> goes_on = true;
  support::parallel_for(scripts.size(), [&](std::size_t index, std::size_t thread) {
    if (!goes_on) return;
    if (!sessions[thread])
      sessions[thread].emplace(engine, SessionOptions{.collection = Collection::natural});
    Session& session = *sessions[thread];
    const ScriptRun run = session.start().outcome == RunOutcome::ok
                              ? session.run(scripts[index].text, scripts[index].most_steps)
                              : session.start();
    if (!take(index, {run.outcome, run.peak, run.has_ended() ? run.result + run.output : ""}))
      goes_on = false;
  });
  return goes_on;
}

/// The variables that the functions of some files name, and those that their values lead to.
std::set<support::Index> data_named_in(const Engine& engine, const Files& sources) {
  std::vector<support::Index> pending;
  std::ranges::copy_if(engine.image().reached(), std::back_inserter(pending),
                       [&](support::Index index) { return sources.contains(engine.symbol(index).file); });
  std::set<support::Index> variables;
  while (!pending.empty()) {
    const code::Symbol& user = engine.symbol(pending.back());
    pending.pop_back();
    for (const code::Instruction& x : user.instructions) {
      if (x.op == code::Op::address && !engine.symbol(x.value).is_function() &&
          variables.insert(x.value).second)
        pending.push_back(x.value);
    }
  }
  return variables;
}

}  // namespace

ReachedData private_data_reached(const Engine& engine, const Files& private_files) {
  const auto folder_of = [](const std::string& file) { return std::filesystem::path(file).parent_path(); };
  const std::vector<support::Index> functions = engine.reached_by_driver();
  Files sources;
  std::size_t private_functions = 0;
  for (const support::Index function : functions) {
    if (!private_files.contains(engine.symbol(function).file)) continue;
    sources.insert(engine.symbol(function).file);
    ++private_functions;
  }
  std::set<std::filesystem::path> own_folders;
  const bool is_private_engine = 2 * private_functions > functions.size();
  if (is_private_engine)
    std::ranges::transform(sources, std::inserter(own_folders, own_folders.end()), folder_of);
  const std::set<support::Index> used_by_engine = data_named_in(engine, sources);
  ReachedData data;
  for (const support::Index index : engine.image().reached()) {
    for (const code::DataPart& part : engine.symbol(index).private_parts) {
      if (part.is_withheld) continue;
      for (const std::string& file : part.files) {
        const bool is_engines_header =
            own_folders.contains(folder_of(file)) && used_by_engine.contains(index);
        (sources.contains(file) || is_engines_header ? data.own : data.others).insert(file);
      }
    }
  }
  std::erase_if(data.others, [&](const std::string& file) { return data.own.contains(file); });
  return data;
}

std::vector<PrivateText> private_texts(const Engine& engine, const Files& files) {
  std::vector<PrivateText> texts;
  for (const support::Index index : engine.image().reached()) {
    const code::Symbol& symbol = engine.symbol(index);
    for (const code::DataPart& part : symbol.private_parts) {
      if (part.is_text && (part.is_withheld || code::is_from_any(part, files)))
        texts.push_back({symbol.bytes.substr(part.offset, part.length), code::stand_in(symbol, part)});
    }
  }
  std::ranges::stable_sort(texts, std::greater{}, [](const PrivateText& each) { return each.text.size(); });
  return texts;
}

SameAnswers::SameAnswers(const Engine& then, const Engine& now) : then_(private_texts(then, {})) {
  Files withheld;
  for (const support::Index index : then.image().reached()) {
    for (const code::DataPart& part : then.symbol(index).private_parts) {
      if (part.is_withheld) withheld.insert(part.files.begin(), part.files.end());
    }
  }
  now_ = private_texts(now, withheld);
  for (auto* texts : {&then_, &now_}) {
    for (PrivateText& each : *texts) each.stand_in = "(private)";
  }
}

bool SameAnswers::operator()(const ScriptRun& was, const ScriptRun& now) const {
  const auto is_same = [&](const std::string& before, const std::string& after) {
    return before == after || with_stand_ins(before, then_) == with_stand_ins(after, now_);
  };
  return was.outcome == now.outcome && is_same(was.result, now.result) && is_same(was.output, now.output);
}

Files needless_files(const Engine& engine, const Files& candidates, const std::vector<Script>& own_scripts,
                     const std::function<std::unique_ptr<Engine>(const Files&)>& load) {
  if (candidates.empty()) return {};
  Session session(engine, {});
  session.require_sound();
  std::vector<Script> scripts = built_in_scripts(session);
  scripts.insert(scripts.end(), own_scripts.begin(), own_scripts.end());
  std::vector<Behaviour> expected(scripts.size());
  run_each(engine, scripts, [&](std::size_t index, Behaviour behaviour) {
    expected[index] = std::move(behaviour);
    return true;
  });
  const auto runs_without = [&](const Files& files) {
    const std::vector<PrivateText> texts = private_texts(engine, files);
    return run_each(*load(files), scripts, [&](std::size_t index, const Behaviour& behaviour) {
      Behaviour handed_on = expected[index];
      handed_on.said = with_stand_ins(std::move(handed_on.said), texts);
      return behaviour == expected[index] || behaviour == handed_on;
    });
  };
  if (runs_without(candidates)) return candidates;
  Files needless;
  for (const std::string& file : candidates) {
    needless.insert(file);
    if (needless == candidates || !runs_without(needless)) needless.erase(file);
  }
  return needless;
}

}  // namespace memcontract::apps
