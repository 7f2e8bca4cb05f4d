#include "checker/report/run.hpp"

#include <fmt/format.h>

#include "checker/check/script_words.hpp"
#include "checker/formats/json_file.hpp"
#include "checker/formats/json_writer.hpp"
#include "checker/heap/shares.hpp"

#include "checker/report/words.hpp"

namespace memcontract::report {
namespace {

using apps::RunOutcome;
using support::grouped_number;

std::string largest_shares(std::string_view heading, const std::vector<heap::Share>& shares,
                           std::string_view unnamed) {
  constexpr std::size_t most = 8;
  std::string text = fmt::format("\nAt the peak, by {}:\n{:>10} {:>7}\n", heading, "bytes", "blocks");
  heap::Share rest;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    const heap::Share& share = shares[i];
    if (i < most)
      text += fmt::format("{:>10} {:>7}  {}\n", grouped_number(share.bytes), grouped_number(share.blocks),
                          share.name.empty() ? unnamed : share.name);
    if (i >= most) rest = {"", rest.blocks + share.blocks, rest.bytes + share.bytes};
  }
  if (shares.size() > most)
    text += fmt::format("{:>10} {:>7}  {} more\n", grouped_number(rest.bytes), grouped_number(rest.blocks),
                        shares.size() - most);
  return text;
}

formats::Json figures_json(const apps::ScriptRun& run) {
  return {{"outcome", apps::outcome_name(run.outcome)},
          {"result", run.result},
          {"output", run.output},
          {"peak", run.peak},
          {"kept", run.kept},
          {"requests", run.requests},
          {"requested", run.requested},
          {"steps", run.steps},
          {"met", run.met}};
}

}  // namespace

std::string run_answer(const RunPage& page) {
  const std::string build = page.release.empty() ? "this build" : "release " + page.release;
  const apps::ScriptRun& run = page.app.run;
  const std::string heap = fmt::format("a heap of {} bytes", grouped_number(page.heap));
  switch (run.outcome) {
    case RunOutcome::ok:
      return page.heap == 0
                 ? fmt::format("{} needs {} bytes on {}", page.script, grouped_number(run.peak), build)
                 : fmt::format("{} fits {} on {}", page.script, heap, build);
    case RunOutcome::threw:
      return fmt::format("{} throws on {}: {}", page.script, build, check::one_line(run.result));
    case RunOutcome::out_of_memory:
      return page.smallest_heap
                 ? fmt::format("{} does not fit {} on {}", page.script, heap, build)
                 : fmt::format("{} runs out of memory on {}, with the largest heap that it can have",
                               page.script, build);
    default:
      return fmt::format("{} is unfinished on {}: it {}", page.script, build, run.result);
  }
}

std::vector<std::string> run_summary(const RunPage& page) {
  const apps::ScriptRun& run = page.app.run;
  const bool is_whole = run.has_ended() || page.smallest_heap;
  std::vector<std::string> lines = {
      is_whole ? fmt::format("{} peaks at {} bytes and keeps {}, the engine's start included.",
                             run.has_ended() ? "It" : "On a roomy heap it", grouped_number(run.peak),
                             grouped_number(run.kept))
               : fmt::format("Until then it had taken {} bytes, the engine's start included.",
                             grouped_number(run.peak))};
  if (page.smallest_heap)
    lines.push_back(
        fmt::format("The smallest heap is {} bytes: it ran at every size that was sampled from there up.",
                    grouped_number(*page.smallest_heap)));
  if (run.outcome == RunOutcome::ok)
    lines.push_back(fmt::format("Its result is {}.", check::one_line(run.result)));
  if (!run.met.empty())
    lines.push_back(
        fmt::format("These cannot be run, and answered neutrally: {}.", fmt::join(run.met, ", ")));
  return lines;
}

std::string run_text(const RunPage& page) {
  const std::vector<model::BlockGroup>& blocks = page.app.heap.summary.at_peak;
  std::string text = page.app.run.output;
  if (!text.empty()) text += text.ends_with('\n') ? "\n" : "\n\n";
  text += fmt::format("{}\n{}\n", run_answer(page), fmt::join(run_summary(page), "\n"));
  if (!blocks.empty()) {
    text += largest_shares("type", heap::shares_by_type(blocks), "(plain bytes)");
    text += largest_shares("line", heap::shares_by_site(blocks), "(no line)");
  }
  return printable(std::move(text));
}

std::string run_json(const RunPage& page) {
  std::vector<model::BlockGroup> blocks = page.app.heap.summary.at_peak;
  formats::Json json = {{"script", page.script},
                        {"release", page.release.empty() ? formats::Json() : formats::Json(page.release)}};
  json.update(figures_json(page.app.run));
  json["heap"] = page.heap == 0 ? formats::Json() : formats::Json(page.heap);
  json["smallest_heap"] = page.smallest_heap ? formats::Json(*page.smallest_heap) : formats::Json();
  json["at_peak"] = formats::JsonWriter::value(blocks);
  return formats::json_text(json);
}

std::string scripts_text(const std::vector<apps::Script>& scripts, const std::vector<apps::ScriptRun>& runs) {
  std::string text = fmt::format("{:<13} {:>10} {:>10}  script\n", "outcome", "peak", "kept");
  for (std::size_t i = 0; i < scripts.size(); ++i) {
    text += fmt::format("{:<13} {:>10} {:>10}  {}\n", apps::outcome_name(runs[i].outcome),
                        grouped_number(runs[i].peak), grouped_number(runs[i].kept),
                        scripts[i].name.empty() ? check::one_line(scripts[i].text) : scripts[i].name);
  }
  return printable(std::move(text));
}

std::string scripts_json(const std::vector<apps::Script>& scripts, const std::vector<apps::ScriptRun>& runs) {
  formats::Json list = formats::Json::array();
  for (std::size_t i = 0; i < scripts.size(); ++i)
    list.emplace_back(formats::Json{{"script", scripts[i].text}}).update(figures_json(runs[i]));
  return formats::json_text({{"scripts", list}});
}

}  // namespace memcontract::report
