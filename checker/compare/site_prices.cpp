#include "checker/compare/site_prices.hpp"

#include <algorithm>
#include <set>

#include "checker/compare/evidence.hpp"
#include "checker/compare/other_reader.hpp"

namespace memcontract::compare {
namespace {

/// Those that the site lists, and those that only choose its size, as in `n < sizeof(T) ? 64 : 16`.
std::set<model::TypeRef> types_behind(const Builds& builds, const code::Site& site) {
  std::set<model::TypeRef> types;
  for (const model::Allocation& form : site.listed) {
    for (const model::TypeUse& use : form.uses) types.insert(use.type);
  }
  code::walk({site.size}, [&](Term part) {
    if (part->is(code::Source::type_size)) types.insert(builds.program(Side::now).sizes[part->value].type);
    return part->kind != code::Node::Kind::variable;
  });
  return types;
}

class SitePricer {
 public:
  SitePricer(const Builds& builds, CommonTerms& common)
      : builds_(builds), evaluator_(builds.code.now->evaluator), common_(common), sizes_(common) {
    for (std::size_t entry = 0; entry < builds.sizes.size(); ++entry) {
      const code::TypeSize& size = evaluator_.program.sizes[entry];
      if (builds.sizes[entry].released != builds.sizes[entry].charged)
        resized_.emplace(size.type, size.member, size.sized_by == code::SizedBy::exact);
    }
  }

  SitePrice price(const code::Site& site, const SitePair& pair) {
    const Both<contract::HeapModel>& heap = builds_.heaps.at(site.root->name);
    if (reads_resized_type(site))
      return {Unknown(place_of(builds_, site.call), "", "it is stored on its way there"), heap};
    const Sized released = sized(site, TypeSizes::released);
    const Sized now = sized(site, TypeSizes::actual);
    bool is_ambiguous = false;
    code::walk({site.size}, [&](Term part) {
      is_ambiguous =
          is_ambiguous || (part->is(code::Source::type_size) && builds_.sizes[part->value].had_several);
      return true;
    });
    if (pair.then == support::no_index || is_ambiguous || !is_known_to_be_edited(builds_, site.call.symbol))
      return price(released, now, heap);

    const code::Site& partner = builds_.code.then->sites.all[pair.then];
    const Sized was = {
        .size = common_.import(Side::then, partner.call.symbol, partner.size, TypeSizes::actual),
        .function = partner.call.symbol};
    const auto own_heap = builds_.heaps.find(partner.root->name);
    const Both<contract::HeapModel> heaps = {
        own_heap != builds_.heaps.end() ? own_heap->second.then : heap.then, heap.now};
    // Sites that are in doubt, or that only several together cover, cannot be set side by side.
    const bool is_comparable =
        is_more(pair.verdict) ||
        (std::holds_alternative<NoMore>(pair.verdict) &&
         is_proved(sizes_.compare(was, sized(site, TypeSizes::without_growth), heap.now)));
    return price(is_comparable ? was : released, now, heaps);
  }

 private:
  SitePrice price(const Sized& was, const Sized& now, const Both<contract::HeapModel>& heap) {
    const Verdict verdict = sizes_.compare(was, now, heap);
    if (const auto* more = std::get_if<More>(&verdict)) return {verdict, heap, more->bytes};
    const auto typical = [&](const Sized& own) { return std::max<Bytes>(sizes_.typical_size(own.size), 0); };
    return {verdict, heap, {typical(was), typical(now)}};
  }

  /// As in `p->bytes = sizeof(T)` and then `malloc(p->bytes)`, where the term shows nothing of T.
  bool reads_resized_type(const code::Site& site) {
    const auto is_resized = [&](const model::TypeUse& use) {
      return !use.promised && resized_.contains({use.type, use.member, use.exact});
    };
    return !resized_.empty() && std::ranges::any_of(code::variables_in({site.size}), [&](Term input) {
      return input->is(code::Source::load) &&
             std::ranges::any_of(describe_size(evaluator_, input, site.call.symbol).front().uses, is_resized);
    });
  }

  /// `items[i].length` is one input whatever the size of an item. A test of a size is left out, since it may
  /// let other inputs through than it did.
  Sized sized(const code::Site& site, TypeSizes sizes) {
    code::Rewriter with_sizes(evaluator_.terms, [&](Term part, code::Rewriter&) -> Term {
      if (part->is(code::Source::load)) return part;
      if (!part->is(code::Source::type_size)) return nullptr;
      return evaluator_.terms.constant(part->bits, size_value(builds_, Side::now, part->value, sizes));
    });
    TermList guards = site.guards;
    std::erase_if(guards, [](Term guard) { return guard->has(code::Source::type_size); });
    return {common_.import(Side::now, site.call.symbol, with_sizes(site.size)),
            common_.import(Side::now, site.call.symbol, guards), site.call.symbol,
            place_of(builds_, site.call)};
  }

  const Builds& builds_;
  code::Evaluator& evaluator_;
  CommonTerms& common_;
  SizeComparison sizes_;
  std::set<std::tuple<model::TypeRef, std::string, bool>> resized_;  ///< as in TypeUse: type, member, exact
};

}  // namespace

SitePrices price_sites(const Builds& builds, const SitePairs& pairs, CommonTerms& common) {
  SitePricer pricer(builds, common);
  SitePrices prices;
  for (support::Index index = 0; index < builds.code.now->sites.all.size(); ++index) {
    const code::Site& site = builds.code.now->sites.all[index];
    if (site.listed.empty() || site.root->internal || site.is_arena ||
        !builds.heaps.contains(site.root->name))
      continue;
    const std::set<model::TypeRef> types = types_behind(builds, site);
    if (types.empty()) continue;
    const auto pair = pairs.of_now.find(index);
    const SitePrice price = pricer.price(site, pair != pairs.of_now.end() ? pair->second : SitePair());
    for (const model::TypeRef& type : types)
      prices.emplace(std::pair(place_of(builds, site.call), type), price);
  }
  return prices;
}

}  // namespace memcontract::compare
