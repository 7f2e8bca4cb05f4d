// Gives each site its outcome, and reports one that grew where the change was made.
#include <fmt/core.h>

#include <algorithm>

#include "checker/compare/evidence.hpp"
#include "checker/compare/findings.hpp"
#include "checker/compare/flow_effects.hpp"
#include "checker/compare/heap_moves.hpp"
#include "checker/compare/other_reader.hpp"
#include "checker/compare/site_prices.hpp"
#include "checker/compare/stored_sizes.hpp"
#include "checker/support/sorting.hpp"

namespace memcontract::compare {
namespace {

class SiteJudge {
 public:
  explicit SiteJudge(Findings& found)
      : found_(found), builds_(found.builds), common_(builds_), sizes_(common_) {}

  void run() {
    const SitePairs paired = pair_sites(builds_, found_.apis, common_, sizes_);
    const auto& [pairs, gone] = paired;
    add_moves(paired);
    follow_released_sites(gone);
    std::set<support::Index> other_results;
    for (const auto& [function, own] : found_.functions) {
      if (own.has_other_result) other_results.insert(function);
    }
    StoredSizes stored(builds_, common_, sizes_, std::move(other_results));
    for (const auto& [now, pair] : pairs) {
      const code::Site& own = site(Side::now, now);
      if (!found_.in_scope[own.call.symbol]) continue;
      if (pair.is_passed_on) {
        if (!is_proved(pair.verdict)) found_.with_judged_sizes.try_emplace(own.call.symbol, function_of(now));
        settle(now, {model::Basis::proved, "each call of its function is judged as a site"});
        continue;
      }
      const bool is_same = std::holds_alternative<Same>(pair.verdict);
      if (is_same && builds_.matching.has_changes()) add_stored_size(now, pair, stored);
      if (is_proved(pair.verdict)) {
        settle(now, {is_same ? model::Basis::unchanged : model::Basis::proved});
      } else if (is_proved_with_its_function(now, pairs)) {
        settle(now, {model::Basis::proved, "its function takes no more in all"});
      } else if (found_.under_shown[own.call.symbol] &&
                 (pair.then == support::no_index || !is_more(pair.verdict))) {
        settle(now, {model::Basis::proved, "only APIs reach it, and they take no more"});
      } else {
        add_changed_site(now, pairs);
      }
    }
    support::sort_distinct(found_.changes.new_sites);
    for (const auto& [now, pair] : pairs) {
      const support::Index function = site(Side::now, now).call.symbol;
      const bool may_have_other_callers =
          builds_.symbol(Side::now, function).offered && found_.apis.now.empty();
      if (pair.is_passed_on && pair.then != support::no_index && is_more(pair.verdict) &&
          may_have_other_callers)
        add_doubted_size(now, pair, "no caller in the build asks for more, but an app may call it too");
    }
    found_.changes.prices = price_sites(builds_, paired, common_);
  }

 private:
  [[nodiscard]] const code::Site& site(Side side, support::Index index) const {
    return builds_.code[side]->sites.all[index];
  }

  [[nodiscard]] const std::string& function_of(support::Index now) const {
    return builds_.symbol(Side::now, site(Side::now, now).call.symbol).name;
  }

  /// The innermost site whose own change accounts for a caller's, which passes what it always did.
  support::Index origin_of(support::Index now, const std::map<support::Index, SitePair>& pairs) {
    const SitePair& pair = pairs.at(now);
    const auto inner = pairs.find(site(Side::now, now).inner);
    if (inner == pairs.end() || inner->second.then == support::no_index || is_proved(inner->second.verdict))
      return now;
    const auto arguments = [&](Side side, support::Index index) {
      const code::CodeRef call = site(side, index).call;
      return common_.import(side, call.symbol, builds_.code[side]->evaluator.arguments(call));
    };
    const bool is_unchanged = !builds_.matching.is_changed(Side::now, site(Side::now, now).call.symbol) ||
                              arguments(Side::then, pair.then) == arguments(Side::now, now);
    return is_unchanged ? origin_of(inner->first, pairs) : now;
  }

  std::vector<model::Allocation> forms_of(Side side, support::Index index) const {
    const code::Site& own = site(side, index);
    std::vector<model::Allocation> forms =
        describe_size(builds_.code[side]->evaluator, own.size, own.call.symbol);
    for (model::Allocation& form : forms) place_form(form, builds_.graph(side), own);
    return forms;
  }

  [[nodiscard]] std::string size_text(Side side, support::Index index) const {
    code::Evaluator& evaluator = builds_.code[side]->evaluator;
    return evaluator.text(evaluator.with_sizes(site(side, index).size), site(side, index).call.symbol);
  }

