#include "checker/prove/site_pairs.hpp"

#include <algorithm>
#include <set>

namespace memcontract::prove {
namespace {

using code::Site;
using SiteList = std::vector<support::Index>;

/// Past this many unmatched sites, only those of one type are tried against each other.
constexpr std::size_t most_tried_origins = 16;

class SitePairer {
 public:
  SitePairer(const Builds& builds, const Both<std::vector<support::Index>>& apis, CommonTerms& common,
             SizeComparison& sizes)
      : builds_(builds), common_(common), sizes_(sizes) {
    for (const Side side : both_sides) {
      for (const support::Index function : apis[side])
        judged_functions_.insert(builds.matching.identity(side, function));
      for (const Site& site : builds.code[side]->sites.all) {
        if (!site.is_passed_on && is_callable_from_outside(side, site) &&
            site.size->has(code::Source::parameter))
          judged_functions_.insert(builds.matching.identity(side, site.call.symbol));
      }
    }
  }

  std::map<support::Index, SitePair> run() {
    for (const Side side : both_sides) {
      for (support::Index index = 0; index < builds_.code[side]->sites.all.size(); ++index) {
        const Site& own = site(side, index);
        if (own.root->internal || builds_.symbol(side, own.call.symbol).in_library) continue;
        const std::uint64_t function = builds_.matching.identity(side, own.call.symbol);
        const bool is_passed_on = own.is_passed_on && !judged_functions_.contains(function);
        groups_[{is_passed_on, function}][side].push_back(index);
        if (side == Side::now) pairs_[index].is_passed_on = is_passed_on;
      }
    }
    for (auto& [key, group] : groups_) pair_equal(group);
    pair_moved();
    Both<SiteList> rest;
    for (auto& [key, group] : groups_) {
      pair_within_function(group);
      for (const Side side : key.first ? std::span<const Side>() : both_sides)
        rest[side].insert(rest[side].end(), group[side].begin(), group[side].end());
    }
    for (const support::Index now : rest.now) find_origin(now, rest.then);
    return std::move(pairs_);
  }

 private:
  [[nodiscard]] const Site& site(Side side, support::Index index) const {
    return builds_.code[side]->sites.all[index];
  }

  /// Whether both builds let other programs call the site's function in the same way.
  [[nodiscard]] bool is_callable_from_outside(Side side, const Site& own) const {
    const code::Symbol& function = builds_.symbol(side, own.call.symbol);
    const support::Index twin = builds_.matching.counterpart(side, own.call.symbol);
    return function.linkage != code::Linkage::local && twin != support::no_index &&
           builds_.graph(side).callers(own.call.symbol).empty() &&
           builds_.symbol(other(side), twin).parameters.size() == function.parameters.size();
  }

  Term released_size(Side side, support::Index index) {
    return common_.import(side, site(side, index).call.symbol, site(side, index).size);
  }

  Sized sized(Side side, support::Index index) {
    const Site& own = site(side, index);
    return {common_.import(side, own.call.symbol, own.size, TypeSizes::without_growth),
            common_.import(side, own.call.symbol, own.guards, TypeSizes::without_growth), own.call.symbol};
  }

  /// The wrapper that a site goes through; the same for all direct calls of root allocators.
  [[nodiscard]] std::uint64_t wrapper_of(Side side, support::Index index) const {
    const support::Index inner = site(side, index).inner;
    if (inner == support::no_index) return support::no_index;
    const support::Index wrapper = site(side, inner).call.symbol;
    // A template's instances have different names for different types.
    const code::Symbol& function = builds_.symbol(side, wrapper);
    if (function.in_library) return support::digest_of(function.name.substr(function.name.rfind(':') + 1));
    return builds_.matching.identity(side, wrapper);
  }

  [[nodiscard]] std::string type_of(Side side, support::Index index) const {
    return site(side, index).listed.empty() ? "" : site(side, index).listed.front().type;
  }

  /// How much two sites look like the same one, apart from their sizes.
  [[nodiscard]] int likeness(support::Index then, support::Index now) const {
    return (type_of(Side::then, then) == type_of(Side::now, now) ? 2 : 0) +
           (wrapper_of(Side::then, then) == wrapper_of(Side::now, now) ? 1 : 0);
  }

