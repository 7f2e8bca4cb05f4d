#include "checker/compare/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "checker/code/encoding.hpp"
#include "checker/code/footprints.hpp"
#include "checker/compare/api_outcomes.hpp"
#include "checker/compare/apis.hpp"
#include "checker/compare/changed_functions.hpp"
#include "checker/compare/evidence.hpp"
#include "checker/compare/heap_moves.hpp"
#include "checker/compare/library_uses.hpp"
#include "checker/compare/other_reader.hpp"
#include "checker/compare/private_alike.hpp"
#include "checker/compare/site_pairs.hpp"
#include "checker/compare/stored_sizes.hpp"
#include "checker/support/error.hpp"
#include "checker/support/sorting.hpp"
#include "contract/platform.hpp"

namespace memcontract::compare {
namespace {

using ApiKind = ApiOutcome::Kind;
using SizeKind = SizeVerdict::Kind;

class Comparison {
 public:
  Comparison(const Builds& builds, Both<std::vector<support::Index>> apis, contract::Scope scope,
             const std::vector<std::string>& heap_symbols)
      : builds_(builds),
        graph_(builds.graph(Side::now)),
        apis_(std::move(apis)),
        scope_(scope),
        heap_symbols_(heap_symbols),
        common_(builds),
        sizes_(common_),
        in_scope_(builds.program(Side::now).symbols.size(), scope == contract::Scope::all) {
    if (scope == contract::Scope::all) return;
    for (const support::Index function : graph_.reach(apis_.now)) in_scope_[function] = true;
  }

  CodeChanges run() {
    if (builds_.matching.has_changes()) compare_functions();
    outcomes_ = compare_apis(builds_, apis_);
    for (ApiOutcome& outcome : outcomes_) {
      if (outcome.entry.is_start_up && scope_ == contract::Scope::apis) outcome = {.entry = outcome.entry};
    }
    find_reach();
    for (const ApiOutcome& outcome : outcomes_) add_suspicion(outcome);
    follow_released_apis();
    add_sites();
    if (builds_.matching.has_changes()) {
      add_unread_functions();
      for (const auto& [call, doubt] : new_library_uses(builds_)) {
        if (in_scope_[call.symbol]) add_unproved(doubt.place, doubt.change, doubt.reason);
      }
    }
    attribute_to_sites(builds_, grown_sites_, outcomes_);
    for (const ApiOutcome& outcome : outcomes_) {
      if (outcome.growth) changes_.apis.push_back(*outcome.growth);
    }
    add_functions();
    drop_doubts_about_errors();
    settle_apis(builds_, outcomes_, changes_);
    set_aside_reader_differences(builds_, changes_);
    return std::move(changes_);
  }

 private:
  void compare_functions() {
    FunctionPairs pairs(builds_, heap_symbols_);
    functions_ = compare_changed_functions(builds_, pairs, apis_.now, [&](support::Index function) {
      return in_scope_[function] && is_known_to_be_edited(builds_, function);
    });
    for (const auto& [function, own] : functions_) {
      const support::Index twin = builds_.matching.counterpart(Side::now, function);
      if (own.weighed.empty() || !is_proved(own.verdict)) continue;
      if (is_proved(pairs.compare({twin, function}, {}, {}, TypeSizes::actual).verdict))
        changes_.cleared.emplace(builds_.symbol(Side::now, function).file,
                                 builds_.symbol(Side::now, function).name);
    }
  }

  /// Marks what an outcome's entry reaches, as far as it is not marked yet.
  void mark(std::vector<const ApiOutcome*>& marks, const ApiOutcome& outcome) const {
    for (std::vector<support::Index> pending = functions_of(builds_, outcome.entry, Side::now);
         !pending.empty();) {
      const support::Index function = pending.back();
      pending.pop_back();
      if (marks[function] != nullptr) continue;
      marks[function] = &outcome;
      for (const code::Call& call : graph_.calls(function)) {
        pending.insert(pending.end(), call.targets.begin(), call.targets.end());
        pending.insert(pending.end(), call.callbacks.begin(), call.callbacks.end());
      }
    }
  }

