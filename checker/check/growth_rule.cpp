#include <fmt/core.h>

#include <algorithm>

#include "checker/check/advice.hpp"
#include "checker/check/rules.hpp"
#include "checker/check/site_costs.hpp"

namespace memcontract::check {
namespace {

bool is_array_of(const model::Allocation& site, const model::Type& type) {
  return std::ranges::any_of(
      site.uses, [&](const model::TypeUse& use) { return use.per_item != 0 && use.type.name == type.name; });
}

class GrowthRule {
 public:
  GrowthRule(const Release& release, Ledger& ledger) : release_(release), ledger_(ledger) {}

  std::shared_ptr<const Cause> shared_cause(const diff::TypePair& root) {
    auto& cause = causes_[root];
    if (!cause) {
      cause = std::make_shared<Cause>(Cause{release_.now.subject(*root.now),
                                            {root.now->file, root.now->line, describe_growth(root)},
                                            growth_details(root),
                                            ways_out(root)});
    }
    return cause;
  }

  void judge(const diff::TypePair& pair) {
    const std::string growth = describe_growth(pair);
    if (growth.empty()) return judge_heap_change(pair);
    // A group's sum does not cover the elements of a tail.
    if (release_.is_reworked(pair.was, pair.now) && !element_grew(pair)) return;
    Finding finding = release_.finding("type-grew", pair);
    finding.message = growth;
    const model::Type& type = *pair.now;
    const bool named =
        release_.now.terms(type).entry != nullptr || release_.then.terms(*pair.was).entry != nullptr;
    const bool paid = !release_.now.paid_sites(type).empty() || !release_.paid_sites_then(*pair.was).empty();
    const bool allocated = !release_.now.sites(type).empty() || !release_.then.sites(*pair.was).empty();
    const bool internal = release_.now.terms(type).internal;

    if (internal || !(allocated ? paid : named)) {
      if (!internal && doubt(pair, finding)) return;
      if (internal ? release_.then.covers(*pair.was) : named || release_.then.covers(*pair.was)) {
        finding.message +=
            internal ? ", but it is `tier: internal` now" : ", but its allocator is `tier: internal`";
        ledger_.allow(std::move(finding));
      }
    } else if (!named && is_cleared(type)) {
      finding.message += ", but only APIs allocate it, and they take no more";
      ledger_.allow(std::move(finding));
    } else if (pair.was->certified && type.certified) {
      judge_cost(pair, std::move(finding));
    } else {
      ledger_.problem(
          {type.file, type.line,
           fmt::format("'{}' may have grown since release {}: the compiler did not confirm both layouts",
                       finding.subject, release_.name)});
    }
  }

 private:
  /// Whether all of its sites lie under APIs that were shown to take no more, and under nothing else.
  [[nodiscard]] bool is_cleared(const model::Type& type) const {
    const std::vector<const model::Allocation*> sites = release_.now.paid_sites(type);
    return release_.code && !sites.empty() && type.unread_use.empty() &&
           std::ranges::all_of(sites, [&](const model::Allocation* site) {
             return site->known && release_.code->cleared.contains({site->file, site->function});
           });
  }

  /// The size of the elements that a type's allocations could already end in.
  [[nodiscard]] Bytes element_size_then(const model::Type& type) const {
    const diff::Tail tail = diff::tail_of(release_.then.snapshot(), type);
    if (tail.field != nullptr) return tail.element_size;
    Bytes size = type.fields.empty() ? 0 : type.fields.back().element_size;
    for (const model::Allocation* site : release_.then.sites(type)) {
      if (!is_array_of(*site, type)) size = std::max(size, site->per_item);
    }
    return size;
  }

  /// Also takes a last array of one element for a tail, if a site adds a length to the type.
  [[nodiscard]] diff::Tail tail_now(const model::Type& type) const {
    const diff::Tail tail = diff::tail_of(release_.now.snapshot(), type);
    if (tail.field != nullptr || type.fields.empty()) return tail;
    const model::Field& last = type.fields.back();
    const auto varies = [&](const model::Allocation* site) {
      return !site->known || (site->per_item != 0 && !is_array_of(*site, type));
    };
    const bool extended =
        last.element_size * 8 == last.size_bits && std::ranges::any_of(release_.now.sites(type), varies);
    return extended ? diff::Tail{&last, last.offset_bits / 8, last.element_size} : tail;
  }

  [[nodiscard]] bool element_grew(const diff::TypePair& pair) const {
    const Bytes size = tail_now(*pair.now).element_size;
    return size > 0 && size > element_size_then(*pair.was);
  }

  /// Empty if nothing that a request can depend on is larger.
  [[nodiscard]] std::string describe_growth(const diff::TypePair& pair) const {
    const diff::Tail was = diff::tail_of(release_.then.snapshot(), *pair.was);
    const diff::Tail now = tail_now(*pair.now);
    const auto subject = [&] { return release_.now.subject(*pair.now); };
    std::string text;
    if (pair.now->size > pair.was->size) {
      text = fmt::format("'{}' grew from {} to {}", subject(), pair.was->size,
                         support::bytes_text(pair.now->size));
    } else if (element_grew(pair)) {
      text = fmt::format("each element of the tail '{}' of '{}' grew from {} to {}", now.field->name,
                         subject(), element_size_then(*pair.was), support::bytes_text(now.element_size));
    } else if (was.field != nullptr && now.offset > was.offset) {
      text = fmt::format("the tail '{}' of '{}' moved from offset {} to {}", now.field->name, subject(),
                         was.offset, now.offset);
    } else if (used_offset_grew(release_, pair)) {
      text = fmt::format("the part of '{}' that is allocated by `offsetof` grew", subject());
    } else {
      return {};
    }
    return text + " since release " + release_.name;
  }

