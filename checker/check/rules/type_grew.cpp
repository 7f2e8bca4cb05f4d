// type-grew. It settles every type that the release has too.
#include "checker/check/rules/catalogue.hpp"
#include "checker/check/type_growth.hpp"
#include "checker/check/type_verdict.hpp"

namespace memcontract::check::rules {
namespace {

Remark site_remark(const SiteCost& cost) {
  const std::string heap =
      cost.heap_was == cost.heap_now ? cost.heap_now : cost.heap_was + ", now " + cost.heap_now;
  return {cost.site->file, cost.site->line,
          fmt::format("{}() takes {} of heap for it{}, and took {} (heap model: {})", cost.site->function,
                      bytes_text(cost.now), model::inputs_text(cost.witness), cost.was, heap)};
}

class TypeReporter {
 public:
  TypeReporter(const Release& release, const TypePair& pair, Ledger& ledger)
      : release_(release),
        pair_(pair),
        type_(*pair.now),
        ledger_(ledger),
        verdict_(judge_type(release, pair)) {
    if (!grew() && !verdict_.cause) return;
    finding_ = release.finding(pair);
    finding_.message = verdict_.growth;
  }

  Judgement report() {
    switch (verdict_.change) {
      case TypeChange::uncovered:
        return report_uncovered();
      case TypeChange::unconfirmed:
        return report_unconfirmed();
      case TypeChange::dearer_heap:
        return report_heap_change(*verdict_.costs.worst);
      case TypeChange::reworked:
        return {Basis::proved, "its group is judged as a whole"};
      case TypeChange::cleared:
        return allow(", but only APIs allocate it, and they take no more");
      case TypeChange::absorbed:
        return report_absorbed(verdict_.costs.worst);
      case TypeChange::dearer:
        return report_dearer(verdict_.costs);
      case TypeChange::none:
        break;
    }
    return {basis()};
  }

 private:
  [[nodiscard]] bool grew() const { return !verdict_.growth.empty(); }
  [[nodiscard]] Basis basis() const { return model::basis_of_figures(pair_.was->size, type_.size); }

  Judgement allow(const std::string& reason) {
    finding_.message += reason;
    ledger_.allow(RuleId::type_grew, finding_);
    return {Basis::proved};
  }

  Judgement report_uncovered() {
    const bool is_internal = release_.now.promised(type_).internal;
    if (grew() && !is_internal && unseen_allocation(release_, pair_)) return doubt();
    const bool was_covered = grew() && release_.then.covers(*pair_.was);
    if (is_internal && was_covered) allow(", but it is `tier: internal` now");
    if (!is_internal && grew() && (was_covered || is_named(release_, pair_)))
      allow(", but " + release_.now.not_covered(type_).reason);
    const bool is_held_in_container = !is_internal && release_.now.is_inside_covered(type_);
    return is_held_in_container ? Judgement{basis()} : release_.now.not_covered(type_);
  }

  Judgement report_unconfirmed() {
    const std::string reason = "the compiler did not confirm both layouts";
    if (grew()) {
      ledger_.problem(
          {type_.file, type_.line,
           fmt::format("'{}' may have grown since release {}: {}", finding_.subject, release_.name, reason)});
    }
    return {Outcome::unproved, reason};
  }

  /// What the growth costs is left open. A waiver settles it.
  Judgement doubt() {
    const auto [what, remedy] = *unseen_allocation(release_, pair_);
    const Measure growth = release_.growth_of(pair_);
    if (const WaiverList& waivers = release_.waivers_of_size(pair_, ledger_); !waivers.empty()) {
      report_growth({.own = growth, .inherited = waivers});
    } else {
      ledger_.problem(
          {finding_.file, finding_.line,
           fmt::format("{}, and {}; {}if no app pays for it, mark it `tier: internal`, or else waive it "
                       "with `memcontract accept`",
                       finding_.message, what, remedy)},
          growth, release_.name);
    }
    return {Outcome::unproved, what};
  }

  Judgement report_absorbed(const std::optional<SiteCost>& worst) {
    finding_.details = growth_details(pair_);
    finding_.cost_was = worst ? worst->was : pair_.was->size;
    finding_.cost_now = worst ? worst->now : pair_.was->size;
    if (unseen_allocation(release_, pair_)) return doubt();
    // The size that apps pay has to rise, which is over-budget's to say.
    const Promised promised = release_.now.promised(type_);
    if (promised.budget() && type_.size > *promised.budget()) return {Outcome::grew, "it is over its budget"};
    return allow(worst ? fmt::format(", but no allocation of it costs more (heap model: {})", worst->heap_now)
                       : ", within the size that apps were promised");
  }