  void pair_equal(Both<SiteList>& group,
                  const std::function<bool(support::Index, support::Index)>& may_pair = {}) {
    std::multimap<support::Index, support::Index> by_size;
    for (const support::Index then : group.then) by_size.emplace(released_size(Side::then, then)->id, then);
    std::set<support::Index> taken;
    // Sites of one type go first, so that two types of one size are not mixed up.
    for (const int least_likeness : {3, 2, 0}) {
      std::erase_if(group.now, [&](support::Index now) {
        for (auto [entry, end] = by_size.equal_range(released_size(Side::now, now)->id); entry != end;
             ++entry) {
          if (likeness(entry->second, now) < least_likeness || (may_pair && !may_pair(entry->second, now)))
            continue;
          record(now, entry->second, {.kind = SizeVerdict::Kind::no_more}).is_same = true;
          taken.insert(entry->second);
          by_size.erase(entry);
          return true;
        }
        return false;
      });
    }
    std::erase_if(group.then, [&](support::Index then) { return taken.contains(then); });
  }

  /// A site that left a function with fewer sites, for one with more.
  void pair_moved() {
    Both<SiteList> spare;
    Both<std::map<support::Index, std::ptrdiff_t*>> surplus_of;
    std::deque<std::ptrdiff_t> surpluses;
    for (auto& [key, group] : groups_) {
      const std::ptrdiff_t surplus = std::ssize(group.now) - std::ssize(group.then);
      if (key.first || surplus == 0) continue;
      const Side side = surplus > 0 ? Side::now : Side::then;
      surpluses.push_back(std::abs(surplus));
      for (const support::Index index : group[side]) surplus_of[side][index] = &surpluses.back();
      spare[side].insert(spare[side].end(), group[side].begin(), group[side].end());
    }
    std::set<support::Index> taken;
    pair_equal(spare, [&](support::Index then, support::Index now) {
      if (*surplus_of.then[then] == 0 || *surplus_of.now[now] == 0) return false;
      --*surplus_of.then[then];
      --*surplus_of.now[now];
      taken.insert(then);
      return true;
    });
    for (auto& [key, group] : groups_) {
      std::erase_if(group.then, [&](support::Index then) { return taken.contains(then); });
      std::erase_if(group.now, [&](support::Index now) { return pairs_[now].is_same; });
    }
  }

  SitePair& record(support::Index now, support::Index then, SizeVerdict verdict) {
    SitePair& pair = pairs_[now];
    pair.then = then;
    pair.verdict = std::move(verdict);
    return pair;
  }

  bool chooses_among_same_sizes(const Both<Sized>& both) {
    const TermList released = code::alternatives(common_.terms, both.then.size);
    return std::ranges::all_of(code::alternatives(common_.terms, both.now.size),
                               [&](Term size) { return std::ranges::count(released, size) > 0; });
  }

  SizeVerdict compare(support::Index then, support::Index now) {
    const Both<Sized> both = {sized(Side::then, then), sized(Side::now, now)};
    // As with its calls, an interpreter's conditions are left aside.
    if (builds_.graph(Side::now).serves_interpreter(both.now.function) && chooses_among_same_sizes(both))
      return {.kind = SizeVerdict::Kind::no_more};
    SizeVerdict verdict = sizes_.compare(both.then, both.now, builds_.heap_of(*site(Side::now, now).root));
    const bool is_surely_same_site = wrapper_of(Side::then, then) == wrapper_of(Side::now, now) ||
                                     std::ranges::is_permutation(code::variables_in({both.then.size}),
                                                                 code::variables_in({both.now.size}));
    if (verdict.kind == SizeVerdict::Kind::larger && !is_surely_same_site)
      return {.reason = "it is asked for in another way than in the release"};
    return verdict;
  }

  void sort_by_size(Side side, SiteList& list) {
    std::ranges::stable_sort(list, std::greater{}, [&](support::Index index) {
      return sizes_.typical_size(sized(side, index).size);
    });
  }

