// `run`: what one script needs of this build's engine or of a release's. It judges nothing but that script.
#include <fmt/format.h>

#include "checker/apps/app_needs.hpp"
#include "checker/cli/builds.hpp"
#include "checker/cli/commands.hpp"
#include "checker/cli/console.hpp"
#include "checker/cli/reports.hpp"
#include "checker/cli/traces.hpp"
#include "checker/project/baselines_folder.hpp"
#include "checker/runs/engines.hpp"

#include "checker/report/html.hpp"
#include "checker/report/run.hpp"
#include "checker/report/words.hpp"
#include "checker/support/error.hpp"
#include "checker/support/parallel.hpp"
#include "contract/source.hpp"

namespace memcontract::cli {
namespace {

report::RunPage run_script(const apps::Engine& engine, const apps::Script& script, Bytes heap) {
  report::RunPage page = {.script = script.name, .heap = heap, .app = apps::run_app(engine, script, 0)};
  if (heap == 0 || page.app.run.outcome != apps::RunOutcome::ok) return page;
  report::ProgressLine progress(script.name + ": ");
  std::mutex lock;
  std::size_t done = 0;
  const apps::RunsAt runs_at = apps::app_runs_at(engine, script, page.app.run);
  constexpr std::size_t usual_runs = 120;
  apps::HeapSearch search(
      [&](Bytes size) {
        const bool runs = runs_at(size);
        const std::lock_guard guard(lock);
        ++done;
        progress.show("Sampling heap sizes", done, std::max(usual_runs, done + 1));
        return runs;
      },
      apps::ample_heap(page.app.run));
  if (const std::optional<Bytes> candidate = search.bisect())
    page.smallest_heap = search.safe_from(*candidate);
  if (!runs_at(heap)) {
    page.app.run.outcome = apps::RunOutcome::out_of_memory;
    page.app.run.result.clear();
  } else if (page.app.run.peak > heap) {
    page.app = apps::run_app(engine, script, heap);  // its collector makes do with less
  }
  return page;
}

Exit run_built_in(const apps::Engine& engine, const OutputFlags& output) {
  std::vector<std::optional<apps::Session>> sessions(support::core_count());
  sessions.front().emplace(engine, apps::SessionOptions()).require_sound();
  const std::vector<apps::Script> scripts = apps::built_in_scripts(*sessions.front());
  std::vector<apps::ScriptRun> runs(scripts.size());
  support::parallel_for(scripts.size(), [&](std::size_t index, std::size_t thread) {
    if (!sessions[thread]) sessions[thread].emplace(engine, apps::SessionOptions());
    runs[index] = sessions[thread]->run(scripts[index].text, scripts[index].most_steps);
    runs[index].result = engine.shown(std::move(runs[index].result));
    runs[index].output = engine.shown(std::move(runs[index].output));
  });
  emit_reports(output, "text",
               {{"text", [&](report::Colour) { return report::scripts_text(scripts, runs); }},
                {"json", [&](report::Colour) { return report::scripts_json(scripts, runs); }}});
  return Exit::ok;
}

void require_one_job(const RunOptions& options) {
  if (options.script.empty() == !options.built_in)
    throw InputError("name one script to run, or give --built-in");
  const bool wants_html = options.output.format == "html" ||
                          std::ranges::count(options.output.reports, "html", &ReportFile::format) > 0;
  if (options.built_in && (wants_html || !options.heap.empty()))
    throw InputError("--heap and HTML are for one script, and not for --built-in");
}

}  // namespace

Exit run_run(const RunOptions& options) {
  require_one_job(options);
  const Bytes heap = size_flag("--heap", options.heap);
  if (!options.heap.empty() && heap == 0) throw InputError("--heap: no script runs on a heap of 0 bytes");
  const contract::Contract contract = read_contract(options.contract);
  const contract::Target target = one_target(contract, options.contract.target, {});
  if (!contract.has_engine(target)) {
    throw InputError(
        fmt::format("{}: target '{}' has no engine to run scripts on; list yours under `platforms`, or give "
                    "`engine.driver`",
                    contract.file.string(), target.name));
  }
  const apps::Script script =
      options.built_in ? apps::Script() : runs::read_script(options.script, options.script);
  const model::Baseline build = options.release.empty()
                                    ? model::Baseline{.snapshot = project::measure_target(contract, target)}
                                    : project::read_release(contract, target, options.release);
  if (tell_problems(build.snapshot) != Exit::ok) return Exit::inconclusive;
  runs::Engines engines(contract, target);
  try {
    const apps::Engine& engine =
        options.release.empty() ? engines.of_build(build.snapshot) : engines.of_release(build, build.heap);
    if (options.built_in) return run_built_in(engine, options.output);
    report::RunPage page = run_script(engine, script, heap);
    page.release = options.release;
    emit_reports(options.output, "text",
                 {{"text", [&](report::Colour) { return report::run_text(page); }},
                  {"json", [&](report::Colour) { return report::run_json(page); }},
                  {"html", [&](report::Colour) { return report::run_html(page); }}});
    const apps::RunOutcome outcome = page.app.run.outcome;
    return outcome == apps::RunOutcome::ok           ? Exit::ok
           : outcome == apps::RunOutcome::unfinished ? Exit::inconclusive
                                                     : Exit::violated;
  } catch (const apps::EngineError& error) {
    tell(report::printable(
        fmt::format("memcontract: inconclusive: the engine cannot be run: {}\n", error.what())));
    return Exit::inconclusive;
  }
}

}  // namespace memcontract::cli
