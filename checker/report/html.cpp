#include "checker/report/html.hpp"
#include "checker/report/payments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <nlohmann/json.hpp>

#include "checker/check/causes.hpp"
#include "checker/heap/difference.hpp"
#include "checker/report/escape.hpp"
#include "checker/report/heap.hpp"
#include "checker/report/messages.hpp"
#include "checker/report/padding.hpp"
#include "checker/report/page_answers.hpp"
#include "checker/report/page_coverage.hpp"
#include "checker/report/page_data.hpp"
#include "checker/report/replay.hpp"
#include "checker/report/text.hpp"
#include "checker/report/trends.hpp"
#include "checker/report/words.hpp"
#include "contract/waivers_file.hpp"
#include "page_files.hpp"

namespace memcontract::report {
namespace {

formats::Json page_head(const char* kind, std::string headline, const std::vector<std::string>& summary) {
  headline.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(headline.front())));
  return {{"kind", kind}, {"headline", headline}, {"summary", summary}, {"notes", formats::Json::array()}};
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

/// What could not be measured must be the first thing that a reader sees.
void add_problems(formats::Json& page, const model::Snapshot& snapshot) {
  if (snapshot.problems.empty()) return;
  page["verdict"] = verdict_name(check::Verdict::inconclusive);
  page["summary"].push_back(fmt::format("Not everything could be measured: see the {}.",
                                        grouped_count(snapshot.problems.size(), "note")));
  for (const model::Problem& problem : snapshot.problems)
    page["notes"].push_back(remark_data({problem.file, problem.line, problem.message}));
}

formats::Json waiver_data(const contract::Waiver& waiver) {
  return {{"scope", contract::waiver_sentence(waiver)},
          {"reason", waiver.reason},
          {"file", waiver.file},
          {"line", waiver.position.line}};
}

/// What a finding costs before and after: in heap where that is known. Null if it has no two figures.
formats::Json cost_data(const check::Finding& finding) {
  const bool is_priced = finding.cost_was && finding.cost_now;
  const std::optional<Bytes> was = is_priced ? finding.cost_was : finding.was;
  const std::optional<Bytes> now = is_priced ? finding.cost_now : finding.now;
  if (!was || !now) return {};
  return {{"subject", finding.subject},
          {"about", check::item_kind_name(finding.about)},
          {"rule", check::rule_of(finding.rule).name},
          {"level", level_name(check::level_of(finding))},
          {"target", finding.target},
          {"release", finding.release},
          {"priced", is_priced},
          {"was", *was},
          {"now", *now}};
}

formats::Json message_data(const Message& message) {
  formats::Json data = remark_data(message.headline);
  data.update({{"level", level_name(message.level)},
               {"rule", message.rule},
               {"subject", message.subject},
               {"about_type", message.is_about_type},
               {"target", message.target},
               {"releases", message.releases},
               {"growth", message.growth.value_or(0)},
               {"help", message.help},
               {"steps", message.steps},
               {"proposals", message.proposals},
               {"effects_heading", effects_heading(message)},
               {"details", formats::Json::array()},
               {"effects", formats::Json::array()}});
  if (message.waiver != nullptr) data["waiver"] = waiver_data(*message.waiver);
  for (const check::Remark& detail : message.details) data["details"].push_back(remark_data(detail));
  for (const Effect& effect : message.effects)
    data["effects"].push_back({{"subject", effect.finding->subject}, {"text", effect.text}});
  return data;
}

}  // namespace

std::string check_html(const check::CheckResult& result, const std::vector<explain::BuildHistory>& histories,
                       std::span<const explain::TargetTrends> trends) {
  const std::vector<Message> messages = messages_by_cause(result);
  std::vector<std::string> summary;
  for (std::string line : lead_lines(result)) {
    if (line.starts_with("with")) line.front() = 'W';
    summary.push_back(line + '.');
  }
  if (const std::string tally = tally_text(messages, result); !tally.empty()) summary.push_back(tally + '.');
  if (!result.against.empty()) summary.push_back("Also held to the contract at " + result.against + '.');
  formats::Json page = page_head("check", check_answer(result), summary);
  page["verdict"] = verdict_name(result.verdict);
  for (const auto& [target, remark] : result.notes) {
    page["notes"].push_back(remark_data(
        {remark.file, remark.line, (histories.size() > 1 ? target + ": " : "") + remark.message}));
  }
  for (const contract::Waiver& waiver : result.new_waivers)
    page["new_waivers"].push_back(waiver_data(waiver));
  for (const Message& message : messages) page["messages"].push_back(message_data(message));
  for (const check::Repeated& repeated : check::merge_releases(result.findings)) {
    if (formats::Json cost = cost_data(result.findings[repeated.first]); !cost.is_null())
      page["costs"].push_back(std::move(cost));
  }
  for (const check::TargetSummary& target : result.targets) {
    page["coverage"].push_back(coverage_data(target));
    for (const check::AppSummary& app : target.apps) page["apps"].push_back(app_data(app, target));
  }
  for (std::size_t i = 0; i < histories.size(); ++i) {
    for (formats::Json& fit : fits_data(result, result.targets[i], histories[i]))
      page["fits"].push_back(std::move(fit));
  }
  for (std::size_t i = 0; i < histories.size(); ++i)
    page["targets"].push_back(build_data(result.targets[i], histories[i]));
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
  page["targets"] = formats::Json::array();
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
  if (!run.complete) page["verdict"] = verdict_name(check::Verdict::inconclusive);
  page["targets"] = formats::Json::array();
  page["apps"].push_back(trace_data(report));
  return page_text(page, heap_text(report));
}

std::string run_html(const RunPage& run) {
  formats::Json page = page_head("heap", "The script " + run_answer(run), run_summary(run));
  const apps::RunOutcome outcome = run.app.run.outcome;
  if (outcome != apps::RunOutcome::ok)
    page["verdict"] = verdict_name(outcome == apps::RunOutcome::unfinished ? check::Verdict::inconclusive
                                                                           : check::Verdict::fail);
  page["targets"] = formats::Json::array();
  page["apps"].push_back(trace_data(run.app.heap));
  return page_text(page, run_text(run));
}

std::string padding_html(const model::PaddingPlan& plan) {
  formats::Json page = page_head("padding", padding_answer(plan), padding_summary(plan));
  page["targets"] = formats::Json::array();
  page["plan"] = padding_data(plan);
  return page_text(page, padding_text(plan, Verbosity::verbose));
}

std::string replay_html(const std::vector<replay::HeapReplay>& heaps, const std::string& trace) {
  formats::Json page =
      page_head("replay", replay_answer(heaps), {fmt::format("A replay of {}. {}", trace, replay_caveat)});
  if (!std::ranges::all_of(heaps, &replay::HeapReplay::fits))
    page["verdict"] = verdict_name(check::Verdict::fail);
  page["targets"] = formats::Json::array();
  for (const replay::HeapReplay& heap : heaps) page["replays"].push_back(replay_data(heap));
  return page_text(page, replay_text(heaps));
}

}  // namespace memcontract::report
