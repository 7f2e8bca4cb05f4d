// type-grew. It settles every type that the release has too.
#include "checker/check/advice.hpp"
#include "checker/check/rules/catalogue.hpp"
#include "checker/check/site_costs.hpp"
#include "checker/check/type_growth.hpp"

namespace memcontract::check::rules {
namespace {

Remark site_remark(const SiteCost& cost) {
  const std::string heap =
      cost.heap_was == cost.heap_now ? cost.heap_now : cost.heap_was + ", now " + cost.heap_now;
  return {cost.site->file, cost.site->line,
          fmt::format("{}() takes {} of heap for it{}, and took {} (heap model: {})", cost.site->function,
                      bytes_text(cost.now), cost.length ? fmt::format(" at length {}", *cost.length) : "",
                      cost.was, heap)};
}

class TypeJudge {
 public:
  TypeJudge(const Release& release, const TypePair& pair, Ledger& ledger)
      : release_(release), pair_(pair), type_(*pair.now), ledger_(ledger) {}

  Judgement judge() {
    const std::string growth = describe_growth(release_, pair_);
    if (growth.empty()) return judge_unchanged();
    // A group's sum does not cover the elements of a tail.
    if (release_.is_reworked(pair_.was, pair_.now) && !element_grew(release_, pair_))
      return {Basis::proved, "its group is judged as a whole"};
    finding_ = release_.finding(pair_);
    finding_.message = growth;
    if (!is_covered()) return judge_uncovered_growth();
    if (!is_named() && is_cleared_by_apis())
      return allow(", but only APIs allocate it, and they take no more");
    if (pair_.was->certified && type_.certified) return judge_cost();
    ledger_.problem(
        {type_.file, type_.line,
         fmt::format("'{}' may have grown since release {}: the compiler did not confirm both layouts",
                     finding_.subject, release_.name)});
    return {Outcome::unproved, "the compiler did not confirm both layouts"};
  }

 private:
  [[nodiscard]] bool is_internal() const { return release_.now.promised(type_).internal; }

  [[nodiscard]] Basis basis() const { return model::basis_of_figures(pair_.was->size, type_.size); }

  [[nodiscard]] bool is_named() const {
    return release_.now.promised(type_).is_named() || release_.then.promised(*pair_.was).is_named();
  }

  /// Apps pay for a type if a site allocates it from their heap, in either build. Where no site allocates it
  /// at all, the contract's word that they do is taken.
  [[nodiscard]] bool is_covered() const {
    if (is_internal()) return false;
    const Sites& sites = release_.now.sites(type_);
    if (sites.empty() && release_.then.sites(*pair_.was).empty()) return is_named();
    if (!release_.now.paid_sites(type_).empty()) return true;
    const bool is_beyond_apis = !sites.empty() && std::ranges::all_of(sites, &Allocation::beyond_apis);
    return !is_beyond_apis && !release_.paid_sites_then(*pair_.was).empty();
  }

  /// Whether all of its sites lie under APIs that were shown to take no more, and under nothing else.
  [[nodiscard]] bool is_cleared_by_apis() const {
    const Sites sites = release_.now.paid_sites(type_);
    const auto is_cleared = [&](const Allocation* site) {
      return site->known && release_.changes.cleared.contains({site->file, site->function});
    };
    return !sites.empty() && !unseen_allocation() && std::ranges::all_of(sites, is_cleared);
  }

  [[nodiscard]] Judgement uncovered_outcome() const {
    const bool is_held_in_container = !is_internal() && release_.now.is_inside_covered(type_);
    return is_held_in_container ? Judgement{basis()} : release_.now.not_covered(type_);
  }

  Judgement judge_unchanged() {
    if (!is_covered()) return uncovered_outcome();
    if (!pair_.was->certified || !type_.certified)
      return {Outcome::unproved, "the compiler did not confirm both layouts"};
    const std::optional<SiteCost> cost = price_heap_change(release_, pair_);
    if (!cost) return {basis()};
    report_heap_change(*cost);
    return {Outcome::grew, "the heap model changed"};
  }

  Judgement judge_uncovered_growth() {
    if (!is_internal() && unseen_allocation()) return doubt();
    const bool was_covered = release_.then.covers(*pair_.was);
    if (is_internal() && was_covered) allow(", but it is `tier: internal` now");
    if (!is_internal() && (was_covered || is_named()))
      allow(", but " + release_.now.not_covered(type_).reason);
    return uncovered_outcome();
  }

  Judgement allow(const std::string& reason) {
    finding_.message += reason;
    ledger_.allow(RuleId::type_grew, finding_);
    return {Basis::proved};
  }

  /// What may allocate the type without being a site, as a clause, with how to settle it.
  struct UnseenAllocation {
    std::string what;
    std::string remedy;
  };

  [[nodiscard]] std::optional<UnseenAllocation> unseen_allocation() const {
    if (const model::UnlistedAllocation* call = release_.now.unlisted_allocation(type_)) {
      return UnseenAllocation{fmt::format("{}:{} passes its size to {}(), which looks like an allocator",
                                          call->file, call->line, call->allocator),
                              fmt::format("if it is one, add `{}`; ", allocator_entry(*call))};
    }
    const std::string& place = type_.unread_use.empty() ? pair_.was->unread_use : type_.unread_use;
    if (place.empty()) return std::nullopt;
    return UnseenAllocation{fmt::format("code that could not be read ({}) may allocate it", place)};
  }