  Judgement report_dearer(const SiteCosts& costs) {
    finding_.details = growth_details(pair_);
    finding_.cost_was = costs.is_higher() ? costs.worst->was : pair_.was->size;
    finding_.cost_now = costs.is_higher() ? costs.worst->now : type_.size;
    if (costs.is_higher()) {
      finding_.details.push_back(site_remark(*costs.worst));
      finding_.payer = costs.worst->site->function;
    } else if (costs.unpriced && (costs.unpriced->line != 0 || release_.now.heap() != HeapModel{})) {
      finding_.details.push_back(*costs.unpriced);
    }
    finding_.help = verdict_.cause->help;
    report_growth({.own = release_.growth_of(pair_),
                   .inherited = release_.waivers_of_size(pair_, ledger_),
                   .decisions = std::vector{*verdict_.cause->decision}});
    settle_grown_members(pair_);
    return {Outcome::grew};
  }

  void report_growth(const Cover& cover) {
    finding_.cause = growth_cause(release_, pair_);
    finding_.states_cause = release_.types.cause_of(pair_) == pair_;
    ledger_.report(finding_, cover);
  }

  void settle_grown_members(const TypePair& outer) {
    for (const diff::FieldPair& field : diff::match_fields(*outer.was, *outer.now)) {
      const std::optional<TypePair> member = release_.types.grown_member(field);
      if (!member || !grown_members_.insert(*member).second) continue;
      ledger_.settle(member->now, {Outcome::grew});
      settle_grown_members(*member);
    }
  }

  Judgement report_heap_change(const SiteCost& cost) {
    finding_.cost_was = cost.was;
    finding_.cost_now = cost.now;
    finding_.message = fmt::format("'{}' costs {} of heap, and cost {} in release {}", finding_.subject,
                                   bytes_text(cost.now), cost.was, release_.name);
    finding_.details = {site_remark(cost)};
    finding_.cause = verdict_.cause;
    ledger_.report(
        finding_, ledger_.cover_through(release_.growth_of(pair_), *verdict_.cause->decision, release_.name));
    return {Outcome::grew, "the heap model changed"};
  }

  const Release& release_;
  const TypePair& pair_;
  const Type& type_;
  Ledger& ledger_;
  const TypeVerdict verdict_;
  Finding finding_;
  std::set<TypePair> grown_members_;
};

void compare_types(const Release& release, Ledger& ledger) {
  for (const TypePair& pair : release.types.pairs())
    ledger.settle(pair.now, TypeReporter(release, pair, ledger).report());
}

}  // namespace

const Rule type_grew = {
    .id = RuleId::type_grew,
    .name = "type-grew",
    .severity = Severity::error,
    .summary = "A type costs more than in a supported release.",
    .details = R"(
A type is covered if the contract names it or a site allocates it, now or in the release, unless it or all
its allocators are `tier: internal`. It grew if its `sizeof` is larger, its flexible array starts later or
has larger elements, or a member that a site passes to `offsetof` moved up.

Growth passes with a note if no site costs more at any length, or if its function takes no more in all. If
`T` goes from 8 to 12 bytes, and blocks are multiples of 16:

| Site | Result |
|---|---|
| `malloc(sizeof(T))`, `malloc(sizeof(T) + 16 * n)` | Passes |
| `malloc(sizeof(T) + n)` | Fails when `n` is 5 |
| `malloc(n * sizeof(T))` | Fails when `n` is 2 |
| None, or a size that cannot be followed | Fails: compared exactly |

A release is priced by its own heap model, so a move to a costlier one fails. A renamed type is followed by
`was:`, by a typedef, by its fields, or by the function that allocates it.
)",
    .why = "Every app pays the difference for each object that it holds.",
    .example = {.change = R"(
@@ main.c
 struct timer {
   int due;
+  int period;
 };
 void* timer_new(void) { return malloc(sizeof(struct timer)); }
)",
                .message = "'timer' grew from 4 to 8 bytes since release 1.0"},
    .advice =
        "Move the new field into a hole, narrow another, or spend padding that the release paid for;\n"
        "`memcontract explain TYPE` shows the room. If no app pays for the type, mark it `tier: internal`.",
    .compare_release = compare_types};

}  // namespace memcontract::check::rules