  /// A type's growth is a finding of its own, with a waiver of its own.
  [[nodiscard]] std::string formula_of(support::Index now) const {
    const code::Site& own = site(Side::now, now);
    code::Evaluator& evaluator = builds_.code.now->evaluator;
    code::Rewriter with_released_sizes(evaluator.terms, [&](Term part, code::Rewriter&) -> Term {
      if (!part->is(code::Source::type_size)) return nullptr;
      return evaluator.terms.constant(part->bits,
                                      size_value(builds_, Side::now, part->value, TypeSizes::released));
    });
    return exact_text(evaluator.text(evaluator.with_sizes(with_released_sizes(own.size)), own.call.symbol),
                      builds_.symbol(Side::now, own.call.symbol));
  }

  /// The lengths lie just past the powers of two, where rounding costs most.
  std::vector<std::pair<Bytes, Bytes>> sizes_by_length(support::Index now) {
    const code::Site& own = site(Side::now, now);
    const Term size = common_.import(Side::now, own.call.symbol, own.size, TypeSizes::actual);
    std::vector<std::pair<Bytes, Bytes>> sizes;
    for (const Bytes length : {1, 2, 3, 5, 9, 17, 33, 65, 127}) {
      code::Valuation value_of([&](Term) { return length; });
      sizes.emplace_back(length, code::as_signed(value_of(size), size->bits));
    }
    return sizes;
  }

  void add_growth(support::Index then, support::Index now, const More& verdict) {
    if (const code::CodeRef call = site(Side::now, now).call; !is_known_to_be_edited(builds_, call.symbol)) {
      found_.changes.set_aside.insert(place_of(builds_, call));
      return settle(now, of_two_readers());
    }
    settle(now, {model::Outcome::grew});
    const code::CodeRef call = site(Side::now, now).call;
    if (!grown_.insert(now).second) return;
    if (reported_.try_emplace(call, found_.changes.sites.size()).second) {
      found_.grown_sites.push_back({site(Side::then, then).call, call});
      found_.changes.sites.push_back({.was = forms_of(Side::then, then),
                                      .now = forms_of(Side::now, now),
                                      .text_was = size_text(Side::then, then),
                                      .text_now = size_text(Side::now, now),
                                      .witness = verdict.witness,
                                      .bytes_was = verdict.bytes.then,
                                      .bytes_now = verdict.bytes.now});
    }
    const bool is_stored = size_text(Side::then, then) == size_text(Side::now, now);
    found_.changes.sites[reported_.at(call)].requests.push_back(
        is_stored ? GrownRequest{std::to_string(verdict.bytes.then),
                                 std::to_string(verdict.bytes.now),
                                 {{1, verdict.bytes.now}}}
                  : GrownRequest{without_lines(size_text(Side::then, then)), formula_of(now),
                                 sizes_by_length(now)});
  }

  void add_doubted_size(support::Index now, const SitePair& pair, const std::string& reason) {
    const code::CodeRef call = site(Side::now, now).call;
    if (reported_.contains(call)) return;
    constexpr std::size_t longest_readable = 60;
    const Both<std::string> text = {size_text(Side::then, pair.then), size_text(Side::now, now)};
    const bool says_much =
        text.then != text.now && std::max(text.then.size(), text.now.size()) <= longest_readable;
    Unknown doubt(place_of(builds_, call),
                  says_much ? fmt::format("asks for {} bytes, and asked for {}", text.now, text.then)
                            : "works out the size of a request in another way",
                  reason);
    doubt.effects = {{.label = "may ask", .amount = formula_of(now), .place = doubt.place, .is_sure = false}};
    found_.add_doubt(std::move(doubt));
  }

  void add_stored_size(support::Index now, const SitePair& pair, StoredSizes& stored) {
    const StoredSizes::Result result = stored.compare(site(Side::then, pair.then), site(Side::now, now));
    if (is_proved(result.verdict)) return;
    const support::Index function = site(Side::now, now).call.symbol;
    found_.with_judged_sizes.insert_or_assign(function, function_of(now));
    if (const Unknown* doubt = doubt_in(result.verdict)) {
      settle(now, {model::Outcome::unproved, doubt->reason});
      found_.add_doubt(*doubt);
    } else {
      found_.stores_of_grown_sites.emplace(result.changed, function_of(now));
      add_growth(pair.then, now, std::get<More>(result.verdict));
    }
  }

