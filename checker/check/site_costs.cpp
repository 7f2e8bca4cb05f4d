#include "checker/check/site_costs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "checker/diff/declarations.hpp"

namespace memcontract::check {
namespace {

using diff::Price;

enum class FoundIn { release, this_build };

bool is_use_of(const TypeUse& use, const Type& type) {
  return use.type.size == type.size && use.type.name == type.name && use.type.file == type.file;
}

bool is_plain_multiple(const TypeUse& use) {
  return use.fixed != 0 || use.per_item != 0 || use.promised;
}

const Build& build_of(const Release& release, FoundIn side) {
  return side == FoundIn::release ? release.then : release.now;
}

const Type& type_of(const TypePair& pair, FoundIn side) {
  return side == FoundIn::release ? *pair.was : *pair.now;
}

/// How far a use's number is in the other build from what it is at the site, at the worst.
std::optional<Bytes> shift_of(const Release& release, const TypePair& subject, const Allocation& site,
                              const TypeUse& use, FoundIn side) {
  std::vector<TypePair> pairs = {subject};
  if (!is_use_of(use, type_of(subject, side))) {
    pairs.clear();
    for (const Type* type : diff::types_used(build_of(release, side).snapshot(), site, use)) {
      const auto found =
          side == FoundIn::release ? release.types.pairs_of_was(*type) : release.types.pairs_of_now(*type);
      pairs.insert(pairs.end(), found.begin(), found.end());
    }
  }
  std::optional<Bytes> growth;
  for (const TypePair& pair : pairs) {
    if (diff::same_layout(*pair.was, *pair.now)) {
      growth = std::max<Bytes>(growth.value_or(0), 0);
      continue;
    }
    const auto was = diff::extent(*pair.was, use.member);
    const auto now = diff::extent(*pair.now, use.member);
    if (!was || !now || !is_plain_multiple(use)) return {};
    growth = std::max(growth, std::optional(*now - *was));
  }
  return (side == FoundIn::release ? 1 : -1) * growth.value_or(0);
}

/// The price that a site would have in the build that lacks it.
std::optional<Price> price_elsewhere(const Release& release, const TypePair& subject, const Allocation& site,
                                     FoundIn side) {
  const Build& here = build_of(release, side);
  const Build& there = side == FoundIn::release ? static_cast<const Build&>(release.now) : release.then;
  const contract::Allocator* listed = here.allocator(site.allocator);
  const bool has_heap_known_only_here =
      listed != nullptr && listed->heap && there.allocator(site.allocator) == nullptr;
  Price price = Price::of(site, has_heap_known_only_here ? here.heap_of(site) : there.heap_of(site));
  for (const TypeUse& use : site.uses) {
    if (use.promised) continue;
    const auto shift = shift_of(release, subject, site, use, side);
    // With several lengths, one formula cannot say how a step changes.
    if (!shift || (*shift != 0 && use.per_item != 0 && !site.strides.empty())) return {};
    price.fixed += use.fixed * *shift;
    price.per_item += use.per_item * *shift;
  }
  return price;
}

void keep_worst(std::optional<SiteCost>& worst, const Allocation& site, const Price& was, const Price& now) {
  const bool varies = was.per_item != 0 || now.per_item != 0;
  const std::int64_t length = diff::costlier_length(was, now).value_or(1);
  const SiteCost cost = {.site = &site,
                         .length = varies ? std::optional(length) : std::nullopt,
                         .was = was.cost(length),
                         .now = now.cost(length),
                         .heap_was = was.heap.name,
                         .heap_now = now.heap.name};
  // Of equal sites, the one that calls the allocator itself says most about the type.
  const auto rank = [](const SiteCost& c) { return std::pair(c.now - c.was, c.site->via.empty()); };
  if (!worst || rank(cost) > rank(*worst)) worst = cost;
}

bool is_reduced(const Allocation& site, const Type& type) {
  return site.known && std::ranges::all_of(site.uses, [&](const TypeUse& use) {
           return !is_use_of(use, type) || is_plain_multiple(use);
         });
}

/// Whether the site's own formula holds all that the type adds to it. A constant does, however it was
/// reached.
bool is_settled(const Allocation& site, const Type& type) {
  return is_reduced(site, type) || (site.known && site.per_item == 0);
}

/// A SIZEOF macro gives the true size to system code, and to a generation that lacks the type: never to an
/// app.
void drop_sites_of_true_size(Sites& sites, const Type& type) {
  std::erase_if(sites, [&](const Allocation* site) {
    return std::ranges::all_of(site->uses,
                               [&](const TypeUse& use) { return !is_use_of(use, type) || use.exact; });
  });
}

class GrowthPricer {
 public:
  GrowthPricer(const Release& release, const TypePair& pair) : release_(release), pair_(pair) {}

