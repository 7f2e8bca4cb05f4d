#include "checker/report/html.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "checker/report/escape.hpp"
#include "checker/report/heap.hpp"
#include "checker/report/messages.hpp"
#include "checker/report/padding.hpp"
#include "checker/report/page_answers.hpp"
#include "checker/report/page_coverage.hpp"
#include "checker/report/page_data.hpp"
#include "checker/report/page_findings.hpp"
#include "checker/report/payments.hpp"
#include "checker/report/replay.hpp"
#include "checker/report/runs_json.hpp"
#include "checker/report/text.hpp"
#include "checker/report/trends.hpp"
#include "checker/report/words.hpp"
#include "page_files.hpp"

namespace memcontract::report {
namespace {

formats::Json page_head(const char* kind, std::string headline, const std::vector<std::string>& summary) {
  headline.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(headline.front())));
  return {{"kind", kind},
          {"headline", headline},
          {"summary", summary},
          {"notes", formats::Json::array()},
          {"targets", formats::Json::array()}};
}

std::string page_text(const formats::Json& data, std::string plain) {
  constexpr std::size_t most_plain_bytes = 100'000;
  if (plain.size() > most_plain_bytes)
    plain = plain.substr(0, plain.rfind('\n', most_plain_bytes)) + "\n...\n";
  // With no '<' in it, nothing in the data can end its element or open a comment.
  std::string json;
  for (const char c : data.dump(-1, ' ', false, formats::Json::error_handler_t::replace)) {
    if (c == '<') {
      json += "\\u003c";
    } else {
      json += c;
    }
  }
  const std::string headline = data.at("headline");
  return fmt::format(fmt::runtime(page_html), fmt::arg("title", xml_text("memcontract: " + headline)),
                     fmt::arg("style", page_style), fmt::arg("script", page_script), fmt::arg("data", json),
                     fmt::arg("plain", xml_text(headline + "\n\n" + plain)));
}

/// A sentence near the top that qualifies the page's answer, with the section that says more.
void add_caveat(formats::Json& page, const std::string& text, const char* section) {
  page["caveats"].push_back({{"text", text}, {"section", section}});
}

/// What could not be measured must be the first thing that a reader sees.
void add_problems(formats::Json& page, const model::Snapshot& snapshot) {
  if (snapshot.problems.empty()) return;
  page["verdict"] = verdict_name(check::Verdict::inconclusive);
  const model::Problem& first = snapshot.problems.front();
  add_caveat(page,
             fmt::format("Not everything could be measured: {}{}", place_text(first.file, first.line),
                         first.message),
             "notes");
  for (const model::Problem& problem : snapshot.problems)
    page["notes"].push_back(remark_data({problem.file, problem.line, problem.message}));
}

std::vector<std::string> check_summary(const check::CheckResult& result,
                                       const std::vector<Message>& messages) {
  std::vector<std::string> summary;
  for (std::string line : payment_lines(result)) {
    if (line.starts_with("with")) line.front() = 'W';
    summary.push_back(line + '.');
  }
  for (const std::string& line : {tally_text(messages, result), inherited_warnings_text(result)}) {
    if (!line.empty()) summary.push_back(line + '.');
  }
  if (!result.against.empty()) summary.push_back("Also held to the contract at " + result.against + '.');
  return summary;
}

void add_check_caveats(formats::Json& page, const check::CheckResult& result) {
  if (!result.skipped.empty() && result.verdict != check::Verdict::pass)
    add_caveat(page, fmt::format("It skipped {}.", skipped_text(result)), "coverage");
  for (const check::TargetSummary& target : result.targets) {
    if (target.releases.empty())
      add_caveat(page, fmt::format("Target '{}' was compared with no release.", target.name), "coverage");
  }
  if (const std::string decisions = decisions_text(result); !decisions.empty())
    add_caveat(page, decisions, "waivers");
}

void add_target(formats::Json& page, const check::TargetSummary& target,
                const explain::BuildHistory& history) {
  page["coverage"].push_back(coverage_data(target));
  for (const check::AppSummary& app : target.apps) page["apps"].push_back(app_data(app, target));
  for (const check::FitSummary& fit : target.fits) page["fits"].push_back(fit_data(fit, target));
  for (const check::ScriptTally& tally : target.scripts)
    page["scripts"].emplace_back(script_tally_json(tally))["target"] = target.name;
  for (const auto& [release, bytes] : target.grants)
    page["grants"].push_back({{"target", target.name}, {"release", release}, {"bytes", bytes}});
  page["targets"].push_back(build_data(target, history));
}

}  // namespace