  /// What the growth costs is left open. A waiver settles it.
  Judgement doubt() {
    const auto [what, remedy] = *unseen_allocation();
    const Excess growth = release_.growth_of(pair_);
    if (const WaiverList& waivers = release_.waived_size(pair_, ledger_).waivers; !waivers.empty()) {
      report({.own = growth, .inherited = waivers});
    } else {
      ledger_.problem(
          {finding_.file, finding_.line,
           fmt::format("{}, and {}; {}if no app pays for it, mark it `tier: internal`, or else waive "
                       "type-grew up to {}",
                       finding_.message, what, remedy, growth.size)});
    }
    return {Outcome::unproved, what};
  }

  Judgement judge_cost() {
    const SiteCosts costs = price_growth(release_, pair_);
    const bool is_costlier = costs.worst && costs.worst->now > costs.worst->was;
    const bool is_absorbed = !is_costlier && !costs.unpriced && !element_grew(release_, pair_);
    const bool is_priced = costs.worst && (is_costlier || is_absorbed);
    finding_.details = growth_details(pair_);
    finding_.cost_was = is_priced ? costs.worst->was : pair_.was->size;
    finding_.cost_now = is_priced ? costs.worst->now : is_absorbed ? pair_.was->size : type_.size;
    if (is_absorbed) return judge_absorbed(costs);
    if (is_costlier) {
      finding_.details.push_back(site_remark(*costs.worst));
    } else if (costs.unpriced && (costs.unpriced->line != 0 || release_.now.heap() != HeapModel{})) {
      finding_.details.push_back(*costs.unpriced);
    }
    const std::shared_ptr<const Cause> cause = growth_cause(release_, pair_);
    finding_.help = cause->help;
    report({.own = release_.growth_of(pair_),
            .inherited = release_.waived_size(pair_, ledger_).waivers,
            .decisions = std::vector{*cause->decision}});
    settle_grown_members(pair_);
    return {Outcome::grew};
  }

  Judgement judge_absorbed(const SiteCosts& costs) {
    if (unseen_allocation()) return doubt();
    // The size that apps pay has to rise, which is over-budget's to say.
    const Promised promised = release_.now.promised(type_);
    if (promised.budget() && type_.size > *promised.budget()) return {Outcome::grew, "it is over its budget"};
    return allow(costs.worst ? fmt::format(", but no allocation of it costs more (heap model: {})",
                                           costs.worst->heap_now)
                             : ", within the size that apps were promised");
  }

  void report(const Cover& cover) {
    finding_.cause = growth_cause(release_, pair_);
    finding_.states_cause = release_.types.cause_of(pair_) == pair_;
    ledger_.report(finding_, cover);
  }

  void settle_grown_members(const TypePair& outer) {
    for (const diff::FieldPair& field : diff::match_fields(*outer.was, *outer.now)) {
      const std::optional<TypePair> member = release_.types.grown_member(field);
      if (!member || ledger_.accounts().outcome_of(member->now) == Outcome::grew) continue;
      ledger_.settle(member->now, {Outcome::grew});
      settle_grown_members(*member);
    }
  }

  void report_heap_change(const SiteCost& cost) {
    Finding finding = release_.finding(pair_);
    finding.cost_was = cost.was;
    finding.cost_now = cost.now;
    finding.message = fmt::format("'{}' costs {} of heap, and cost {} in release {}", finding.subject,
                                  bytes_text(cost.now), cost.was, release_.name);
    finding.details = {site_remark(cost)};
    const Excess decision = {
        .rule = RuleId::type_grew, .subjects = {"heap:" + cost.heap_now}, .growth = cost.now - cost.was};
    const std::string change = fmt::format("the heap model changed from {} to {} since release {}",
                                           cost.heap_was, cost.heap_now, release_.name);
    finding.cause = std::make_shared<Cause>(Cause{.kind = CauseKind::heap_model,
                                                  .key = decision.subjects.front(),
                                                  .subject = "heap: " + cost.heap_now,
                                                  .remark = ledger_.at(release_.now.target.position, change),
                                                  .decision = decision});
    ledger_.report(std::move(finding),
                   ledger_.cover_through(release_.growth_of(pair_), decision, release_.name));
  }

  const Release& release_;
  const TypePair& pair_;
  const Type& type_;
  Ledger& ledger_;
  Finding finding_;
};

void compare_types(const Release& release, Ledger& ledger) {
  for (const TypePair& pair : release.types.pairs())
    ledger.settle(pair.now, TypeJudge(release, pair, ledger).judge());
}

}  // namespace

const Rule type_grew = {
    .id = RuleId::type_grew,
    .name = "type-grew",
    .severity = Severity::error,
    .waiving = Waiving::with_ceiling,
    .summary = "A type costs more than in a supported release.",
    .advice =
        "Apps that fit a release can run out of memory now. Move the new field into a hole, narrow another,\n"
        "or spend padding that the release paid for; `memcontract explain TYPE` shows the room. If no app\n"
        "pays for the type, mark it `tier: internal`.",
    .compare_release = compare_types};

}  // namespace memcontract::check::rules