  SiteCosts price(const Sites& was, const Sites& now) {
    const std::vector<Allocation>& all_was = release_.then.snapshot().allocations;
    std::set<const Allocation*> without_partner(was.begin(), was.end());
    for (const Allocation* site : now) {
      const auto& match =
          release_.requests.site_matches().of_now[site - release_.now.snapshot().allocations.data()];
      const Allocation* partner = match ? &all_was[match->was] : nullptr;
      const bool both_are_settled = without_partner.contains(partner) && is_settled(*partner, *pair_.was) &&
                                    is_settled(*site, *pair_.now);
      // Two readers may give one request in two forms, so each is priced by itself where it can be.
      const bool may_differ_in_form = release_.has_other_reader() && is_reduced(*site, *pair_.now) &&
                                      both_are_settled && is_reduced(*partner, *pair_.was);
      if (both_are_settled && !may_differ_in_form) {
        without_partner.erase(partner);
        price_together(*partner, *site);
      } else {
        price_alone(*site, FoundIn::this_build);
      }
    }
    for (const Allocation* site : without_partner) price_alone(*site, FoundIn::release);
    return costs_;
  }

 private:
  void cannot_price(const Allocation& site, FoundIn side) {
    costs_.unpriced = {
        site.file, site.line,
        fmt::format("it is compared exactly, because {}() uses it in a size that could not be reduced{}",
                    site.function, side == FoundIn::release ? " (in release " + release_.name + ")" : "")};
  }

  void price_together(const Allocation& was, const Allocation& now) {
    if (was.strides != now.strides) cannot_price(now, FoundIn::this_build);
    keep_worst(costs_.worst, now, Price::of(was, release_.then.heap_of(was)),
               Price::of(now, release_.now.heap_of(now)));
  }

  void price_alone(const Allocation& site, FoundIn side) {
    const auto other =
        is_reduced(site, type_of(pair_, side)) ? price_elsewhere(release_, pair_, site, side) : std::nullopt;
    if (!other) return cannot_price(site, side);
    const Price own = Price::of(site, build_of(release_, side).heap_of(site));
    keep_worst(costs_.worst, site, side == FoundIn::release ? own : *other,
               side == FoundIn::release ? *other : own);
  }

  const Release& release_;
  const TypePair& pair_;
  SiteCosts costs_;
};

}  // namespace

SiteCosts price_growth(const Release& release, const TypePair& pair) {
  Sites was = release.paid_sites_then(*pair.was);
  Sites now = release.now.paid_sites(*pair.now);
  if (now.empty()) {
    // The struct that contains it is judged by its own sites.
    const bool is_only_inside_others = was.empty() && release.now.is_inside_covered(*pair.now);
    if (is_only_inside_others && release.spends_padding(pair)) return {};
    return {.unpriced = Remark{.message = "it is compared exactly, because no known site allocates it"}};
  }
  if (release.spends_padding(pair)) {
    drop_sites_of_true_size(was, *pair.was);
    drop_sites_of_true_size(now, *pair.now);
  }
  return GrowthPricer(release, pair).price(was, now);
}

std::optional<SiteCost> price_heap_change(const Release& release, const TypePair& pair) {
  std::optional<SiteCost> worst;
  for (const Allocation* site : release.paid_sites_then(*pair.was)) {
    const HeapModel& heap = release.then.heap_of(*site);
    // The default model stands for a heap that nobody had described yet, not for one that was free.
    if (heap.name == HeapModel{}.name || heap == release.now.heap_of(*site) || !site->known) continue;
    const auto price = price_elsewhere(release, pair, *site, FoundIn::release);
    if (price) keep_worst(worst, *site, Price::of(*site, heap), *price);
  }
  const bool costs_more = worst && worst->now > worst->was && !release.now.paid_sites(*pair.now).empty();
  return costs_more ? worst : std::nullopt;
}

bool used_offset_grew(const Release& release, const TypePair& pair) {
  return std::ranges::any_of(release.now.sites(*pair.now), [&](const Allocation* site) {
    return std::ranges::any_of(site->uses, [&](const TypeUse& use) {
      if (use.member.empty() || !is_use_of(use, *pair.now)) return false;
      // The offset of a member's member is not recorded, so any change of layout may have moved it.
      const auto was = diff::extent(*pair.was, use.member);
      const auto now = diff::extent(*pair.now, use.member);
      return now ? was && *now > *was : !diff::same_layout(*pair.was, *pair.now);
    });
  });
}

Bytes rounding_room(const Build& build, const Type& type) {
  const Sites sites = build.paid_sites(type);
  const auto is_absorbed = [&](Bytes growth) {
    return std::ranges::all_of(sites, [&](const Allocation* site) {
      const Price price = Price::of(*site, build.heap_of(*site));
      Price grown = price;
      for (const TypeUse& use : site->uses) {
        if (!is_use_of(use, type) || use.promised) continue;
        grown.fixed += use.fixed * growth;
        grown.per_item += use.per_item * growth;
      }
      return is_reduced(*site, type) && !diff::costlier_length(price, grown);
    });
  };
  const auto takes_promise = [&](const Allocation* site) {
    return std::ranges::all_of(site->uses,
                               [&](const TypeUse& use) { return !is_use_of(use, type) || use.promised; });
  };
  // Padding at allocation is room of another kind, and has no end that rounding would set.
  if (std::ranges::all_of(sites, takes_promise)) return 0;
  const Bytes step = std::max<Bytes>(type.align, 1);
  const auto steps = std::views::iota(1, 1 << 20);
  return step *
         (std::ranges::partition_point(steps, [&](int n) { return is_absorbed(n * step); }) - steps.begin());
}

}  // namespace memcontract::check
