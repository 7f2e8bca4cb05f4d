#include "checker/diff/site_matcher.hpp"

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <set>

namespace memcontract::diff {
namespace {

using Kind = SiteMatch::Kind;

/// Past this many unmatched sites, only those that are alike in all else are tried against each other.
constexpr std::size_t most_tried_origins = 16;

constexpr int same_type = 2;
constexpr int same_wrapper = 1;

/// The sites that have no partner yet.
struct Unmatched {
  std::vector<Index> was;
  std::vector<Index> now;
};

class SiteMatcher {
 public:
  SiteMatcher(const std::vector<SiteTraits>& was, const std::vector<SiteTraits>& now, SiteSizes& sizes)
      : was_(was),
        now_(now),
        sizes_(sizes),
        matches_{.of_now = std::vector<std::optional<SiteMatch>>(now.size())} {
    for (Index i = 0; i < was.size(); ++i)
      by_function_[{was[i].is_passed_on, was[i].function}].was.push_back(i);
    for (Index i = 0; i < now.size(); ++i)
      by_function_[{now[i].is_passed_on, now[i].function}].now.push_back(i);
  }

  SiteMatches run() {
    for (auto& [key, sites] : by_function_) match_equal(sites, [](Index, Index) { return true; });
    match_moved();
    Unmatched rest;
    for (auto& [key, sites] : by_function_) {
      const Unmatched changed = sites;
      match_within_function(sites);
      if (each_grew_in_place(changed)) match_in_place(changed, sites);
      std::ranges::copy(sites.was, std::back_inserter(key.is_passed_on ? matches_.gone : rest.was));
      if (!key.is_passed_on) std::ranges::copy(sites.now, std::back_inserter(rest.now));
    }
    for (const Index now : rest.now) find_origin(now, rest.was);
    std::ranges::copy(rest.was, std::back_inserter(matches_.gone));
    return std::move(matches_);
  }

 private:
  struct FunctionKey {
    bool is_passed_on;
    std::uint64_t function;
    auto operator<=>(const FunctionKey&) const = default;
  };

  /// How much two sites look like the same one, apart from their sizes.
  [[nodiscard]] int likeness(Index was, Index now) const {
    return (was_[was].type == now_[now].type ? same_type : 0) +
           (was_[was].wrapper == now_[now].wrapper ? same_wrapper : 0);
  }

  void match_equal(Unmatched& sites, const std::function<bool(Index, Index)>& may_match) {
    if (sites.was.empty() || sites.now.empty()) return;
    std::multimap<std::uint64_t, Index> by_size;
    for (const Index was : sites.was) by_size.emplace(was_[was].size, was);
    std::set<Index> taken;
    // Sites of one type go first, so that two types of one size are not mixed up.
    for (const int least_likeness : {same_type + same_wrapper, same_type, 0}) {
      std::erase_if(sites.now, [&](Index now) {
        for (auto [entry, end] = by_size.equal_range(now_[now].size); entry != end; ++entry) {
          const Index was = entry->second;
          if (likeness(was, now) < least_likeness || !may_match(was, now)) continue;
          matches_.of_now[now] = {was, Kind::same_size};
          taken.insert(was);
          by_size.erase(entry);
          return true;
        }
        return false;
      });
    }
    std::erase_if(sites.was, [&](Index was) { return taken.contains(was); });
  }

  /// A site of unchanged size that left a function with fewer sites, for one with more.
  void match_moved() {
    Unmatched spare;
    std::map<Index, std::ptrdiff_t*> lost_by_function_of;
    std::map<Index, std::ptrdiff_t*> gained_by_function_of;
    std::deque<std::ptrdiff_t> differences;
    for (auto& [key, sites] : by_function_) {
      const std::ptrdiff_t gain = std::ssize(sites.now) - std::ssize(sites.was);
      if (key.is_passed_on || gain == 0) continue;
      differences.push_back(std::abs(gain));
      for (const Index site : gain > 0 ? sites.now : sites.was) {
        (gain > 0 ? gained_by_function_of : lost_by_function_of)[site] = &differences.back();
        (gain > 0 ? spare.now : spare.was).push_back(site);
      }
    }
    std::set<Index> taken;
    match_equal(spare, [&](Index was, Index now) {
      if (*lost_by_function_of[was] == 0 || *gained_by_function_of[now] == 0) return false;
      --*lost_by_function_of[was];
      --*gained_by_function_of[now];
      taken.insert(was);
      return true;
    });
    for (auto& [key, sites] : by_function_) {
      std::erase_if(sites.was, [&](Index was) { return taken.contains(was); });
      std::erase_if(sites.now, [&](Index now) { return matches_.of_now[now].has_value(); });
    }
  }

