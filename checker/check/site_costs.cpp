#include "checker/check/site_costs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "checker/check/price.hpp"
#include "checker/diff/declarations.hpp"

namespace memcontract::check {
namespace {

using Sites = std::vector<const model::Allocation*>;

bool is_use_of(const model::TypeUse& use, const model::Type& type) {
  return use.type.size == type.size && use.type.name == type.name && use.type.file == type.file;
}

bool is_plain_multiple(const model::TypeUse& use) {
  return use.fixed != 0 || use.per_item != 0 || use.promised;
}

/// How far a use's number is in the other build from what it is at the site, at the worst.
std::optional<Bytes> shift_of(const Release& release, const diff::TypePair& subject,
                              const model::Allocation& site, const model::TypeUse& use, bool site_is_old) {
  std::vector<diff::TypePair> pairs = {subject};
  if (!is_use_of(use, site_is_old ? *subject.was : *subject.now)) {
    pairs.clear();
    for (const model::Type* type :
         diff::types_used((site_is_old ? release.then : release.now).snapshot(), site, use)) {
      const auto found = site_is_old ? release.types.pairs_of_was(*type) : release.types.pairs_of_now(*type);
      pairs.insert(pairs.end(), found.begin(), found.end());
    }
  }
  std::optional<Bytes> growth;
  for (const diff::TypePair& pair : pairs) {
    if (diff::same_layout(*pair.was, *pair.now)) {
      growth = std::max<Bytes>(growth.value_or(0), 0);
      continue;
    }
    const auto was = extent(*pair.was, use.member);
    const auto now = extent(*pair.now, use.member);
    if (!was || !now || !is_plain_multiple(use)) return {};
    growth = std::max(growth, std::optional(*now - *was));
  }
  return (site_is_old ? 1 : -1) * growth.value_or(0);
}

/// The price that a site would have in the build that lacks it.
std::optional<Price> price_elsewhere(const Release& release, const diff::TypePair& subject,
                                     const model::Allocation& site, bool site_is_old) {
  const Build& here = site_is_old ? release.then : release.now;
  const Build& there = site_is_old ? release.now : release.then;
  const bool unheard_of =
      here.allocator(site.allocator) != nullptr && there.allocator(site.allocator) == nullptr;
  Price price = Price::of(
      site, unheard_of && here.allocator(site.allocator)->heap ? here.heap_of(site) : there.heap_of(site));
  for (const model::TypeUse& use : site.uses) {
    if (use.promised) continue;
    const auto shift = shift_of(release, subject, site, use, site_is_old);
    // With several lengths, one formula cannot say how a step changes.
    if (!shift || (*shift != 0 && use.per_item != 0 && !site.strides.empty())) return {};
    price.fixed += use.fixed * *shift;
    price.per_item += use.per_item * *shift;
  }
  return price;
}

void keep_worst(std::optional<SiteCost>& worst, const model::Allocation& site, const Price& was,
                const Price& now) {
  const bool varies = was.per_item != 0 || now.per_item != 0;
  const std::int64_t length = costlier_length(was, now).value_or(1);
  const SiteCost cost = {&site,
                         varies ? std::optional(length) : std::nullopt,
                         was.cost(length),
                         now.cost(length),
                         was.heap.name,
                         now.heap.name};
  // Of equal sites, the one that calls the allocator itself says most about the type.
  const auto rank = [](const SiteCost& c) { return std::pair(c.now - c.was, c.site->via.empty()); };
  if (!worst || rank(cost) > rank(*worst)) worst = cost;
}

std::map<std::string_view, std::pair<Sites, Sites>> sites_by_function(const Sites& was, const Sites& now) {
  std::map<std::string_view, std::pair<Sites, Sites>> functions;
  for (const model::Allocation* site : was) functions[site->function].first.push_back(site);
  for (const model::Allocation* site : now) functions[site->function].second.push_back(site);
  const auto size = [](const model::Allocation* site) { return std::pair(site->per_item, site->fixed); };
  for (auto& [name, sites] : functions) {
    std::ranges::stable_sort(sites.first, {}, size);
    std::ranges::stable_sort(sites.second, {}, size);
  }
  return functions;
}

bool is_reduced(const model::Allocation& site, const model::Type& type) {
  return site.known && std::ranges::all_of(site.uses, [&](const model::TypeUse& use) {
           return !is_use_of(use, type) || is_plain_multiple(use);
         });
}

/// Whether the site's own formula holds all that the type adds to it. A constant does, however it was
/// reached.
bool is_settled(const model::Allocation& site, const model::Type& type) {
  return is_reduced(site, type) || (site.known && site.per_item == 0);
}

}  // namespace

std::optional<Bytes> extent(const model::Type& type, const std::string& member) {
  if (member.empty()) return type.size;
  const auto field = std::ranges::find(type.fields, member, &model::Field::name);
  return field == type.fields.end() ? std::nullopt : std::optional(field->offset_bits / 8);
}

SiteCosts price_growth(const Release& release, const diff::TypePair& pair) {
  SiteCosts costs;
  const auto cannot_price = [&](const model::Allocation& site, bool old) {
    costs.unpriced = {
        site.file, site.line,
        fmt::format("it is compared exactly, because {}() uses it in a size that could not be reduced{}",
                    site.function, old ? " (in release " + release.name + ")" : "")};
  };
  const auto price_alone = [&](const model::Allocation& site, bool old) {
    const auto other = is_reduced(site, old ? *pair.was : *pair.now)
                           ? price_elsewhere(release, pair, site, old)
                           : std::nullopt;
    if (!other) return cannot_price(site, old);
    const Price own = Price::of(site, (old ? release.then : release.now).heap_of(site));
    keep_worst(costs.worst, site, old ? own : *other, old ? *other : own);
  };
  const Sites sites_now = release.now.paid_sites(*pair.now);
  for (const auto& [function, sites] : sites_by_function(release.paid_sites_then(*pair.was), sites_now)) {
    const auto& [was, now] = sites;
    for (std::size_t i = 0; i < std::max(was.size(), now.size()); ++i) {
      if (was.size() == now.size() && is_settled(*was[i], *pair.was) && is_settled(*now[i], *pair.now)) {
        if (was[i]->strides != now[i]->strides) cannot_price(*now[i], false);
        keep_worst(costs.worst, *now[i], Price::of(*was[i], release.then.heap_of(*was[i])),
                   Price::of(*now[i], release.now.heap_of(*now[i])));
        continue;
      }
      if (i < was.size()) price_alone(*was[i], true);
      if (i < now.size()) price_alone(*now[i], false);
    }
  }
  if (sites_now.empty())
    costs = {.unpriced = Remark{.message = "it is compared exactly, because no known site allocates it"}};
  return costs;
}

std::optional<SiteCost> price_heap_change(const Release& release, const diff::TypePair& pair) {
  std::optional<SiteCost> worst;
  for (const model::Allocation* site : release.paid_sites_then(*pair.was)) {
    const contract::HeapModel& heap = release.then.heap_of(*site);
    // The default model stands for a heap that nobody had described yet, not for one that was free.
    if (heap == contract::HeapModel{} || heap == release.now.heap_of(*site) || !site->known) continue;
    const auto price = price_elsewhere(release, pair, *site, true);
    if (price) keep_worst(worst, *site, Price::of(*site, heap), *price);
  }
  return worst && worst->now > worst->was && !release.now.paid_sites(*pair.now).empty() ? worst
                                                                                        : std::nullopt;
}

bool used_offset_grew(const Release& release, const diff::TypePair& pair) {
  return std::ranges::any_of(release.now.sites(*pair.now), [&](const model::Allocation* site) {
    return std::ranges::any_of(site->uses, [&](const model::TypeUse& use) {
      if (use.member.empty() || !is_use_of(use, *pair.now)) return false;
      // The offset of a member's member is not recorded, so any change of layout may have moved it.
      const auto was = extent(*pair.was, use.member);
      const auto now = extent(*pair.now, use.member);
      return now ? was && *now > *was : !diff::same_layout(*pair.was, *pair.now);
    });
  });
}

Bytes rounding_room(const Build& build, const model::Type& type) {
  const Sites sites = build.paid_sites(type);
  const auto absorbed = [&](Bytes growth) {
    return std::ranges::all_of(sites, [&](const model::Allocation* site) {
      const Price price = Price::of(*site, build.heap_of(*site));
      Price grown = price;
      for (const model::TypeUse& use : site->uses) {
        if (!is_use_of(use, type) || use.promised) continue;
        grown.fixed += use.fixed * growth;
        grown.per_item += use.per_item * growth;
      }
      return is_reduced(*site, type) && !costlier_length(price, grown);
    });
  };
  const auto promised = [&](const model::Allocation* site) {
    return std::ranges::all_of(
        site->uses, [&](const model::TypeUse& use) { return !is_use_of(use, type) || use.promised; });
  };
  // Padding at allocation is room of another kind, and has no end that rounding would set.
  if (std::ranges::all_of(sites, promised)) return 0;
  const Bytes step = std::max<Bytes>(type.align, 1);
  const auto steps = std::views::iota(1, 1 << 20);
  return step *
         (std::ranges::partition_point(steps, [&](int n) { return absorbed(n * step); }) - steps.begin());
}

}  // namespace memcontract::check
