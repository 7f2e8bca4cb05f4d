// budget-raised. Every promise that a release recorded must still be made: a type's budget, each generation's
// size, `frozen`, the other budgets, and the listing of an API or an app. A waiver that accepts some growth
// also covers raising the budget as far; it never covers the loss of one.
#include "checker/check/advice.hpp"
#include "checker/check/code_changes.hpp"
#include "checker/check/limits.hpp"
#include "checker/check/rules/catalogue.hpp"
#include "checker/check/type_growth.hpp"
#include "contract/names.hpp"

namespace memcontract::check::rules {
namespace {

Finding promise_finding(const Release& release, Remark remark, const std::string& subject,
                        std::optional<Bytes> was, std::optional<Bytes> now) {
  Finding finding = finding_at(std::move(remark), subject);
  finding.release = release.name;
  finding.was = was;
  finding.now = now;
  return finding;
}

std::string budget_message(const Release& release, const std::string& subject, Bytes was,
                           std::optional<Bytes> now) {
  return now ? fmt::format("the budget of '{}' rose from {} to {} since release {}", subject, was,
                           bytes_text(*now), release.name)
             : fmt::format("'{}' has lost the budget of {} that release {} promised", subject,
                           bytes_text(was), release.name);
}

/// Today's entry, with every promise of the release's put back.
std::string restored_entry(const std::string& subject, const Promised& then, const Promised& now) {
  const bool has_own_entry = now.is_named() && !now.entry->is_pattern();
  TypePromise entry = has_own_entry ? *now.entry : TypePromise{.key = subject, .type = subject};
  entry.frozen = entry.frozen || then.frozen;
  if (then.budgeted != nullptr) {
    if (!entry.budget) entry.pad = then.budgeted->pad;
    if (then.budgeted->generations.empty()) entry.generations.clear();
    for (const auto& [generation, size] : then.budgeted->generations) entry.generations[generation] = size;
    entry.budget = then.budget();
  }
  return type_entry(entry);
}

/// A promise that is gone has no size to be held to.
Measure promise_measure(std::vector<std::string> subjects, std::optional<Bytes> was, std::optional<Bytes> now,
                        Bytes use, const std::string& promise = "budget") {
  Measure measure = {RuleId::budget_raised, std::move(subjects)};
  if (now) {
    measure.figures = {size_figure(was, *now, promise)};
  } else {
    measure.figures = {mark_figure("drops", promise), size_figure(use, use)};
    measure.figures.back().kind = Measured::Kind::aside;
  }
  return measure;
}

/// Reports a higher or lost size of a type. If the type grew, that is its cause, and its waiver the decision.
void report_type_promise(const Release& release, const TypePair& pair, Finding finding,
                         const std::string& promise, Ledger& ledger) {
  const Promised then = release.then.promised(*pair.was);
  const Promised now = release.now.promised(*pair.now);
  finding.help = {fmt::format("keep the promise: `{}`", restored_entry(finding.subject, then, now))};
  Cover cover = {promise_measure(release.now.waiver_subjects(*pair.now), finding.was, finding.now,
                                 pair.now->size, promise)};
  if (then.frozen && !now.frozen) {
    cover.own.figures.push_back(mark_figure("drops", "frozen"));
  } else if (finding.now) {
    cover.inherited = release.waivers_of_promises(pair, ledger);
    const bool grew = pair.now->size > pair.was->size;
    if (grew) finding.cause = growth_cause(release, pair);
    if (grew || !cover.inherited.empty())
      cover.decisions = {grew && *finding.now <= pair.now->size ? *finding.cause->decision
                                                                : release.promises_of(pair)};
  }
  ledger.report(std::move(finding), cover);
}

void compare_type_promises(const Release& release, const TypePair& pair, const Promised& then,
                           Ledger& ledger) {
  const Promised now = release.now.promised(*pair.now);
  const std::string subject = release.now.subject(*pair.now);
  const TypePromise* entry = now.budgeted != nullptr ? now.budgeted : now.entry;
  const auto report = [&](std::string message, std::optional<Bytes> was, std::optional<Bytes> is,
                          const std::string& promise = "budget") {
    const Remark remark = ledger.at(entry != nullptr ? entry->position : Position{}, std::move(message));
    report_type_promise(release, pair, promise_finding(release, remark, subject, was, is), promise, ledger);
  };
  const bool budget_is_broken = then.budget() && (!now.budget() || now.budget() > then.budget());
  if (budget_is_broken) {
    report(budget_message(release, subject, *then.budget(), now.budget()), then.budget(), now.budget());
  } else if (then.frozen && !now.frozen) {
    report(fmt::format("'{}' is no longer frozen, as release {} promised", subject, release.name),
           then.budget(), now.budget());
  }
  if (then.budgeted == nullptr || now.budgeted == nullptr) return;
  for (const auto& [generation, was] : then.budgeted->generations) {
    const std::optional<Bytes> is = promise_to(*now.budgeted, generation);
    const bool is_the_budget = was == then.budget() && is == now.budget();
    if (is_the_budget || (is && *is <= was)) continue;
    report(is ? fmt::format("the size of '{}' for {} rose from {} to {} since release {}", subject,
                            generation, was, bytes_text(*is), release.name)
              : fmt::format("'{}' has lost the {} that release {} promised to {}", subject, bytes_text(was),
                            release.name, generation),
           was, is, std::string(contract::label::generation) + generation);
  }
}

/// A type that vanished together with its entry may be a rename that nothing recognised.
void report_lost_type(const Release& release, const Type& type, const Promised& then, Ledger& ledger) {
  if (release.now.promised(type).is_named() || release.is_reworked(&type, nullptr)) return;
  const std::string subject = release.then.subject(type);
  const std::string message =
      then.budget() ? budget_message(release, subject, *then.budget(), std::nullopt)
                    : fmt::format("'{}' is no longer frozen, as release {} promised", subject, release.name);
  Finding finding = promise_finding(release, ledger.at({}, message), subject, then.budget(), std::nullopt);
  finding.details = {{.message = "the type is gone from the build as well"}};
  finding.help = {
      fmt::format("if it was renamed, keep the promise under the new name, with `was: {}`", type.name)};
  ledger.report(std::move(finding), {promise_measure(release.then.waiver_subjects(type), then.budget(),
                                                     std::nullopt, then.budget().value_or(type.size))});
}

void compare_all_type_promises(const Release& release, Ledger& ledger) {
  for (const Type& type : release.then.snapshot().types) {
    const Promised then = release.then.promised(type);
    if (!then.budget() && !then.frozen) continue;
    const auto pairs = release.types.pairs_of_was(type);
    if (pairs.empty()) report_lost_type(release, type, then, ledger);
    const auto is_named = [&](const TypePair& pair) { return promise_names(*then.entry, *pair.now); };
    for (const TypePair& pair : pairs) {
      // Where a typedef now means another struct, the promise goes with the name that it was made for.
      if (is_named(pair) || std::ranges::none_of(pairs, is_named))
        compare_type_promises(release, pair, then, ledger);
    }
  }
}

/// Lets the waivers that accept a subject's growth cover a budget that rises as far.
void inherit_from_growth(Cover& cover, const Release& release, const Limit& limit, Ledger& ledger) {
  const RuleId rule = growth_rule_of(limit.kind);
  if (const Waiver* own = ledger.waivers().reaching({rule, {limit.subject}}, limit.budget, release.name)) {
    cover.inherited = {own};
  } else if (limit.budget <= use_of(release.now.snapshot(), limit)) {
    cover.waived_with = {{rule, limit.subject}};
  }
}

void compare_limits(const Release& release, Ledger& ledger) {
  const Snapshot& snapshot = release.now.snapshot();
  std::map<std::pair<LimitKind, std::string_view>, const Limit*> current;
  for (const Limit& limit : release.now.limits) current[{limit.kind, limit.subject}] = &limit;
  for (const Limit& was : release.limits) {
    const auto found = current.find({was.kind, was.subject});
    const Limit* now = found == current.end() ? nullptr : found->second;
    const bool is_kept = now != nullptr && now->budget <= was.budget;
    const bool is_unmeasured_api = was.kind == LimitKind::api && snapshot.find_api(was.subject) == nullptr;
    const bool may_be_in_unread_file =
        now == nullptr && was.kind == LimitKind::stack && !snapshot.problems.empty();
    if (is_kept || is_unmeasured_api || may_be_in_unread_file) continue;
    const std::optional<Bytes> budget = now != nullptr ? std::optional(now->budget) : std::nullopt;
    const Remark remark = ledger.at(now != nullptr ? now->position : Position{},
                                    budget_message(release, was.subject, was.budget, budget));
    Cover cover = {promise_measure({was.subject}, was.budget, budget, was.budget)};
    if (now != nullptr) inherit_from_growth(cover, release, *now, ledger);
    ledger.report(promise_finding(release, remark, was.subject, was.budget, budget), cover);
  }
}

void report_unlisted(const Release& release, const std::string& message, const std::string& subject,
                     Bytes bytes, Ledger& ledger) {
  Finding finding = promise_finding(release, ledger.at({}, message), subject, bytes, std::nullopt);
  finding.help = {"put it back, so that its heap use stays checked"};
  ledger.report(std::move(finding), {promise_measure({subject}, bytes, std::nullopt, bytes, "listing")});
}

/// One line of the contract can list thousands of APIs, and its loss is one finding.
void compare_api_listings(const Release& release, Ledger& ledger) {
  const model::Coverage& coverage = release.now.snapshot().coverage;
  const auto report_one = [&](const Api& api) {
    report_unlisted(
        release,
        fmt::format("{}() is no longer under `apis`, as it was in release {}", api.name, release.name),
        api.name, api.bytes, ledger);
  };
  std::vector<const Api*> unlisted;
  for (const Api* api : coverage.sources ? apis_left_behind(release) : std::vector<const Api*>()) {
    const auto matches = [&](const std::string& pattern) {
      return contract::name_matches(pattern, api->name);
    };
    // A function that left the code costs nothing.
    if (std::ranges::any_of(coverage.apis, matches) || release.changes.gone_apis.contains(api->name))
      continue;
    if (ledger.waivers().about({RuleId::budget_raised, {api->name}}, release.name).empty()) {
      unlisted.push_back(api);
    } else {
      report_one(*api);
    }
  }
  if (unlisted.size() == 1) report_one(*unlisted.front());
  if (unlisted.size() <= 1) return;
  std::vector<std::string> names;
  names.reserve(unlisted.size());
  for (const Api* api : unlisted) names.push_back(api->name + "()");
  const std::string key =
      release.then.snapshot().coverage.api_headers == coverage.api_headers ? "apis" : "api_headers";
  Finding finding = promise_finding(
      release,
      ledger.at({}, fmt::format("{} functions are no longer under `{}`, as they were in release {}",
                                names.size(), key, release.name)),
      key, std::nullopt, std::nullopt);
  finding.details = {{.message = first_few(names)}};
  finding.help = {"put them back, so that their heap use stays checked"};
  ledger.report(std::move(finding),
                {{RuleId::budget_raised, {key}, {size_figure(0, std::ssize(names), "unlisted")}}});
}

void compare_listings(const Release& release, Ledger& ledger) {
  compare_api_listings(release, ledger);
  for (const model::WorkloadRun& run : release.then.snapshot().workloads) {
    const bool is_listed =
        std::ranges::count(release.now.workloads(), run.name, &contract::Workload::name) > 0;
    const bool had_budget = model::find_limit(release.limits, LimitKind::workload, run.name) != nullptr;
    if (is_listed || had_budget) continue;
    report_unlisted(
        release,
        fmt::format("'{}' is no longer under `workloads`, as it was in release {}", run.name, release.name),
        run.name, run.heap.high_water, ledger);
  }
  for (const model::Fit& fit : release.then.snapshot().fits) {
    const std::vector<const contract::Workload*> workloads = release.now.workloads();
    const auto listed = std::ranges::find(workloads, fit.name, &contract::Workload::name);
    const bool is_told_already =
        listed == workloads.end() && release.then.snapshot().find_workload(fit.name) != nullptr;
    if (is_told_already || (listed != workloads.end() && (*listed)->fit)) continue;
    report_unlisted(release,
                    fmt::format("'{}' is no longer a workload with `fit`, as it was in release {}", fit.name,
                                release.name),
                    fit.name, fit.safe_heap, ledger);
  }
}

void compare_promises(const Release& release, Ledger& ledger) {
  compare_all_type_promises(release, ledger);
  compare_limits(release, ledger);
  compare_listings(release, ledger);
}

}  // namespace

const Rule budget_raised = {
    .id = RuleId::budget_raised,
    .name = "budget-raised",
    .severity = Severity::error,
    .summary = "A promise that a release recorded is higher now, or gone.",
    .details = R"(
Leaving `frozen`, `apis`, `workloads` or `fit` counts. So does a type that goes with its budget, since that
may be a rename.
)",
    .why = "Apps of that release were tested against the old figure.",
    .example = {.change = R"(
@@ main.c
 struct timer { int due; };
 void* timer_new(void) { return malloc(sizeof(struct timer)); }
@@ memcontract.yaml
-types: {timer: 16}
+types: {timer: 32}
)",
                .message = "the budget of 'timer' rose from 16 to 32 bytes since release 1.0"},
    .advice = "Apps were built against the promise. Restore it, or retire the releases that made it.",
    .compare_release = compare_promises};

}  // namespace memcontract::check::rules
