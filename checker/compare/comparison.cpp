#include "checker/compare/comparison.hpp"

#include <algorithm>
#include <future>

#include "checker/code/encoding.hpp"
#include "checker/code/footprints.hpp"
#include "checker/code/linked_code.hpp"
#include "checker/compare/allocator_costs.hpp"
#include "checker/compare/api_outcomes.hpp"
#include "checker/compare/apis.hpp"
#include "checker/compare/findings.hpp"
#include "checker/compare/library_uses.hpp"
#include "checker/compare/other_reader.hpp"
#include "checker/compare/private_alike.hpp"
#include "checker/compare/site_prices.hpp"
#include "checker/support/error.hpp"
#include "contract/platform.hpp"

namespace memcontract::compare {
namespace {

std::vector<bool> reached_from(const Builds& builds, std::vector<support::Index> functions) {
  std::vector<bool> reached(builds.program(Side::now).symbols.size());
  for (const support::Index function : builds.graph(Side::now).reach(std::move(functions)))
    reached[function] = true;
  return reached;
}

void compare_functions(Findings& found, const std::vector<std::string>& heap_symbols) {
  const Builds& builds = found.builds;
  FunctionPairs pairs(builds, heap_symbols);
  found.functions = compare_changed_functions(builds, pairs, found.apis.now, [&](support::Index function) {
    return found.in_scope[function] && is_known_to_be_edited(builds, function);
  });
  for (const auto& [function, own] : found.functions) {
    const Both<support::Index> versions = {builds.matching.counterpart(Side::now, function), function};
    if (!own.weighed.empty() && is_proved(own.verdict) &&
        is_proved(pairs.compare(versions, {}, {}, TypeSizes::actual).verdict))
      found.changes.cleared.emplace(builds.symbol(Side::now, function).file,
                                    builds.symbol(Side::now, function).name);
  }
}

/// By this build's function, whether nothing but its lines moved. Runs need spend no steps on those.
std::vector<bool> only_moved(const Findings& found) {
  std::vector<bool> moved(found.in_scope.size());
  for (const auto& [function, own] : found.functions) {
    const support::Index twin = found.builds.matching.counterpart(Side::now, function);
    moved[function] = std::holds_alternative<Same>(own.verdict) && !own.has_other_result &&
                      differs_only_in_lines(found.builds, {twin, function});
  }
  return moved;
}

/// A state that a run makes up means something else in the two builds if their enumerators moved.
bool has_other_labels(const Findings& found, const Entry& entry) {
  const auto own = found.functions.find(entry.function.now);
  return own != found.functions.end() && own->second.is_relabelled && is_proved(own->second.verdict);
}

void find_reach(Findings& found, const std::vector<ApiOutcome>& outcomes) {
  const code::CallGraph& graph = found.builds.graph(Side::now);
  std::vector<support::Index> shown;
  std::set<support::Index> settled;
  for (const ApiOutcome& outcome : outcomes) {
    if (is_more(outcome.verdict))
      found.grown_apis.push_back(functions_of(found.builds, outcome.entry, Side::now));
    // Apps may call what start-up code calls, with other arguments.
    if (outcome.entry.is_start_up) continue;
    if (std::holds_alternative<NoMore>(outcome.verdict)) shown.push_back(outcome.entry.function.now);
    if (is_proved(outcome.verdict)) settled.insert(outcome.entry.function.now);
  }
  found.under_shown = reached_from(found.builds, std::move(shown));
  std::vector<support::Index> other_ways_in;
  const std::set<support::Index> offered(found.apis.now.begin(), found.apis.now.end());
  for (support::Index function = 0; function < found.in_scope.size(); ++function) {
    const auto is_guessed = [&](code::CodeRef caller) {
      return graph.call(caller).resolution == code::Resolution::by_type;
    };
    const std::vector<code::CodeRef>& callers = graph.callers(function);
    // An inline function that nothing calls is in the build only because its header is.
    const bool is_way_in = offered.contains(function) ||
                           (callers.empty() && !graph.program.symbols[function].is_inline) ||
                           std::ranges::any_of(callers, is_guessed);
    if (is_way_in && !settled.contains(function)) other_ways_in.push_back(function);
  }
  for (const support::Index function : graph.reach(std::move(other_ways_in)))
    found.under_shown[function] = false;
}

void follow_released_apis(Findings& found) {
  const std::set<support::Index> listed(found.apis.now.begin(), found.apis.now.end());
  for (const support::Index function : found.apis.then) {
    const std::string& name = found.builds.symbol(Side::then, function).name;
    const support::Index twin = found.builds.matching.counterpart(Side::then, function);
    if (twin == support::no_index || !found.builds.symbol(Side::now, twin).is_defined()) {
      found.changes.gone_apis.insert(name);
    } else if (!listed.contains(twin)) {
      found.changes.unlisted_apis[name] = found.builds.symbol(Side::now, twin).name;
    } else if (found.builds.symbol(Side::now, twin).name != name) {
      found.changes.renamed[name] = found.builds.symbol(Side::now, twin).name;
    }
  }
}

/// Leaves only what is in today's program.
void keep_linked(Findings& found, const model::Link* link) {
  const Builds& builds = found.builds;
  const std::vector<bool> linked = code::linked_symbols(builds.program(Side::now), link, found.apis.now);
  for (std::size_t index = 0; index < linked.size(); ++index)
    found.in_scope[index] = found.in_scope[index] && linked[index];
  std::erase_if(found.apis.now, [&](support::Index api) { return !linked[api]; });
  std::erase_if(found.apis.then, [&](support::Index api) {
    const support::Index twin = builds.matching.counterpart(Side::then, api);
    return twin != support::no_index && !linked[twin];
  });
}

CodeChanges compare_builds(Builds& builds, Both<std::vector<support::Index>> apis,
                           const contract::Contract& contract, const std::vector<std::string>& heap_symbols,
                           const model::Link* link) {
  const contract::Scope scope = contract.scope;
  Findings found{.builds = builds, .apis = std::move(apis)};
  found.in_scope = scope == contract::Scope::all ? std::vector(builds.program(Side::now).symbols.size(), true)
                                                 : reached_from(builds, found.apis.now);
  follow_released_apis(found);
  keep_linked(found, link);
  if (builds.matching.has_changes()) compare_functions(found, heap_symbols);
  builds.only_moved = only_moved(found);
  std::vector<ApiOutcome> outcomes = compare_apis(builds, found.apis);
  for (ApiOutcome& outcome : outcomes) {
    if (outcome.entry.is_start_up && scope == contract::Scope::apis) outcome = {.entry = outcome.entry};
    if (auto* unknown = std::get_if<Unknown>(&outcome.verdict);
        unknown != nullptr && has_other_labels(found, outcome.entry))
      unknown->concern = Unknown::Concern::out_of_reach;
    if (const Unknown* doubt = doubt_in(outcome.verdict)) found.add_doubt(*doubt);
  }
  find_reach(found, outcomes);
  add_site_findings(found);
  add_allocator_findings(found, contract.platforms, link);
  if (builds.matching.has_changes()) {
    add_unread_findings(found);
    for (const auto& [call, doubt] : new_library_uses(builds)) {
      if (found.in_scope[call.symbol]) found.add_doubt(doubt);
    }
  }
  found.changes.apis = explain_growth(builds, found.grown_sites, outcomes);
  add_function_findings(found);
  set_apart_told_doubts(found);
  settle_apis(builds, outcomes, found.changes);
  set_aside_reader_differences(builds, found.changes);
  return std::move(found.changes);
}

std::vector<std::string> heap_symbols(const contract::Target& target) {
  std::vector<std::string> symbols;
  for (const contract::HeapPromise& heap : target.heaps) {
    if (heap.source == contract::HeapSource::symbol && !heap.item.empty()) symbols.push_back(heap.place);
  }
  return symbols;
}

std::set<std::string> with_refuted_models(const model::Snapshot& snapshot) {
  std::set<std::string> names;
  for (const model::AllocatorInUse& allocator : snapshot.provenance.allocators) {
    if (allocator.refutes_contract) names.insert(allocator.name);
  }
  return names;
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

std::unique_ptr<code::Analysis> CodeComparer::analyse(code::Program program) {
  std::call_once(library_is_read_, [this] { library_ = code::decode(now_.code->library); });
  return std::make_unique<code::Analysis>(std::move(program), library_, contract::known_allocators(contract_),
                                          contract_.calls, target_.heaps);
}

void CodeComparer::read_ahead(const model::Snapshot& then) {
  const support::Digest digest = then.code->digest;
  if (digest == now_.code->digest || compared_.contains(digest) || being_read_.contains(digest)) return;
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

CodeChanges CodeComparer::compare(const model::Snapshot& then, const HistoryOf& history_of,
                                  const HeapHistory& heaps) {
  const bool is_unchanged = then.code && then.code->digest == now_.code->digest;
  const auto has_same_model = [](const auto& entry) { return entry.second.then == entry.second.now; };
  if (is_unchanged && std::ranges::all_of(heaps, has_same_model)) return {.is_unchanged = true};
  if (then.code) read_ahead(then);
  if (!analysis_) analysis_ = analyse(now_.code->program());
  Compared own{.apis = then.coverage.apis, .heaps = heaps};
  std::ranges::transform(analysis_->program.sizes, std::back_inserter(own.sizes), history_of);
  const auto beside = [&](code::Analysis& released, const Matching& matching) {
    return Builds{.code = {&released, analysis_.get()},
                  .matching = matching,
                  .heap = target_.heap,
                  .sizes = own.sizes,
                  .heaps = heaps,
                  .has_two_readers = then.code && then.code->is_of_other_reader,
                  .library = library_,
                  .progress = progress,
                  .compared_exactly = with_refuted_models(now_)};
  };
  if (!then.code || is_unchanged) {
    const Matching with_itself(analysis_->program, analysis_->program);
    const Builds builds = beside(*analysis_, with_itself);
    CommonTerms common(builds);
    return {.is_unchanged = is_unchanged, .prices = price_sites(builds, {}, common)};
  }
  const support::Digest digest = then.code->digest;
  for (auto [entry, end] = compared_.equal_range(digest); entry != end; ++entry) {
    const Compared& known = entry->second;
    if (known.apis == own.apis && known.sizes == own.sizes && known.heaps == heaps) return known.changes;
  }

  std::set<std::string> exposed_files;
  const std::unique_ptr<code::Analysis> released = analyse_release(*then.code, exposed_files);
  const Matching matching(released->program, analysis_->program);
  if (released->program.pointer_bits != analysis_->program.pointer_bits)
    throw InputError(then.code->origin +
                     ": the code is for another ABI than its baseline; restore it from version control");
  Builds builds = beside(*released, matching);
  own.changes =
      compare_builds(builds, {api_functions(released->graph, then), api_functions(analysis_->graph, now_)},
                     contract_, heap_symbols(target_), now_.code->link.get());
  own.changes.exposed_files = std::move(exposed_files);
  return compared_.emplace(digest, std::move(own))->second.changes;
}

}  // namespace memcontract::compare