  /// The largest first, each with the smallest that will do; then what is left with what is most alike.
  void match_within_function(Unmatched& sites) {
    if (sites.was.empty() || sites.now.empty()) return;
    std::ranges::stable_sort(sites.was, std::greater{}, [&](Index was) { return sizes_.typical_was(was); });
    std::ranges::stable_sort(sites.now, std::greater{}, [&](Index now) { return sizes_.typical_now(now); });
    const std::vector<Index> all_was = sites.was;
    const bool is_crowded = sites.was.size() > most_tried_origins;
    std::erase_if(sites.now, [&](Index now) {
      const auto will_do = [&](Index was) {
        return (!is_crowded || likeness(was, now) == same_type + same_wrapper) &&
               sizes_.costs_no_more(was, now);
      };
      const auto found = std::find_if(sites.was.rbegin(), sites.was.rend(), will_do);
      if (found == sites.was.rend()) return false;
      matches_.of_now[now] = {*found, Kind::no_more};
      sites.was.erase(std::next(found).base());
      return true;
    });
    std::erase_if(sites.now, [&](Index now) {
      // One request that chose between sizes may have become several, or the other way round.
      const bool may_be_split_or_joined = sites.was.size() != 1 && !is_crowded;
      if (may_be_split_or_joined && sizes_.is_covered(all_was, now)) {
        matches_.of_now[now] = {all_was.front(), Kind::no_more};
        return true;
      }
      if (sites.was.empty()) return false;
      const auto likest =
          std::ranges::max_element(sites.was, {}, [&](Index was) { return likeness(was, now); });
      matches_.of_now[now] = {*likest, Kind::likest};
      sites.was.erase(likest);
      return true;
    });
  }

  /// Matching by size finds the fewest that grew. Of 1000 and 16 becoming 1004 and 20, it would say that 16
  /// became 1004. Their order only corrects such a match: it never makes growth where the sizes show none.
  bool each_grew_in_place(const Unmatched& changed) {
    if (changed.now.size() < 2 || changed.was.size() != changed.now.size()) return false;
    const auto may_cost_more = [&](Index now) {
      return matches_.of_now[now] && matches_.of_now[now]->kind == Kind::likest;
    };
    const auto is_same_but_larger = [&](Index was, Index now) {
      return likeness(was, now) == same_type + same_wrapper &&
             sizes_.typical_now(now) > sizes_.typical_was(was);
    };
    return std::ranges::any_of(changed.now, may_cost_more) &&
           std::ranges::equal(changed.was, changed.now, is_same_but_larger);
  }

  void match_in_place(const Unmatched& changed, Unmatched& left) {
    for (std::size_t i = 0; i < changed.now.size(); ++i) {
      const bool costs_no_more = sizes_.costs_no_more(changed.was[i], changed.now[i]);
      matches_.of_now[changed.now[i]] = {changed.was[i], costs_no_more ? Kind::no_more : Kind::likest};
    }
    left = {};
  }

  void find_origin(Index now, std::vector<Index>& gone) {
    std::optional<SiteMatch>& match = matches_.of_now[now];
    std::size_t tried = 0;
    for (const Index was : gone) {
      const Kinship kinship = sizes_.kinship(was, now);
      if (kinship == Kinship::none) continue;
      if (++tried > most_tried_origins) break;
      if (sizes_.costs_no_more(was, now)) {
        match = {was, Kind::no_more};
        break;
      }
      if (kinship == Kinship::next_door && !match && was_[was].type == now_[now].type)
        match = {was, Kind::moved};
    }
    if (match) std::erase(gone, match->was);
  }

  const std::vector<SiteTraits>& was_;
  const std::vector<SiteTraits>& now_;
  SiteSizes& sizes_;
  std::map<FunctionKey, Unmatched> by_function_;
  SiteMatches matches_;
};

}  // namespace

SiteMatches match_sites(const std::vector<SiteTraits>& was, const std::vector<SiteTraits>& now,
                        SiteSizes& sizes) {
  return SiteMatcher(was, now, sizes).run();
}

}  // namespace memcontract::diff
