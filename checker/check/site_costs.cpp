#include "checker/check/site_costs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "checker/check/code_changes.hpp"
#include "checker/check/site_growth.hpp"
#include "checker/diff/requests.hpp"

namespace memcontract::check {
namespace {

/// One line can hold several sites of a type.
auto prices_at(const Release& release, const Allocation& site, const Type& type) {
  const auto [first, end] = release.changes.prices.equal_range({place_of(site), type.ref()});
  return std::ranges::subrange(first, end);
}

void keep_worst(std::optional<SiteCost>& worst, const Allocation& site, const compare::SitePrice& price) {
  const auto* more = std::get_if<compare::More>(&price.verdict);
  const Bytes was = price.heap.then.cost(price.request.then);
  const Bytes now = price.heap.now.cost(price.request.now);
  // The site's guards may rule out the inputs that stand in for a witness.
  const SiteCost cost = {.site = &site,
                         .witness = more != nullptr ? more->witness : model::Witness(),
                         .was = was,
                         .now = more != nullptr ? now : std::min(now, was),
                         .heap_was = price.heap.then.name,
                         .heap_now = price.heap.now.name};
  // Of equal sites, the one that calls the allocator itself says most about the type.
  const auto rank = [](const SiteCost& c) { return std::pair(c.now - c.was, c.site->via.empty()); };
  if (!worst || rank(cost) > rank(*worst)) worst = cost;
}

Remark compared_exactly(const Allocation& site, const std::string& reason) {
  return {site.file, site.line,
          fmt::format("it is compared exactly, because its cost in {}() is not known: {}", site.function,
                      reason)};
}

/// Without the release's code, only its layouts say what a `sizeof` or an `offsetof` was. They lack the
/// offset of a member's member, and cannot tell apart like types of two functions.
bool lacks_released_figure(const Release& release, const TypePair& pair, const Allocation& site) {
  return !release.has_code() && std::ranges::any_of(site.uses, [&](const TypeUse& use) {
    return use.type == pair.now->ref() &&
           (!diff::extent(*pair.was, use.member) || release.now.snapshot().find(use.type) != pair.now);
  });
}

/// Today's site may have been padded since a release without code, of whose own only the linear form is left.
bool has_no_room_as_listed(const Release& release, const TypePair& pair, const Allocation& site) {
  const auto growth = [&](const TypeUse& use) {
    return diff::extent(*pair.now, use.member).value_or(0) - diff::extent(*pair.was, use.member).value_or(0);
  };
  return !release.has_code() &&
         !diff::listed_form_absorbs(site, release.then.heap_of(site), *pair.was, growth).value_or(true);
}

}  // namespace

SiteCosts price_growth(const Release& release, const TypePair& pair) {
  const Sites was = release.paid_sites_then(*pair.was);
  const Sites now = release.now.paid_sites(*pair.now);
  if (now.empty()) {
    // The struct that contains it is judged by its own sites.
    const bool is_only_inside_others = was.empty() && release.now.is_inside_covered(*pair.now);
    if (is_only_inside_others && release.spends_padding(pair)) return {};
    return {.unpriced = Remark{.message = "it is compared exactly, because no known site allocates it"}};
  }
  // A SIZEOF macro gives the true size to system code, and to a generation that lacks the type: never to an
  // app.
  const auto is_free = [&](const Allocation& site, const Type& type) {
    const auto is_true_size = [&](const TypeUse& use) { return use.type != type.ref() || use.exact; };
    return release.spends_padding(pair) && std::ranges::all_of(site.uses, is_true_size);
  };
  SiteCosts costs;
  for (const Allocation* site : was) {
    if (!is_free(*site, *pair.was) && has_no_room_as_listed(release, pair, *site))
      costs.unpriced = compared_exactly(*site, "the release has no code, and its request had no room");
  }
  for (const Allocation* site : sites_left_behind(release)) {
    const bool is_out_of_sight = !release.changes.gone_sites.contains(place_of(*site));
    if (is_out_of_sight && std::ranges::count(was, site) > 0 && !is_free(*site, *pair.was))
      costs.unpriced = compared_exactly(*site, "this build does not measure it");
  }
  for (const Allocation* site : now) {
    if (is_free(*site, *pair.now)) continue;
    const auto prices = prices_at(release, *site, *pair.now);
    if (prices.empty() || lacks_released_figure(release, pair, *site)) {
      costs.unpriced = compared_exactly(*site, "there is no code to work it out from");
      continue;
    }
    for (const auto& [key, price] : prices) {
      if (const auto* unknown = std::get_if<compare::Unknown>(&price.verdict)) {
        costs.unpriced = compared_exactly(*site, unknown->reason);
      } else {
        keep_worst(costs.worst, *site, price);
      }
    }
  }
  // A site that is none of the type's can still choose its size by the type's.
  for (const Allocation& site : release.now.snapshot().allocations) {
    for (const auto& [key, price] : prices_at(release, site, *pair.now)) {
      const bool lists_type = std::ranges::count(site.uses, pair.now->ref(), &TypeUse::type) > 0;
      const bool asks_for_more = is_more(price.verdict) && price.request.now > price.request.then;
      if (asks_for_more && !lists_type && !left_out(release, site)) keep_worst(costs.worst, site, price);
    }
  }
  return costs;
}

std::optional<SiteCost> price_heap_change(const Release& release, const TypePair& pair) {
  std::vector<compare::Both<HeapModel>> changes;
  for (const Allocation* site : release.paid_sites_then(*pair.was)) {
    const compare::Both<HeapModel> heap = heap_history(release, *site);
    // The default model stands for a heap that nobody had described yet, not for one that was free.
    if (heap.then.name != HeapModel{}.name && heap.then != heap.now) changes.push_back(heap);
  }
  std::optional<SiteCost> worst;
  for (const Allocation* site : release.now.paid_sites(*pair.now)) {
    for (const auto& [key, price] : prices_at(release, *site, *pair.now)) {
      if (!site->known || std::ranges::count(changes, price.heap) == 0) continue;
      const HeapModel& today = price.heap.now;
      const bool asks_for_more = today.cost(price.request.now) > today.cost(price.request.then);
      if (is_more(price.verdict) && !asks_for_more) keep_worst(worst, *site, price);
    }
  }
  return worst;
}

}  // namespace memcontract::check