  /// The largest first, each with the smallest that will do; then what is left with what is most alike.
  void pair_within_function(Both<SiteList>& group) {
    if (group.then.empty() || group.now.empty()) return;
    for (const Side side : both_sides) sort_by_size(side, group[side]);
    const SiteList all_then = group.then;
    const bool is_crowded = group.then.size() > most_tried_origins;
    std::erase_if(group.now, [&](support::Index now) {
      const auto will_do = [&](support::Index then) {
        return (!is_crowded || likeness(then, now) == 3) &&
               compare(then, now).kind == SizeVerdict::Kind::no_more;
      };
      const auto found = std::find_if(group.then.rbegin(), group.then.rend(), will_do);
      if (found == group.then.rend()) return false;
      record(now, *found, {.kind = SizeVerdict::Kind::no_more});
      group.then.erase(std::next(found).base());
      return true;
    });
    // One request that chose between sizes may have become several, or the other way round.
    std::vector<Sized> released;
    for (const support::Index then : all_then) released.push_back(sized(Side::then, then));
    std::erase_if(group.now, [&](support::Index now) {
      const bool is_split_or_joined = group.then.size() != 1 && !is_crowded;
      if (is_split_or_joined &&
          sizes_.is_covered(released, sized(Side::now, now), builds_.heap_of(*site(Side::now, now).root))) {
        record(now, all_then.front(), {.kind = SizeVerdict::Kind::no_more});
        return true;
      }
      if (group.then.empty()) return false;
      const auto likest =
          std::ranges::max_element(group.then, {}, [&](support::Index then) { return likeness(then, now); });
      record(now, *likest, compare(*likest, now));
      group.then.erase(likest);
      return true;
    });
  }

  /// Whether one site's function calls the other's, so that the site may have been moved into or out of a
  /// helper.
  [[nodiscard]] bool is_next_door(support::Index then, support::Index now) const {
    const Both<support::Index> function = {site(Side::then, then).call.symbol,
                                           site(Side::now, now).call.symbol};
    return std::ranges::any_of(both_sides, [&](Side side) {
      const support::Index caller = builds_.matching.counterpart(other(side), function[other(side)]);
      const bool is_only_here = builds_.matching.counterpart(side, function[side]) == support::no_index;
      return is_only_here && std::ranges::count(builds_.graph(side).callers(function[side]), caller,
                                                &code::CodeRef::symbol) > 0;
    });
  }

  void find_origin(support::Index now, SiteList& gone) {
    const std::string type = type_of(Side::now, now);
    std::optional<std::pair<support::Index, SizeVerdict>> grown;
    std::size_t tried = 0;
    for (const support::Index then : gone) {
      const bool is_near = is_next_door(then, now);
      if ((!is_near && (type.empty() || type != type_of(Side::then, then))) || ++tried > most_tried_origins)
        continue;
      SizeVerdict verdict = compare(then, now);
      if (verdict.kind == SizeVerdict::Kind::no_more) {
        grown = {then, verdict};
        break;
      }
      // Parameters of different functions are not the same inputs.
      const bool has_parameters = site(Side::now, now).size->has(code::Source::parameter) ||
                                  site(Side::then, then).size->has(code::Source::parameter);
      if (has_parameters) verdict = {.reason = "it moved to another function as well"};
      if (is_near && !grown && type == type_of(Side::then, then)) grown = {then, verdict};
    }
    if (!grown) return;
    record(now, grown->first, grown->second);
    std::erase(gone, grown->first);
  }

  const Builds& builds_;
  CommonTerms& common_;
  SizeComparison& sizes_;
  /// By identity, the wrappers whose callers are not all in the build.
  std::set<std::uint64_t> judged_functions_;
  /// By whether they are passed on, and by their function's identity: the sites that have no pair yet.
  std::map<std::pair<bool, std::uint64_t>, Both<SiteList>> groups_;
  std::map<support::Index, SitePair> pairs_;
};

}  // namespace

std::map<support::Index, SitePair> pair_sites(const Builds& builds,
                                              const Both<std::vector<support::Index>>& apis,
                                              CommonTerms& common, SizeComparison& sizes) {
  return SitePairer(builds, apis, common, sizes).run();
}

}  // namespace memcontract::prove