std::string check_html(const check::CheckResult& result, const std::vector<explain::BuildHistory>& histories,
                       std::span<const explain::TargetTrends> trends) {
  const std::vector<Message> brought = messages_by_cause(result);
  formats::Json page = page_head("check", check_answer(result, brought), check_summary(result, brought));
  page["verdict"] = verdict_name(result.verdict);
  page["is_conditional"] = is_conditional_pass(result, brought);
  add_check_caveats(page, result);
  for (const auto& [target, remark] : result.notes) {
    page["notes"].push_back(remark_data(
        {remark.file, remark.line, (histories.size() > 1 ? target + ": " : "") + remark.message}));
  }
  for (const contract::Waiver& waiver : result.new_waivers)
    page["new_waivers"].push_back(waiver_data(waiver));
  page["waivers"] = waivers_data(result);
  for (const Message& message : messages_by_cause(result, InheritedWarnings::shown))
    page["messages"].push_back(message_data(message));
  page["costs"] = costs_data(result);
  for (std::size_t i = 0; i < histories.size(); ++i) add_target(page, result.targets[i], histories[i]);
  for (const explain::TargetTrends& target : trends) page["history"].push_back(trends_data(target));
  return page_text(page, check_text(result, Verbosity::verbose));
}

std::string diff_html(const explain::BuildHistory& history, const std::string& title) {
  const std::vector<diff::TypeChange>& changes = history.past.front().changes;
  formats::Json page = page_head("diff", diff_answer(changes), {title});
  add_problems(page, history.past.front().build.snapshot());
  add_problems(page, history.now.snapshot());
  page["targets"].push_back(build_data({}, history));
  return page_text(page, diff_text(changes));
}

std::string snapshot_html(const explain::BuildHistory& history, const contract::Target& target) {
  const model::Snapshot& snapshot = history.now.snapshot();
  formats::Json page = page_head(
      "snapshot", snapshot_answer(snapshot),
      {fmt::format("{}{}, {}-byte pointers; heap model {}.", target.name.empty() ? "" : target.name + ": ",
                   snapshot.abi.architecture, snapshot.abi.pointer_size, target.heap.name)});
  add_problems(page, snapshot);
  page["targets"].push_back(build_data({.name = target.name}, history));
  return page_text(page, snapshot_text(snapshot));
}

std::string history_html(std::span<const explain::TargetTrends> targets) {
  formats::Json page = page_head("history", trends_headline(targets), {"From the committed baselines."});
  for (const explain::TargetTrends& target : targets) page["history"].push_back(trends_data(target));
  return page_text(page, trends_text(targets));
}

std::string heap_html(const heap::HeapReport& report, const std::string& trace) {
  const model::HeapSummary& run = report.summary;
  formats::Json page = page_head(
      "heap", heap_answer(report),
      {fmt::format("{}: {}, {}, {} left at the end; heap model {}.", trace,
                   grouped_count(run.events, "event"), grouped_count(run.failed_requests, "failed request"),
                   grouped_count(report.live_at_end, "byte"), run.model)});
  if (run.failed_requests > 0) page["verdict"] = verdict_name(check::Verdict::fail);
  if (!run.complete) page["verdict"] = verdict_name(check::Verdict::inconclusive);
  page["apps"].push_back(trace_data(report));
  return page_text(page, heap_text(report));
}

std::string run_html(const RunPage& run) {
  formats::Json page = page_head("run", "The script " + run_answer(run), run_summary(run));
  const apps::RunOutcome outcome = run.app.run.outcome;
  if (outcome != apps::RunOutcome::ok)
    page["verdict"] = verdict_name(outcome == apps::RunOutcome::unfinished ? check::Verdict::inconclusive
                                                                           : check::Verdict::fail);
  page["apps"].push_back(script_run_data(run));
  return page_text(page, run_text(run));
}

std::string padding_html(const model::PaddingPlan& plan) {
  formats::Json page = page_head("padding", padding_answer(plan), padding_summary(plan));
  page["plan"] = padding_data(plan);
  return page_text(page, padding_text(plan, Verbosity::verbose));
}

std::string replay_html(const std::vector<replay::HeapReplay>& heaps, const std::string& trace) {
  formats::Json page =
      page_head("replay", replay_answer(heaps), {fmt::format("A replay of {}. {}", trace, replay_caveat)});
  const auto has_room = [](const replay::HeapReplay& heap) { return heap.fits && heap.refused == 0; };
  if (!std::ranges::all_of(heaps, has_room)) page["verdict"] = verdict_name(check::Verdict::fail);
  for (const replay::HeapReplay& heap : heaps) page["replays"].push_back(replay_data(heap));
  return page_text(page, replay_text(heaps));
}

}  // namespace memcontract::report
