#include "checker/runs/script_runs.hpp"

#include <fmt/format.h>

#include "checker/apps/engine_changes.hpp"
#include "checker/apps/own_functions.hpp"
#include "checker/apps/script_comparison.hpp"
#include "checker/report/status.hpp"

namespace memcontract::runs {
namespace {

using Side = apps::ComparisonError::Side;

/// An engine that the contract asks for must run, and so must one that ran in the release.
model::ScriptComparison failed_comparison(const contract::Contract& contract, Side side,
                                          const std::string& release, const std::string& why) {
  if (side == Side::release)
    return {.failure = fmt::format("the engine of release {} cannot be run: {}", release, why)};
  return {.failure = "the engine cannot be run: " + why,
          .fails_the_check = side == Side::build || contract.engine.position.line != 0};
}

/// The build's engine, with the same letters as the release's wherever it has the same private part.
std::unique_ptr<apps::Engine> with_stand_ins_of(const apps::Engine& release, Engines& engines,
                                                const model::Snapshot& build) {
  std::set<std::tuple<std::string_view, support::Index, support::Index>> parts;
  for (const support::Index index : release.image().reached()) {
    for (const code::DataPart& part : release.symbol(index).private_parts) {
      if (part.is_withheld) parts.emplace(release.symbol(index).link_name, part.offset, part.length);
    }
  }
  return engines.make(build, engines.target.heap,
                      [&](const code::Symbol& symbol, const code::DataPart& part) {
                        return parts.contains({symbol.link_name, part.offset, part.length});
                      });
}

model::ScriptComparison compare_with(Engines& engines, const model::Baseline& release,
                                     const model::Snapshot& build,
                                     const std::vector<apps::Script>& own_scripts) {
  Side loading = Side::both;
  try {
    const apps::Engine& now = engines.of_build(build);
    loading = Side::release;
    support::Hasher key = engines.settings(now).add(apps::digest_of(now, apps::Lines::counted));
    key.add(release.snapshot.code->file_digest);
    for (const apps::Script& script : own_scripts) key.add(script.name).add(script.text);
    for (const model::EnginePlace& function : apps::own_functions(now))
      key.add(function.name).add(function.file);
    return engines.remembered("scripts of " + release.release, key.digest(), [&] {
      report::ProgressLine progress(engines.target.name + ": ");
      const std::string stage = "Running scripts beside release " + release.release;
      const apps::Engine& then = engines.of_release(release, engines.target.heap);
      const std::unique_ptr<apps::Engine> alike =
          release.snapshot.code->stood_in.empty() ? nullptr : with_stand_ins_of(then, engines, build);
      return apps::compare_scripts(
          then, alike ? *alike : now, own_scripts,
          [&](std::size_t done, std::size_t total) { progress.show(stage, done, total); });
    });
  } catch (const apps::ComparisonError& error) {
    return failed_comparison(engines.contract, error.side, release.release, error.what());
  } catch (const apps::EngineError& error) {
    return failed_comparison(engines.contract, loading, release.release, error.what());
  }
}

void report_unmatched_scripts(const contract::Contract& contract, check::TargetInput& input) {
  if (contract.engine.unmatched_scripts.empty()) return;
  input.snapshot.problems.push_back(
      {contract.file.string(), contract.engine.position.line,
       fmt::format("no file matches {} of `engine.scripts`", contract.engine.unmatched_scripts)});
}

}  // namespace

void compare_scripts(Engines& engines, check::TargetInput& input) {
  const contract::Contract& contract = engines.contract;
  if (!contract.has_engine(engines.target) || !input.snapshot.code || !input.snapshot.problems.empty())
    return;
  const std::vector<apps::Script> own_scripts = read_engine_scripts(contract);
  // Releases often share their engine, though little else.
  std::map<support::Digest, model::ScriptComparison> by_engine;
  const auto engine_digest = [&](const model::Baseline& release) -> support::Digest {
    try {
      return input.baselines.size() == 1
                 ? 0
                 : engines.digest_of(engines.of_release(release, engines.target.heap));
    } catch (const apps::EngineError&) {
      return support::digest_of(release.release);
    }
  };
  for (const model::Baseline& release : input.baselines) {
    if (release.snapshot.abi != input.snapshot.abi || !release.snapshot.can_run()) continue;
    const model::Code& code = *release.snapshot.code;
    if (code.digest == input.snapshot.code->digest && code.engine_data.empty()) {
      input.scripts[release.release] = {};
      continue;
    }
    const auto [entry, is_new] = by_engine.try_emplace(engine_digest(release));
    if (is_new) entry->second = compare_with(engines, release, input.snapshot, own_scripts);
    input.scripts[release.release] = entry->second;
    engines.forget(release);
  }
  const auto has_run = [](const auto& entry) {
    return entry.second.scripts != 0 || !entry.second.failure.empty();
  };
  if (contract.engine.position.line != 0 && std::ranges::none_of(input.scripts, has_run))
    return try_engine(engines, input);
  report_unmatched_scripts(contract, input);
}

void try_engine(Engines& engines, check::TargetInput& input) {
  const contract::Contract& contract = engines.contract;
  if (!contract.has_engine(engines.target) || !input.snapshot.problems.empty()) return;
  try {
    apps::Session(engines.of_build(input.snapshot), {}).require_sound();
  } catch (const apps::EngineError& error) {
    const int line = contract.engine.position.line;
    const std::string why = fmt::format("the engine cannot be run: {}", error.what());
    if (line != 0) input.snapshot.problems.push_back({contract.file.string(), line, why});
    if (line == 0) input.notes.push_back({.message = "scripts are not covered, because " + why});
  }
  report_unmatched_scripts(contract, input);
}

}  // namespace memcontract::runs