  /// Whether code that could not be read leaves open what the growth costs. A waiver settles it.
  bool doubt(const diff::TypePair& pair, const Finding& finding) {
    const std::string& place = pair.now->unread_use.empty() ? pair.was->unread_use : pair.now->unread_use;
    if (place.empty()) return false;
    const Claim claim = release_.growth_claim(pair);
    if (const auto& waivers = release_.allowance(pair, ledger_).waivers; !waivers.empty()) {
      ledger_.report(finding, claim, waivers);
    } else {
      ledger_.problem(
          {finding.file, finding.line,
           fmt::format("{}, and code that could not be read ({}) may allocate it; if no app pays for it, "
                       "mark it `tier: internal`, or else waive type-grew up to {}",
                       finding.message, place, claim.size)});
    }
    return true;
  }

  static Remark site_remark(const SiteCost& cost) {
    const std::string heap =
        cost.heap_was == cost.heap_now ? cost.heap_now : cost.heap_was + ", now " + cost.heap_now;
    return {cost.site->file, cost.site->line,
            fmt::format("{}() takes {} of heap for it{}, and took {} (heap model: {})", cost.site->function,
                        support::bytes_text(cost.now),
                        cost.length ? fmt::format(" at length {}", *cost.length) : "", cost.was, heap)};
  }

  [[nodiscard]] std::vector<std::string> ways_out(const diff::TypePair& pair) const {
    const Terms terms = release_.now.terms(*pair.now);
    std::vector<std::string> help = budget_help(pair, terms, release_.name);
    if (terms.frozen || pair.now->size <= pair.was->size) return help;
    std::vector<std::string> layout = layout_help(*pair.now, pair.was);
    help.insert(help.begin(), layout.begin(), layout.end());
    return help;
  }

  void judge_cost(const diff::TypePair& pair, Finding finding) {
    const SiteCosts costs = price_growth(release_, pair);
    const bool costlier = costs.worst && costs.worst->now > costs.worst->was;
    const bool absorbed = costs.worst && !costlier && !costs.unpriced && !element_grew(pair);
    finding.details = growth_details(pair);
    finding.cost_was = costlier || absorbed ? costs.worst->was : pair.was->size;
    finding.cost_now = costlier || absorbed ? costs.worst->now : pair.now->size;
    if (absorbed) {
      if (doubt(pair, finding)) return;
      finding.message +=
          fmt::format(", but no allocation of it costs more (heap model: {})", costs.worst->heap_now);
      return ledger_.allow(std::move(finding));
    }
    if (costlier) {
      finding.details.push_back(site_remark(*costs.worst));
    } else if (costs.unpriced &&
               (costs.unpriced->line != 0 || release_.now.heap() != contract::HeapModel{})) {
      finding.details.push_back(*costs.unpriced);
    }
    finding.help = ways_out(pair);
    const diff::TypePair root = release_.types.cause_of(pair);
    if (root != pair) finding.cause = shared_cause(root);
    ledger_.report(std::move(finding), release_.growth_claim(pair), release_.allowance(pair, ledger_).waivers,
                   Decision{"type-grew", release_.growth_claim(root)});
  }

  void judge_heap_change(const diff::TypePair& pair) {
    const auto cost = price_heap_change(release_, pair);
    if (!cost || release_.now.terms(*pair.now).internal) return;
    Finding finding = release_.finding("type-grew", pair);
    finding.cost_was = cost->was;
    finding.cost_now = cost->now;
    finding.message = fmt::format("'{}' costs {} of heap, and cost {} in release {}", finding.subject,
                                  support::bytes_text(cost->now), cost->was, release_.name);
    finding.details = {site_remark(*cost)};
    const std::string change = fmt::format("the heap model changed from {} to {} since release {}",
                                           cost->heap_was, cost->heap_now, release_.name);
    finding.cause = std::make_shared<Cause>(Cause{"heap: " + cost->heap_now, ledger_.at({}, change)});
    ledger_.report(std::move(finding), release_.growth_claim(pair));
  }

  const Release& release_;
  Ledger& ledger_;
  std::map<diff::TypePair, std::shared_ptr<const Cause>> causes_;
};

}  // namespace

std::shared_ptr<const Cause> growth_cause(const Release& release, const diff::TypePair& root,
                                          Ledger& ledger) {
  return GrowthRule(release, ledger).shared_cause(root);
}

void check_growth(const Release& release, Ledger& ledger) {
  GrowthRule rule(release, ledger);
  for (const diff::TypePair& pair : release.types.pairs()) rule.judge(pair);
}

}  // namespace memcontract::check