  void find_reach() {
    const std::size_t count = builds_.program(Side::now).symbols.size();
    for (auto* marks : {&under_grown_, &under_shown_}) marks->resize(count);
    std::set<support::Index> settled;
    for (const ApiOutcome& outcome : outcomes_) {
      if (outcome.kind == ApiKind::grew) mark(under_grown_, outcome);
      // Apps may call what start-up code calls, with other arguments.
      if (outcome.entry.is_start_up) continue;
      if (outcome.kind == ApiKind::shown) mark(under_shown_, outcome);
      if (outcome.kind <= ApiKind::shown) settled.insert(outcome.entry.function.now);
    }
    std::vector<support::Index> other_ways_in;
    const std::set<support::Index> offered(apis_.now.begin(), apis_.now.end());
    for (support::Index function = 0; function < count; ++function) {
      const auto is_guessed = [&](code::CodeRef caller) {
        return graph_.call(caller).resolution == code::Resolution::by_type;
      };
      const std::vector<code::CodeRef>& callers = graph_.callers(function);
      const code::Symbol& symbol = builds_.symbol(Side::now, function);
      // An inline function that nothing calls is in the build only because its header is.
      const bool is_way_in = offered.contains(function) || (callers.empty() && !symbol.is_inline) ||
                             std::ranges::any_of(callers, is_guessed);
      if (is_way_in && !settled.contains(function)) other_ways_in.push_back(function);
    }
    for (const support::Index function : graph_.reach(std::move(other_ways_in)))
      under_shown_[function] = nullptr;
  }

  /// A function that is known to have grown needs no warning that it may have.
  void drop_doubts_about_errors() {
    std::set<std::string> grown;
    for (const ApiGrowth& growth : changes_.apis)
      grown.insert(growth.types.empty() ? growth.responsible.function : "");
    for (const SiteGrowth& growth : changes_.sites) grown.insert(growth.now.front().function);
    for (const More& path : changes_.paths) grown.insert(path.place.function);
    std::erase_if(changes_.new_sites, [&](const model::Allocation& site) {
      return std::ranges::count(changes_.paths, site.function,
                                [](const More& path) { return path.place.function; }) > 0;
    });
    for (const HeapMove& move : changes_.moves) grown.insert(move.place.function);
    std::erase_if(changes_.unproved,
                  [&](const UnprovedChange& change) { return grown.contains(change.place.function); });
  }

  /// One for each function, so that one edit is one warning.
  void add_unproved(const CodePlace& place, std::string change, std::string reason) {
    if (doubted_.emplace(place.file, place.function).second)
      changes_.unproved.push_back({place, std::move(change), std::move(reason)});
  }

  void add_suspicion(const ApiOutcome& outcome) {
    if (outcome.suspicion && !outcome.growth)
      add_unproved(outcome.suspicion->place, outcome.suspicion->change, outcome.suspicion->reason);
  }

  void follow_released_apis() {
    const std::set<support::Index> listed(apis_.now.begin(), apis_.now.end());
    for (const support::Index function : apis_.then) {
      const std::string& name = builds_.symbol(Side::then, function).name;
      const support::Index twin = builds_.matching.counterpart(Side::then, function);
      if (twin == support::no_index || !builds_.symbol(Side::now, twin).is_defined()) {
        changes_.gone_apis.insert(name);
      } else if (!listed.contains(twin)) {
        changes_.unlisted_apis[name] = builds_.symbol(Side::now, twin).name;
      } else if (builds_.symbol(Side::now, twin).name != name) {
        changes_.renamed[name] = builds_.symbol(Side::now, twin).name;
      }
    }
  }

  [[nodiscard]] const code::Site& site(Side side, support::Index index) const {
    return builds_.code[side]->sites.all[index];
  }