  void settle(support::Index now, const model::Judgement& judgement) {
    found_.changes.settle(place_of(builds_, site(Side::now, now).call), judgement);
  }

  /// A request may be larger, or new, if others of the same function are smaller for it.
  bool is_proved_with_its_function(support::Index now, const std::map<support::Index, SitePair>& pairs) {
    const bool is_new = pairs.at(now).then == support::no_index;
    const code::CodeRef call = site(Side::now, is_new ? now : origin_of(now, pairs)).call;
    const bool is_in_doubt = !is_new && doubt_in(pairs.at(now).verdict) != nullptr;
    return std::ranges::any_of(found_.functions, [&](const auto& entry) {
      const auto& [function, own] = entry;
      const bool is_as_before = function == call.symbol && is_in_doubt && !depends_on_other_result(now);
      return is_proved(own.verdict) && (own.weighed.contains(call) || is_as_before);
    });
  }

  /// Whether a callee of a site's function gives another result, with which a request may be larger.
  [[nodiscard]] bool depends_on_other_result(support::Index now) const {
    const code::CodeRef call = site(Side::now, now).call;
    return std::ranges::any_of(found_.functions, [&](const auto& entry) {
      return entry.second.has_other_result && entry.second.weighed.contains(call);
    });
  }

  void add_changed_site(support::Index now, const std::map<support::Index, SitePair>& pairs) {
    const SitePair& pair = pairs.at(now);
    if (pair.then == support::no_index) {
      // Once a wrapper adds to what it is asked for, its callers are sites that they were not before.
      for (support::Index at = site(Side::now, now).inner; at != support::no_index;
           at = site(Side::now, at).inner) {
        const code::CodeRef call = site(Side::now, at).call;
        const auto callee = found_.functions.find(call.symbol);
        const bool has_grown =
            reported_.contains(call) || (callee != found_.functions.end() && is_more(callee->second.verdict));
        if (has_grown && !builds_.matching.is_changed(Side::now, site(Side::now, now).call.symbol))
          return settle(now, {model::Outcome::grew});
      }
      std::ranges::copy(site(Side::now, now).listed, std::back_inserter(found_.changes.new_sites));
      return settle(now, {model::Outcome::added});
    }
    const support::Index origin = origin_of(now, pairs);
    const support::Index shown = !is_more(pair.verdict) || (pairs.at(origin).then != support::no_index &&
                                                            is_more(pairs.at(origin).verdict))
                                     ? origin
                                     : now;
    for (const support::Index judged : {now, origin})
      found_.with_judged_sizes.insert_or_assign(site(Side::now, judged).call.symbol, function_of(shown));
    if (const Unknown* doubt = doubt_in(pair.verdict)) {
      add_doubted_size(origin, pairs.at(origin), doubt->reason);
      return settle(now, {model::Outcome::unproved, doubt->reason});
    }
    add_growth(pairs.at(shown).then, shown, std::get<More>(pairs.at(shown).verdict));
    const bool is_reported = reported_.contains(site(Side::now, shown).call);
    settle(now, is_reported ? model::Judgement{model::Outcome::grew} : of_two_readers());
  }

  void follow_released_sites(const std::set<support::Index>& gone) {
    const std::vector<code::Site>& sites = builds_.code.then->sites.all;
    for (support::Index index = 0; index < sites.size(); ++index) {
      for (const model::Allocation& form : sites[index].listed)
        (gone.contains(index) ? found_.changes.gone_sites : found_.changes.kept_sites)
            .insert({form.function, form.file, form.line});
    }
  }

  void add_moves(SitePairs pairs) {
    std::erase_if(pairs.of_now, [&](const auto& pair) {
      return !found_.in_scope[site(Side::now, pair.first).call.symbol];
    });
    for (HeapMove& move : find_heap_moves(builds_, pairs, common_)) {
      if (move.is_sure()) {
        for (const CodePlace& own : move.sites)
          found_.changes.settle(own, {model::Outcome::grew, "it takes other memory"});
        found_.changes.moves.push_back(std::move(move));
      } else {
        for (const CodePlace& own : move.sites)
          found_.changes.settle(own, {model::Outcome::unproved, move.doubt});
        found_.add_doubt({move.place, move.change, move.doubt});
      }
    }
  }

  Findings& found_;
  const Builds& builds_;
  CommonTerms common_;
  SizeComparison sizes_;
  std::map<code::CodeRef, std::size_t> reported_;  ///< indices into CodeChanges::sites
  std::set<support::Index> grown_;
};

}  // namespace

void add_site_findings(Findings& found) {
  SiteJudge(found).run();
}

}  // namespace memcontract::compare
