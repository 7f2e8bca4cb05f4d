#include "checker/compare/site_pairs.hpp"

#include <algorithm>
#include <set>

#include "checker/compare/evidence.hpp"
#include "checker/diff/site_matcher.hpp"

namespace memcontract::compare {
namespace {

using code::Site;
using support::Index;
using support::no_index;

/// Gives the matcher the sites of two programs, and compares their sizes as terms. The matcher knows a site
/// by its position in `judged_`.
class SizesAsTerms final : public diff::SiteSizes {
 public:
  SizesAsTerms(const Builds& builds, const Both<std::vector<Index>>& apis, CommonTerms& common,
               SizeComparison& sizes)
      : builds_(builds), common_(common), sizes_(sizes) {
    const std::set<std::uint64_t> with_outside_callers = functions_with_outside_callers(apis);
    for (const Side side : both_sides) {
      for (Index index = 0; index < builds.code[side]->sites.all.size(); ++index) {
        const Site& own = builds.code[side]->sites.all[index];
        if (own.root->internal || own.is_arena || builds.symbol(side, own.call.symbol).in_library) continue;
        const std::uint64_t function = builds.matching.identity(side, own.call.symbol);
        judged_[side].push_back(index);
        traits_[side].push_back(
            {.function = function,
             .size = common.import(side, own.call.symbol, own.size)->id,
             .wrapper = wrapper_of(side, own),
             .type = own.listed.empty() ? "" : own.listed.front().type,
             .is_passed_on = own.is_passed_on && !with_outside_callers.contains(function)});
      }
    }
  }

  SitePairs pair_all() {
    const diff::SiteMatches matches = diff::match_sites(traits_.then, traits_.now, *this);
    SitePairs pairs;
    for (Index now = 0; now < judged_.now.size(); ++now) {
      SitePair& pair = pairs.of_now[judged_.now[now]];
      pair.is_passed_on = traits_.now[now].is_passed_on;
      if (const std::optional<diff::SiteMatch>& match = matches.of_now[now]) {
        pair.then = judged_.then[match->was];
        pair.verdict = verdict_on(*match, now);
      }
    }
    for (const Index gone : matches.gone) pairs.gone.insert(judged_.then[gone]);
    return pairs;
  }

  Bytes typical_was(Index was) override { return sizes_.typical_size(sized(Side::then, was).size); }
  Bytes typical_now(Index now) override { return sizes_.typical_size(sized(Side::now, now).size); }

  bool costs_no_more(Index was, Index now) override { return is_proved(compare(was, now)); }

  bool is_covered(std::span<const Index> was, Index now) override {
    std::vector<Sized> released;
    released.reserve(was.size());
    for (const Index each : was) released.push_back(sized(Side::then, each));
    return sizes_.is_covered(released, sized(Side::now, now), builds_.heap_of(*site(Side::now, now).root));
  }

  diff::Kinship kinship(Index was, Index now) override {
    if (is_next_door(was, now)) return diff::Kinship::next_door;
    const std::string& type = traits_.now[now].type;
    return !type.empty() && type == traits_.then[was].type ? diff::Kinship::same_kind : diff::Kinship::none;
  }

 private:
  [[nodiscard]] const Site& site(Side side, Index position) const {
    return builds_.code[side]->sites.all[judged_[side][position]];
  }

  /// By identity, the wrappers whose callers are not all in the build.
  [[nodiscard]] std::set<std::uint64_t> functions_with_outside_callers(
      const Both<std::vector<Index>>& apis) const {
    std::set<std::uint64_t> functions;
    for (const Side side : both_sides) {
      for (const Index function : apis[side]) functions.insert(builds_.matching.identity(side, function));
      for (const Site& own : builds_.code[side]->sites.all) {
        if (!own.is_passed_on && is_callable_from_outside(side, own) &&
            own.size->has(code::Source::parameter))
          functions.insert(builds_.matching.identity(side, own.call.symbol));
      }
    }
    return functions;
  }

  /// Whether both builds let other programs call the site's function in the same way.
  [[nodiscard]] bool is_callable_from_outside(Side side, const Site& own) const {
    const code::Symbol& function = builds_.symbol(side, own.call.symbol);
    const Index twin = builds_.matching.counterpart(side, own.call.symbol);
    return function.linkage != code::Linkage::local && twin != no_index &&
           builds_.graph(side).callers(own.call.symbol).empty() &&
           builds_.symbol(other(side), twin).parameters.size() == function.parameters.size();
  }

