// predicted-growth. It rests on an estimate from a recorded trace, so it only warns.
#include "checker/check/advice.hpp"
#include "checker/check/rules/catalogue.hpp"
#include "checker/heap/difference.hpp"

namespace memcontract::check::rules {
namespace {

void report_prediction(const replay::Prediction& app, const std::string& release, Bytes largest_shortfall,
                       Ledger& ledger) {
  if (!app.problems.empty())
    return ledger.note(
        {app.trace, 0, "no estimate, because the trace cannot be replayed: " + app.problems.front()});
  const contract::Reserve& reserve = ledger.contract().reserve;
  if (app.shortfall <= reserve.grant(release)) return;
  Finding finding = {.about = ItemKind::app,
                     .subject = std::filesystem::path(app.trace).stem(),
                     .release = release,
                     .was = app.need_was,
                     .now = app.need_now,
                     .file = app.trace};
  finding.message = fmt::format(
      "by an estimate, '{}' would need {} bytes of heap, and needed {} on release {}{}", finding.subject,
      support::grouped_number(app.need_now), support::grouped_number(app.need_was), release,
      app.now.size == 0 ? "" : "; it has " + support::grouped_number(app.now.size));
  for (const replay::PredictedCause& cause :
       std::span(app.causes).first(std::min<std::size_t>(3, app.causes.size())))
    finding.details.push_back({.message = replay::cause_text(cause)});
  finding.details.push_back(
      {.message = fmt::format("{:.0f}% of its peak has no known type or site", app.unattributed * 100)});
  finding.help = {grant_help(reserve, release, app.shortfall, largest_shortfall)};
  const Measure measure = {
      RuleId::predicted_growth, {finding.subject}, {size_figure(app.need_was, app.need_now)}};
  ledger.report(std::move(finding), {measure});
}

void report_predictions(const CurrentBuild& build, const Releases&, Ledger& ledger) {
  for (const auto& [release, predictions] : build.input.predictions) {
    for (const replay::Prediction& app : predictions)
      report_prediction(app, release, predictions.front().shortfall, ledger);
    const auto worst = std::ranges::max_element(predictions, {}, &replay::Prediction::unattributed);
    ledger.note({.message = fmt::format("estimated from {} of release {}'s field traces; up to {:.0f}% of a "
                                        "peak has no known type or site",
                                        predictions.size(), release, worst->unattributed * 100)});
  }
}

}  // namespace

const Rule predicted_growth = {
    .id = RuleId::predicted_growth,
    .name = "predicted-growth",
    .severity = Severity::warning,
    .summary = "By an estimate from its field trace, an app would no longer fit its heap.",
    .why = "Some apps cannot be run again, and their traces are all that is known of them.",
    .example = {.given = "`traces/clock.trace` was recorded on the release, and holds 100 timers:",
                .change = R"(
@@ main.c
 struct timer {
   int due;
+  int period;
 };
 void* timer_new(void) { return malloc(sizeof(struct timer)); }
@@ memcontract.yaml
+field_traces: traces
)",
                .message =
                    "by an estimate, 'clock' would need 800 bytes of heap, and needed 400 on release 1.0"},
    .advice =
        "An estimate from a recorded app. Run it as a workload to be sure, remove the growth, or give apps "
        "of\n"
        "that release a grant from the `reserve`; the finding says how much.",
    .check_target = report_predictions};

}  // namespace memcontract::check::rules
