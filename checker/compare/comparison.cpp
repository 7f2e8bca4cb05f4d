#include "checker/compare/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "checker/code/encoding.hpp"
#include "checker/code/footprints.hpp"
#include "checker/compare/api_outcomes.hpp"
#include "checker/compare/apis.hpp"
#include "checker/compare/evidence.hpp"
#include "checker/compare/far_callers.hpp"
#include "checker/compare/heap_calls.hpp"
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
  Comparison(const Builds& builds, Both<std::vector<support::Index>> apis, contract::Scope scope)
      : builds_(builds),
        graph_(builds.graph(Side::now)),
        apis_(std::move(apis)),
        scope_(scope),
        common_(builds),
        sizes_(common_),
        in_scope_(builds.program(Side::now).symbols.size(), scope == contract::Scope::all) {
    if (scope == contract::Scope::all) return;
    for (const support::Index function : graph_.reach(apis_.now)) in_scope_[function] = true;
  }

  CodeChanges run() {
    outcomes_ = compare_apis(builds_, apis_);
    for (ApiOutcome& outcome : outcomes_) {
      if (outcome.entry.is_start_up && scope_ == contract::Scope::apis) outcome = {.entry = outcome.entry};
    }
    find_reach();
    for (const ApiOutcome& outcome : outcomes_) add_suspicion(outcome);
    follow_released_apis();
    add_sites();
    if (builds_.matching.has_changes()) {
      add_far_calls();
      add_calls();
      for (const auto& [call, doubt] : new_library_uses(builds_)) {
        if (in_scope_[call.symbol]) add_unproved(doubt.place, doubt.change, doubt.reason);
      }
    }
    attribute_to_sites(builds_, grown_sites_, outcomes_);
    for (const ApiOutcome& outcome : outcomes_) {
      if (outcome.growth) changes_.apis.push_back(*outcome.growth);
    }
    drop_doubts_about_errors();
    settle_apis(builds_, outcomes_, changes_);
    set_aside_reader_differences(builds_, changes_);
    return std::move(changes_);
  }

 private:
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
    for (auto* marks : {&under_any_, &under_open_, &under_grown_, &under_shown_}) marks->resize(count);
    std::set<support::Index> settled;
    for (const ApiOutcome& outcome : outcomes_) {
      mark(under_any_, outcome);
      if (outcome.kind == ApiKind::open) mark(under_open_, outcome);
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
    for (support::Index function = 0; function < count; ++function) {
      const code::Symbol& symbol = builds_.symbol(Side::now, function);
      if (under_shown_[function] != nullptr) changes_.cleared.emplace(symbol.file, symbol.name);
    }
  }

  /// A function that is known to have grown needs no warning that it may have.
  void drop_doubts_about_errors() {
    std::set<std::string> grown;
    for (const ApiGrowth& growth : changes_.apis)
      grown.insert(growth.types.empty() ? growth.responsible.function : "");
    for (const SiteGrowth& growth : changes_.sites) grown.insert(growth.now.front().function);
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
    if (result.verdict.kind == SizeKind::unknown)
      settle(now, {model::Outcome::unproved, result.verdict.reason});
    if (result.verdict.kind == SizeKind::larger) add_growth(pair.then, now, result.verdict);
    if (result.verdict.kind == SizeKind::unknown && under_grown_[site(Side::now, now).call.symbol] == nullptr)
      add_unproved(place_of(builds_, result.changed), result.change, result.verdict.reason);
  }

  void settle(support::Index now, const model::Judgement& judgement) {
    changes_.settle(place_of(builds_, site(Side::now, now).call), judgement);
  }

  void add_changed_site(support::Index now, const std::map<support::Index, SitePair>& pairs) {
    const SitePair& pair = pairs.at(now);
    if (pair.then == support::no_index) {
      std::ranges::copy(site(Side::now, now).listed, std::back_inserter(changes_.new_sites));
      return settle(now, {model::Outcome::added});
    }
    const support::Index origin = origin_of(now, pairs);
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
    StoredSizes stored(builds_, common_, sizes_);
    for (const auto& [now, pair] : pairs) {
      const code::Site& own = site(Side::now, now);
      if (!in_scope_[own.call.symbol]) continue;
      if (pair.is_passed_on) {
        settle(now, {model::Basis::proved, "each call of its function is judged as a site"});
        continue;
      }
      const bool is_no_larger = pair.then != support::no_index && pair.verdict.kind == SizeKind::no_more;
      if (is_no_larger && own.inner == support::no_index) held_requests_.insert(own.call);
      if (pair.is_same && builds_.matching.has_changes()) add_stored_size(now, pair, stored);
      if (is_no_larger) {
        settle(now, {pair.is_same ? model::Basis::unchanged : model::Basis::proved});
      } else if (under_shown_[own.call.symbol] != nullptr) {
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

  void add_far_calls() {
    for (const code::CodeRef call : changed_far_calls(builds_, common_)) {
      const bool is_judged_by_apis =
          under_shown_[call.symbol] != nullptr || under_grown_[call.symbol] != nullptr;
      if (is_judged_by_apis || !in_scope_[call.symbol] || reported_.contains(call)) continue;
      add_unproved(
          place_of(builds_, call), fmt::format("passes another size to {}()", graph_.callee_name(call)),
          "it reaches an allocator through a library's container, or more wrappers than are followed");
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

    if (may_allocate(function)) {
      changes_.unread.push_back(change);
    } else if (!graph_.calls(function).empty()) {
      add_unproved(change.place, change.change, change.reason);
    }
  }

  void add_calls() {
    HeapCalls calls(builds_, common_, sizes_, held_requests_);
    for (support::Index function = 0; function < under_any_.size(); ++function) {
      const code::Symbol& symbol = builds_.symbol(Side::now, function);
      if (!in_scope_[function]) continue;
      const bool is_changed = builds_.matching.is_changed(Side::now, function);
      if (!is_changed && !symbol.refusal.empty() && !symbol.in_library) add_unread_caller(function);
      if (!is_changed || !symbol.is_function() || !symbol.is_defined()) continue;
      if (!symbol.is_read()) add_unread(function);
      if (!symbol.is_read() || under_any_[function] == nullptr || under_grown_[function] != nullptr) continue;
      // What is new counts as part of its callers, and a library changes with the types that it is used for.
      if (builds_.matching.counterpart(Side::now, function) == support::no_index || symbol.in_library)
        continue;
      const ApiOutcome* open = under_open_[function];
      if (open == nullptr && !graph_.effects(function).calls_unknown) continue;
      for (const CallChange& change : calls.changes_in(function)) {
        CodePlace place = place_of(builds_, change.place);
        if (!change.unknown.empty()) {
          add_unproved(
              place, change.change,
              fmt::format("the build has no source of {}(), so what it takes is not known", change.unknown));
        } else if (open != nullptr && !reported_.contains(change.place)) {
          add_unproved(
              place, change.change,
              fmt::format("{} could not be compared on every input: {}", entry_text(builds_, open->entry),
                          open->gap.empty() ? "some inputs give no clear answer" : open->gap));
        }
      }
    }
  }

  const Builds& builds_;
  const code::CallGraph& graph_;
  Both<std::vector<support::Index>> apis_;
  contract::Scope scope_;
  CommonTerms common_;
  SizeComparison sizes_;
  std::vector<bool> in_scope_;                    ///< by function
  std::vector<Both<code::CodeRef>> grown_sites_;  ///< the calls of CodeChanges::sites
  std::vector<ApiOutcome> outcomes_;
  // By function, an API of each kind that reaches it, or null. One that is under a shown API is under no
  // other way in.
  std::vector<const ApiOutcome*> under_any_;
  std::vector<const ApiOutcome*> under_open_;
  std::vector<const ApiOutcome*> under_grown_;
  std::vector<const ApiOutcome*> under_shown_;
  std::set<code::CodeRef> reported_;
  std::set<code::CodeRef> held_requests_;
  std::set<std::pair<std::string, std::string>> doubted_;
  CodeChanges changes_;
};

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
                 contract_.scope)
          .run();
  own.changes.exposed_files = std::move(exposed_files);
  return compared_.emplace(digest, std::move(own))->second.changes;
}

}  // namespace memcontract::compare