  /// The innermost site whose own change accounts for a caller's, which passes what it always did.
  support::Index origin_of(support::Index now, const std::map<support::Index, SitePair>& pairs) {
    const SitePair& pair = pairs.at(now);
    const auto inner = pairs.find(site(Side::now, now).inner);
    if (inner == pairs.end() || inner->second.then == support::no_index ||
        inner->second.verdict.kind == SizeKind::no_more)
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

  void add_growth(support::Index then, support::Index now, const SizeVerdict& verdict) {
    if (const code::CodeRef call = site(Side::now, now).call; !is_known_to_be_edited(builds_, call.symbol)) {
      changes_.set_aside.insert(place_of(builds_, call));
      return settle(now, of_two_readers());
    }
    settle(now, {model::Outcome::grew});
    if (!reported_.insert(site(Side::now, now).call).second) return;
    grown_sites_.push_back({site(Side::then, then).call, site(Side::now, now).call});
    changes_.sites.push_back({.was = forms_of(Side::then, then),
                              .now = forms_of(Side::now, now),
                              .text_was = size_text(Side::then, then),
                              .text_now = size_text(Side::now, now),
                              .witness = verdict.witness,
                              .bytes_was = verdict.bytes.then,
                              .bytes_now = verdict.bytes.now});
  }

  void add_doubted_size(support::Index now, const SitePair& pair, const std::string& reason) {
    const code::CodeRef call = site(Side::now, now).call;
    if (under_grown_[call.symbol] != nullptr || reported_.contains(call)) return;
    constexpr std::size_t longest_readable = 60;
    const Both<std::string> text = {size_text(Side::then, pair.then), size_text(Side::now, now)};
    const bool says_much =
        text.then != text.now && std::max(text.then.size(), text.now.size()) <= longest_readable;
    add_unproved(place_of(builds_, call),
                 says_much ? fmt::format("asks for {} bytes, and asked for {}", text.now, text.then)
                           : "works out the size of a request in another way",
                 reason);
  }

  void add_stored_size(support::Index now, const SitePair& pair, StoredSizes& stored) {
    const StoredSizes::Result result = stored.compare(site(Side::then, pair.then), site(Side::now, now));
    if (result.verdict.kind == SizeKind::no_more) return;
    with_judged_sizes_.insert(site(Side::now, now).call.symbol);
    if (result.verdict.kind == SizeKind::larger) stores_of_grown_sites_.insert(result.changed.symbol);
    if (result.verdict.kind == SizeKind::unknown)
      settle(now, {model::Outcome::unproved, result.verdict.reason});
    if (result.verdict.kind == SizeKind::larger) add_growth(pair.then, now, result.verdict);
    if (result.verdict.kind == SizeKind::unknown && under_grown_[site(Side::now, now).call.symbol] == nullptr)
      add_unproved(place_of(builds_, result.changed), result.change, result.verdict.reason);
  }

  void settle(support::Index now, const model::Judgement& judgement) {
    changes_.settle(place_of(builds_, site(Side::now, now).call), judgement);
  }

  /// A request may be larger, or new, if others of the same function are smaller for it.
  bool is_proved_with_its_function(support::Index now, const std::map<support::Index, SitePair>& pairs) {
    const bool is_new = pairs.at(now).then == support::no_index;
    const code::CodeRef call = site(Side::now, is_new ? now : origin_of(now, pairs)).call;
    const bool is_in_doubt = !is_new && pairs.at(now).verdict.kind == SizeKind::unknown;
    return std::ranges::any_of(functions_, [&](const auto& entry) {
      const auto& [function, own] = entry;
      const bool is_as_before = function == call.symbol && is_in_doubt && !depends_on_other_result(now);
      return is_proved(own.verdict) && (own.weighed.contains(call) || is_as_before);
    });
  }

  /// Whether a callee of a site's function gives another result, with which a request may be larger.
  [[nodiscard]] bool depends_on_other_result(support::Index now) const {
    const code::CodeRef call = site(Side::now, now).call;
    return std::ranges::any_of(functions_, [&](const auto& entry) {
      return entry.second.has_other_result && entry.second.weighed.contains(call);
    });
  }

  void add_changed_site(support::Index now, const std::map<support::Index, SitePair>& pairs) {
    const SitePair& pair = pairs.at(now);
    if (pair.then == support::no_index) {
      // Once a wrapper adds to what it is asked for, its callers are sites that they were not before.
      for (support::Index at = site(Side::now, now).inner; at != support::no_index;
           at = site(Side::now, at).inner) {
        if (reported_.contains(site(Side::now, at).call) &&
            !builds_.matching.is_changed(Side::now, site(Side::now, now).call.symbol))
          return settle(now, {model::Outcome::grew});
      }
      std::ranges::copy(site(Side::now, now).listed, std::back_inserter(changes_.new_sites));
      return settle(now, {model::Outcome::added});
    }
    const support::Index origin = origin_of(now, pairs);
    with_judged_sizes_.insert({site(Side::now, now).call.symbol, site(Side::now, origin).call.symbol});
    if (pair.verdict.kind == SizeKind::unknown) {
      add_doubted_size(origin, pairs.at(origin), pair.verdict.reason);
      return settle(now, {model::Outcome::unproved, pair.verdict.reason});
    }
    const support::Index shown = pairs.at(origin).verdict.kind == SizeKind::larger ? origin : now;
    add_growth(pairs.at(shown).then, shown, pairs.at(shown).verdict);
    const bool is_reported = reported_.contains(site(Side::now, shown).call);
    settle(now, is_reported ? model::Judgement{model::Outcome::grew} : of_two_readers());
  }

  void follow_released_sites(const std::set<support::Index>& gone) {
    const std::vector<code::Site>& sites = builds_.code.then->sites.all;
    for (support::Index index = 0; index < sites.size(); ++index) {
      for (const model::Allocation& form : sites[index].listed)
        (gone.contains(index) ? changes_.gone_sites : changes_.kept_sites)
            .insert({form.function, form.file, form.line});
    }
  }

  void add_moves(SitePairs pairs) {
    std::erase_if(pairs.of_now,
                  [&](const auto& pair) { return !in_scope_[site(Side::now, pair.first).call.symbol]; });
    for (HeapMove& move : find_heap_moves(builds_, pairs, common_)) {
      if (move.is_sure()) {
        for (const CodePlace& own : move.sites)
          changes_.settle(own, {model::Outcome::grew, "it takes other memory"});
        changes_.moves.push_back(std::move(move));
      } else {
        for (const CodePlace& own : move.sites) changes_.settle(own, {model::Outcome::unproved, move.doubt});
        add_unproved(move.place, move.change, move.doubt);
      }
    }
  }

  void add_sites() {
    const SitePairs paired = pair_sites(builds_, apis_, common_, sizes_);
    const auto& [pairs, gone] = paired;
    add_moves(paired);
    follow_released_sites(gone);
    std::set<support::Index> other_results;
    for (const auto& [function, own] : functions_) {
      if (own.has_other_result) other_results.insert(function);
    }
    StoredSizes stored(builds_, common_, sizes_, std::move(other_results));
    for (const auto& [now, pair] : pairs) {
      const code::Site& own = site(Side::now, now);
      if (!in_scope_[own.call.symbol]) continue;
      if (pair.is_passed_on) {
        if (pair.verdict.kind != SizeKind::no_more) with_judged_sizes_.insert(own.call.symbol);
        settle(now, {model::Basis::proved, "each call of its function is judged as a site"});
        continue;
      }
      const bool is_no_larger = pair.then != support::no_index && pair.verdict.kind == SizeKind::no_more;
      if (pair.is_same && builds_.matching.has_changes()) add_stored_size(now, pair, stored);
      if (is_no_larger) {
        settle(now, {pair.is_same ? model::Basis::unchanged : model::Basis::proved});
      } else if (is_proved_with_its_function(now, pairs)) {
        settle(now, {model::Basis::proved, "its function takes no more in all"});
      } else if (under_shown_[own.call.symbol] != nullptr && pair.verdict.kind != SizeKind::larger) {
        settle(now, {model::Basis::proved, "only APIs reach it, and they take no more"});
      } else {
        add_changed_site(now, pairs);
      }
    }
    support::sort_distinct(changes_.new_sites);
    for (const auto& [now, pair] : pairs) {
      const support::Index function = site(Side::now, now).call.symbol;
      const bool may_have_other_callers = builds_.symbol(Side::now, function).offered && apis_.now.empty();
      if (pair.is_passed_on && pair.then != support::no_index && pair.verdict.kind == SizeKind::larger &&
          may_have_other_callers)
        add_doubted_size(now, pair, "no caller in the build asks for more, but an app may call it too");
    }
  }

  /// Whether a function that clang refused names one that can allocate.
  [[nodiscard]] bool may_allocate(support::Index unread) const {
    return std::ranges::any_of(graph_.calls(unread), [&](const code::Call& call) {
      const code::Symbol& callee = builds_.symbol(Side::now, call.targets.front());
      const code::RootAllocator* root = graph_.roots.named(callee.name, std::nullopt);
      return graph_.effects(call.targets.front()).allocates || (root != nullptr && root->allocates());
    });
  }

  /// An unchanged function that clang refused may still get another size from one that it calls.
  void add_unread_caller(support::Index function) {
    if (!may_allocate(function)) return;
    const code::Symbol& symbol = builds_.symbol(Side::now, function);
    const auto returns_number = [](const code::Symbol& callee) {
      return std::ranges::any_of(callee.instructions, [&](const code::Instruction& x) {
        return x.op == code::Op::leave && x.operand_count > 0 &&
               !callee.instructions[callee.operands(x).front()].is_pointer;
      });
    };
    const auto is_changed = [&](support::Index reached) {
      return builds_.symbol(Side::now, reached).is_defined() &&
             builds_.matching.is_changed(Side::now, reached);
    };
    for (const code::Call& call : graph_.calls(function)) {
      const code::Symbol& callee = builds_.symbol(Side::now, call.targets.front());
      if (!returns_number(callee) || std::ranges::none_of(graph_.reach(call.targets), is_changed)) continue;
      add_unproved({symbol.name, symbol.file, static_cast<int>(symbol.refusal_line)},
                   fmt::format("may take a size from {}(), which changed", callee.name),
                   "clang cannot read it: " + symbol.refusal);
    }
  }

  void add_unread(support::Index function) {
    const code::Symbol& symbol = builds_.symbol(Side::now, function);
    const UnprovedChange change{.place = {symbol.name, symbol.file, static_cast<int>(symbol.refusal_line)},
                                .change = "changed",
                                .reason = "clang cannot read it: " + symbol.refusal};

    const support::Index twin = builds_.matching.counterpart(Side::now, function);
    if (may_allocate(function)) {
      changes_.unread.push_back(change);
    } else if (!graph_.calls(function).empty() && twin != support::no_index &&
               builds_.symbol(Side::then, twin).is_defined()) {
      add_unproved(change.place, change.change, change.reason);
    }
  }

  void add_unread_functions() {
    for (support::Index function = 0; function < in_scope_.size(); ++function) {
      const code::Symbol& symbol = builds_.symbol(Side::now, function);
      if (!in_scope_[function] || !symbol.is_function() || !symbol.is_defined() || symbol.is_read()) continue;
      if (builds_.matching.is_changed(Side::now, function)) {
        add_unread(function);
      } else if (!symbol.in_library) {
        add_unread_caller(function);
      }
    }
  }

  /// Whether a finding about a site or an API already says what a function's verdict would.
  [[nodiscard]] bool is_told(support::Index function, const FunctionVerdict& own,
                             const CodePlace& place) const {
    const auto has_judged_size = [&](code::CodeRef take) { return with_judged_sizes_.contains(take.symbol); };
    const bool is_about_sites = own.is_of_sizes && (with_judged_sizes_.contains(function) ||
                                                    std::ranges::any_of(own.weighed, has_judged_size));
    const bool is_more = std::holds_alternative<More>(own.verdict);
    const auto is_here = [&](const std::string& name) {
      return name == place.function || name == builds_.symbol(Side::now, function).name;
    };
    const auto has_grown = [&](code::CodeRef take) { return reported_.contains(take); };
    const bool has_grown_site =
        reported_.lower_bound({function, 0}) != reported_.lower_bound({function + 1, 0}) ||
        std::ranges::any_of(own.weighed, has_grown);
    const bool is_passed_on = std::ranges::none_of(
        changes_.unproved, [&](const UnprovedChange& doubt) { return is_here(doubt.place.function); });
    if (is_about_sites && (!is_more || has_grown_site || is_passed_on)) return true;
    if (!is_more && stores_of_grown_sites_.contains(function)) return true;
    return std::ranges::any_of(changes_.apis, [&](const ApiGrowth& growth) {
      return growth.types.empty() && growth.sites.empty() &&
             (is_here(growth.responsible.function) || is_here(growth.api.function));
    });
  }

  void add_functions() {
    for (const auto& [function, own] : functions_) {
      const code::Symbol& symbol = builds_.symbol(Side::now, function);
      const auto* more = std::get_if<More>(&own.verdict);
      const auto* unknown = std::get_if<Unknown>(&own.verdict);
      if (symbol.in_library || (!own.touches_heap && is_proved(own.verdict))) continue;
      model::Judgement judgement = {model::Basis::proved,
                                    "on every path it takes no more, and releases no less"};
      if (more != nullptr) {
        judgement = {model::Outcome::grew};
        if (!is_told(function, own, more->place) &&
            std::ranges::count(changes_.paths, more->place, &More::place) == 0)
          changes_.paths.push_back(*more);
      } else if (unknown != nullptr && under_shown_[function] != nullptr && !own.is_of_state &&
                 !graph_.effects(function).calls_unknown) {
        judgement = {model::Basis::proved, "only APIs reach it, and they take no more"};
      } else if (unknown != nullptr && unknown->concern == Unknown::Concern::out_of_reach) {
        judgement = {model::Outcome::not_covered, fmt::format("it {}: {}", unknown->change, unknown->reason)};
      } else if (unknown != nullptr) {
        judgement = {model::Outcome::unproved, unknown->reason};
        const bool is_new_site = std::ranges::any_of(changes_.new_sites, [&](const model::Allocation& site) {
          return site.function == unknown->place.function && site.line == unknown->place.line;
        });
        if (!is_told(function, own, unknown->place) && !is_new_site && under_grown_[function] == nullptr)
          add_unproved(unknown->place, unknown->change, unknown->reason);
      }
      changes_.functions.push_back({place_of(builds_, {function, support::no_index}), std::move(judgement)});
    }
  }

  const Builds& builds_;
  const code::CallGraph& graph_;
  Both<std::vector<support::Index>> apis_;
  contract::Scope scope_;
  const std::vector<std::string>& heap_symbols_;
  FunctionVerdicts functions_;
  CommonTerms common_;
  SizeComparison sizes_;
  std::vector<bool> in_scope_;                    ///< by function
  std::vector<Both<code::CodeRef>> grown_sites_;  ///< the calls of CodeChanges::sites
  std::vector<ApiOutcome> outcomes_;
  // By function, an API of each kind that reaches it, or null. One that is under a shown API is under no
  // other way in.
  std::vector<const ApiOutcome*> under_grown_;
  std::vector<const ApiOutcome*> under_shown_;
  std::set<code::CodeRef> reported_;
  std::set<support::Index> stores_of_grown_sites_;  ///< the functions that store their sizes
  std::set<support::Index> with_judged_sizes_;      ///< the functions with a site that grew or is in doubt
  std::set<std::pair<std::string, std::string>> doubted_;
  CodeChanges changes_;
};

std::vector<std::string> heap_symbols(const contract::Target& target) {
  std::vector<std::string> symbols;
  for (const contract::HeapPromise& heap : target.heaps) {
    if (heap.source == contract::HeapSource::symbol && !heap.item.empty()) symbols.push_back(heap.place);
  }
  return symbols;
}

std::vector<support::Index> api_functions(const code::CallGraph& graph, const model::Snapshot& snapshot) {
  std::vector<support::Index> functions;
  for (const auto& [name, definitions] : code::find_apis(graph, snapshot.coverage.apis))
    functions.insert(functions.end(), definitions.begin(), definitions.end());
  return functions;
}

}  // namespace

CodeComparer::CodeComparer(const model::Snapshot& now, const contract::Contract& contract,
                           const contract::Target& target)
    : now_(now), contract_(contract), target_(target) {}

CodeComparer::~CodeComparer() = default;

std::unique_ptr<code::Analysis> CodeComparer::analyse(code::Program program) const {
  return std::make_unique<code::Analysis>(std::move(program), library_, contract::known_allocators(contract_),
                                          contract_.calls, target_.arena_functions());
}

void CodeComparer::read_ahead(const model::Snapshot& then) {
  const support::Digest digest = then.code->digest;
  if (digest == now_.code->digest || compared_.contains(digest) || being_read_.contains(digest)) return;
  if (being_read_.empty() && !analysis_) library_ = code::decode(now_.code->library);
  if (then.code->privacy != now_.code->privacy) return;  // it has to wait for this build's
  being_read_[digest] =
      std::async(std::launch::async, [this, &then] { return analyse(then.code->program()); });
}

std::unique_ptr<code::Analysis> CodeComparer::analyse_release(const model::Code& then,
                                                              std::set<std::string>& exposed_files) {
  if (auto reading = being_read_.extract(then.digest)) return reading.mapped().get();
  code::Program program = code::without_private_data(then.program());
  if (then.privacy == now_.code->privacy) return analyse(std::move(program));
  const bool kept_everything = !then.privacy;
  std::set<std::string> exposed = withhold_alike(program, analysis_->program, kept_everything);
  if (kept_everything) exposed_files = std::move(exposed);
  return analyse(std::move(program));
}

CodeChanges CodeComparer::compare(const model::Snapshot& then, const HistoryOf& history_of) {
  const support::Digest digest = then.code->digest;
  if (digest == now_.code->digest) return {.is_unchanged = true};
  read_ahead(then);
  if (!analysis_) analysis_ = analyse(now_.code->program());
  Compared own{.apis = then.coverage.apis};
  std::ranges::transform(analysis_->program.sizes, std::back_inserter(own.sizes), history_of);
  for (auto [entry, end] = compared_.equal_range(digest); entry != end; ++entry) {
    const auto& [apis, sizes, changes] = entry->second;
    if (apis == own.apis && sizes == own.sizes) return changes;
  }

  std::set<std::string> exposed_files;
  const std::unique_ptr<code::Analysis> released = analyse_release(*then.code, exposed_files);
  const Matching matching(released->program, analysis_->program);
  if (released->program.pointer_bits != analysis_->program.pointer_bits)
    throw InputError(then.code->origin +
                     ": the code is for another ABI than its baseline; restore it from version control");
  const Builds builds{.code = {released.get(), analysis_.get()},
                      .matching = matching,
                      .heap = target_.heap,
                      .sizes = own.sizes,
                      .has_two_readers = then.code->is_of_other_reader,
                      .library = library_,
                      .progress = progress};
  own.changes =
      Comparison(builds, {api_functions(released->graph, then), api_functions(analysis_->graph, now_)},
                 contract_.scope, heap_symbols(target_))
          .run();
  own.changes.exposed_files = std::move(exposed_files);
  return compared_.emplace(digest, std::move(own))->second.changes;
}

}  // namespace memcontract::compare