  Sized sized(Side side, Index position) {
    const Site& own = site(side, position);
    return {common_.import(side, own.call.symbol, own.size, TypeSizes::without_growth),
            common_.import(side, own.call.symbol, own.guards, TypeSizes::without_growth), own.call.symbol,
            side == Side::now ? place_of(builds_, own.call) : CodePlace()};
  }

  /// The wrapper that a site goes through; the same for all direct calls of root allocators.
  [[nodiscard]] std::uint64_t wrapper_of(Side side, const Site& own) const {
    if (own.inner == no_index) return no_index;
    const Index wrapper = builds_.code[side]->sites.all[own.inner].call.symbol;
    // A template's instances have different names for different types.
    const code::Symbol& function = builds_.symbol(side, wrapper);
    if (function.in_library) return support::digest_of(function.name.substr(function.name.rfind(':') + 1));
    return builds_.matching.identity(side, wrapper);
  }

  bool chooses_among_same_sizes(const Both<Sized>& both) {
    const TermList released = code::alternatives(common_.terms, both.then.size);
    return std::ranges::all_of(code::alternatives(common_.terms, both.now.size),
                               [&](Term size) { return std::ranges::count(released, size) > 0; });
  }

  [[nodiscard]] Unknown unknown(Index now, std::string reason) const {
    return {place_of(builds_, site(Side::now, now).call), "works out the size of a request in another way",
            std::move(reason)};
  }

  Verdict work_out(Index was, Index now) {
    const Both<Sized> both = {sized(Side::then, was), sized(Side::now, now)};
    // An interpreter's conditions are left to the comparison of its functions, and to scripts.
    if (builds_.graph(Side::now).serves_interpreter(both.now.function) && chooses_among_same_sizes(both))
      return NoMore("it chooses among the release's sizes");
    Verdict verdict = sizes_.compare(both.then, both.now, builds_.heap_of(*site(Side::now, now).root));
    const bool is_surely_same_site = traits_.then[was].wrapper == traits_.now[now].wrapper ||
                                     std::ranges::is_permutation(code::variables_in({both.then.size}),
                                                                 code::variables_in({both.now.size}));
    if (is_more(verdict) && !is_surely_same_site)
      return unknown(now, "it is asked for in another way than in the release");
    return verdict;
  }

  const Verdict& compare(Index was, Index now) {
    const auto known = verdicts_.find({was, now});
    return known != verdicts_.end()
               ? known->second
               : verdicts_.emplace(std::pair(was, now), work_out(was, now)).first->second;
  }

  Verdict verdict_on(const diff::SiteMatch& match, Index now) {
    using Kind = diff::SiteMatch::Kind;
    if (match.kind == Kind::same_size) return Same();
    if (match.kind == Kind::no_more) return NoMore("no input makes the request cost more");
    // Parameters of different functions are not the same inputs.
    const bool has_parameters = site(Side::now, now).size->has(code::Source::parameter) ||
                                site(Side::then, match.was).size->has(code::Source::parameter);
    if (match.kind == Kind::moved && has_parameters)
      return unknown(now, "it moved to another function as well");
    return compare(match.was, now);
  }

  /// Whether one site's function calls the other's, so that the site may have been moved into or out of a
  /// helper.
  [[nodiscard]] bool is_next_door(Index was, Index now) const {
    const Both<Index> function = {site(Side::then, was).call.symbol, site(Side::now, now).call.symbol};
    return std::ranges::any_of(both_sides, [&](Side side) {
      const Index caller = builds_.matching.counterpart(other(side), function[other(side)]);
      const bool is_only_here = builds_.matching.counterpart(side, function[side]) == no_index;
      return is_only_here && std::ranges::count(builds_.graph(side).callers(function[side]), caller,
                                                &code::CodeRef::symbol) > 0;
    });
  }

  const Builds& builds_;
  CommonTerms& common_;
  SizeComparison& sizes_;
  Both<std::vector<Index>> judged_;  ///< the sites that apps pay for, outside libraries
  Both<std::vector<diff::SiteTraits>> traits_;
  std::map<std::pair<Index, Index>, Verdict> verdicts_;
};

}  // namespace

SitePairs pair_sites(const Builds& builds, const Both<std::vector<Index>>& apis, CommonTerms& common,
                     SizeComparison& sizes) {
  return SizesAsTerms(builds, apis, common, sizes).pair_all();
}

}  // namespace memcontract::compare
