// over-budget. Where a macro asserts a type's budget, no waiver would let the firmware compile, so the way to
// accept that is to raise the budget and waive the growth.
#include "checker/check/advice.hpp"
#include "checker/check/limits.hpp"
#include "checker/check/ram_details.hpp"
#include "checker/check/rules/catalogue.hpp"
#include "checker/check/type_growth.hpp"
#include "checker/heap/difference.hpp"
#include "checker/model/footprints.hpp"

namespace memcontract::check::rules {
namespace {

/// "its budget of 24", or "the 44 that sdk2 was promised".
std::string budget_name(const TypePromise& entry) {
  std::vector<std::string> tightest;
  for (const auto& [generation, size] : entry.generations) {
    if (size == entry.budget) tightest.push_back(generation);
  }
  if (tightest.empty()) return fmt::format("its budget of {}", *entry.budget);
  return fmt::format("its budget of {} for {}", *entry.budget, fmt::join(tightest, ", "));
}

/// The entry with each promise that is too small raised to the size, and all else kept.
std::string raised_entry(TypePromise entry, Bytes size) {
  entry.budget = size;
  for (auto& [generation, promised] : entry.generations) promised = std::max(promised, size);
  return type_entry(entry);
}

/// Ties the finding to the growth that took the type over its budget, since the newest release in which it
/// fitted.
void explain_by_growth(Finding& finding, const Releases& releases, const Type& type,
                       const Promised& promised) {
  for (auto release = releases.rbegin(); release != releases.rend(); ++release) {
    for (const TypePair& pair : release->types.pairs_of_now(type)) {
      if (pair.was->size > *promised.budget()) continue;
      finding.details = growth_details(pair);
      finding.cause = growth_cause(*release, pair);
      if (!promised.frozen) finding.help = layout_help(type, pair.was);
      return;
    }
  }
  const auto first_past = std::ranges::find_if(type.fields, [&](const model::Field& field) {
    return field.offset_bits + field.size_bits > *promised.budget() * 8;
  });
  if (first_past != type.fields.end())
    finding.details = {{type.file, first_past->line,
                        fmt::format("field '{}' is the first to end past it", first_past->name)}};
  if (!promised.frozen) finding.help = layout_help(type, nullptr);
}

/// The waivers that a raised budget will need: one that accepts the growth, if a release promised less.
std::vector<Measure> decisions_after_raising(const Releases& releases, const Type& type) {
  std::vector<Measure> decisions;
  for (const Release& release : releases) {
    for (const TypePair& pair : release.types.pairs_of_now(type)) {
      const std::optional<Bytes> promised = release.then.promised(*pair.was).budget();
      if (!promised || *promised >= type.size) continue;
      decisions.push_back(pair.was->size < type.size ? *growth_cause(release, pair)->decision
                                                     : release.growth_of(pair));
      decisions.back().release = release.name;
    }
  }
  return decisions;
}

void check_type_budget(const CurrentBuild& build, const Releases& releases, const Type& type,
                       Ledger& ledger) {
  const Promised promised = build.promised(type);
  if (!type.certified || !promised.budget() || type.size <= *promised.budget()) return;
  const TypePromise& entry = *promised.budgeted;
  Finding finding = {.about = ItemKind::type,
                     .subject = build.subject(type),
                     .was = entry.budget,
                     .now = type.size,
                     .file = type.file,
                     .line = type.line};
  finding.message = fmt::format("'{}' takes {}, {} over {}", finding.subject, bytes_text(type.size),
                                type.size - *entry.budget, budget_name(entry));
  explain_by_growth(finding, releases, type, promised);
  finding.details.push_back(ledger.at(entry.position, "the budget is set here"));
  Cover cover = {{RuleId::over_budget, build.waiver_subjects(type), {size_figure(entry.budget, type.size)}}};
  const bool can_be_raised = !entry.is_pattern();
  if (can_be_raised && (entry.pad != Pad::none || build.asserts(entry, type))) {
    finding.steps = {fmt::format("raise the budget, which the compiler asserts, in {}:{}: `{}`",
                                 build.contract.file.string(), entry.position.line,
                                 raised_entry(entry, type.size))};
    cover.decisions = decisions_after_raising(releases, type);
  }
  ledger.report(std::move(finding), cover);
}

void report_over_limit(Finding finding, const Limit& limit, Bytes use, Ledger& ledger) {
  finding.subject = limit.subject;
  finding.was = limit.budget;
  finding.now = use;
  ledger.report(std::move(finding),
                {.own = {RuleId::over_budget, {limit.subject}, {size_figure(limit.budget, use)}},
                 .caused_by = OtherFinding{growth_rule_of(limit.kind), limit.subject}});
}

void check_api_budget(const Snapshot& snapshot, const Limit& limit, Ledger& ledger) {
  const Api& api = *snapshot.find_api(limit.subject);
  if (!api.bounded) {
    const model::Problem why = model::unbounded_places(snapshot, api).front();
    return ledger.problem(
        {why.file, why.line, fmt::format("{}() has a budget, but no bound: {}", api.name, why.message)});
  }
  if (!api.unknown.empty()) {
    ledger.note({api.file, api.line,
                 fmt::format("the budget of {}() leaves out, or only estimates, what has no source: {}()",
                             api.name, fmt::join(api.unknown, "(), "))});
  }
  if (api.bytes <= limit.budget) return;
  report_over_limit({.about = ItemKind::api,
                     .file = api.file,
                     .line = api.line,
                     .message = fmt::format("one call of {}() can take {} of heap, above its budget of {}",
                                            api.name, bytes_text(api.bytes), limit.budget),
                     .details = {ledger.at(limit.position, "the budget is set here")},
                     .help = {fmt::format("`memcontract explain {}` shows who allocates what", api.name)}},
                    limit, api.bytes, ledger);
}

void check_stack_budget(const model::Stack& stack, const Limit& limit, Ledger& ledger) {
  if (stack.bytes > limit.budget) {
    Finding finding = stack_finding(stack, limit.budget);
    finding.message = fmt::format("{}() can take {}{} of stack, {} over its budget of {}", stack.name,
                                  stack.bounded ? "" : "at least ", bytes_text(stack.bytes),
                                  stack.bytes - limit.budget, limit.budget);
    finding.details.push_back(ledger.at(limit.position, "the budget is set here"));
    report_over_limit(std::move(finding), limit, stack.bytes, ledger);
  }
  for (Remark& cause : unbounded_causes(stack)) {
    cause.message =
        fmt::format("the stack of {}() has a budget, but is unbounded: {}", stack.name, cause.message);
    ledger.problem(cause.file.empty() ? ledger.at(limit.position, cause.message) : cause);
  }
}

void check_ram_budget(const model::StaticRam& ram, const Limit& limit, const Releases& releases,
                      Ledger& ledger) {
  if (ram.bytes <= limit.budget) return;
  const auto within = std::ranges::find_if(releases.rbegin(), releases.rend(), [&](const Release& release) {
    const auto& then = release.then.snapshot().static_ram;
    return then && then->bytes <= limit.budget;
  });
  Finding finding = finding_at(
      ledger.at(limit.position, fmt::format("static RAM takes {}, {} over its budget of {}",
                                            bytes_text(ram.bytes), ram.bytes - limit.budget, limit.budget)),
      limit.subject);
  finding.about = ItemKind::static_ram;
  finding.details =
      ram_details(within == releases.rend() ? model::StaticRam{} : *within->then.snapshot().static_ram, ram);
  report_over_limit(std::move(finding), limit, ram.bytes, ledger);
}

void check_app_budget(Bytes need, const Limit& limit, Ledger& ledger) {
  if (need <= limit.budget) return;
  const std::string message = fmt::format(
      "'{}' takes {} bytes of heap, {} over its budget of {}", limit.subject, support::grouped_number(need),
      support::grouped_number(need - limit.budget), support::grouped_number(limit.budget));
  Finding finding = finding_at(ledger.at(limit.position, message), limit.subject);
  finding.about = ItemKind::app;
  report_over_limit(std::move(finding), limit, need, ledger);
}

void check_budgets(const CurrentBuild& build, const Releases& releases, Ledger& ledger) {
  const Snapshot& snapshot = build.snapshot();
  for (const Type& type : snapshot.types) check_type_budget(build, releases, type, ledger);
  for (const Limit& limit : build.limits) {
    // Whatever has a budget and was not measured is a problem already, or was skipped with a note.
    const std::optional<Bytes> use = use_of(snapshot, limit);
    if (!use) continue;
    switch (limit.kind) {
      case LimitKind::api:
        check_api_budget(snapshot, limit, ledger);
        break;
      case LimitKind::stack:
        check_stack_budget(*snapshot.find_stack(limit.subject), limit, ledger);
        break;
      case LimitKind::static_ram:
        check_ram_budget(*snapshot.static_ram, limit, releases, ledger);
        break;
      case LimitKind::workload:
        check_app_budget(*use, limit, ledger);
        break;
    }
  }
}

}  // namespace

const Rule over_budget = {
    .id = RuleId::over_budget,
    .name = "over-budget",
    .severity = Severity::error,
    .summary = "Something is above its budget.",
    .details = R"(
An API's budget is compared with an upper bound: its costliest path, ignoring frees. Loops with constant
counts are multiplied out, and other allocating loops, recursion and run-time sizes are unbounded. An
indirect call costs as much as the costliest function that is stored in that field, or else of that type.
)",
    .why = "A budget is a limit that you chose, and it holds even before the first release.",
    .example = {.change = R"(
@@ main.c
 struct timer {
   int due;
+  int period;
 };
 void* timer_new(void) { return malloc(sizeof(struct timer)); }
@@ memcontract.yaml
 types: {timer: 4}
)",
                .message = "'timer' takes 8 bytes, 4 over its budget of 4"},
    .advice =
        "Make it smaller: `memcontract explain NAME` shows where the bytes go. A budget that no release has\n"
        "recorded yet may be raised.",
    .check_target = check_budgets};

}  // namespace memcontract::check::rules
