#include "checker/code/footprints.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "checker/code/costliest_path.hpp"
#include "checker/support/sorting.hpp"

namespace memcontract::code {
namespace {

constexpr int deepest_call = 500;
/// Past this many sets of arguments, a function's parameters stay open.
constexpr std::size_t most_contexts = 512;
constexpr std::size_t most_unknown_names = 4;
constexpr std::uint64_t largest_count = std::uint64_t{1} << 50;

using Parts = std::vector<model::FootprintPart>;

/// Of parts that exclude each other, marks the largest as counted and gives its bytes.
Bytes choose_largest(std::span<model::FootprintPart> parts) {
  if (parts.empty()) return 0;
  model::FootprintPart& largest = *std::ranges::max_element(parts, {}, &model::FootprintPart::bytes);
  largest.counted = true;
  return largest.bytes;
}

/// One function with the arguments that it is worked out for.
struct Context {
  support::Index function = 0;
  std::optional<Rewriter> bind;      ///< unset: its parameters are open
  std::set<std::uint64_t> deciding;  ///< the parameters that its footprint turned out to depend on

  Term operator()(Term term) {
    walk({term}, [&](Term part) {
      if (part->is(Source::parameter)) deciding.insert(part->value);
      return part->has(Source::parameter);
    });
    return bind ? (*bind)(term) : term;
  }
};

class FootprintFinder {
 public:
  FootprintFinder(Evaluator& evaluator, const Sites& sites, const contract::HeapModel& heap)
      : evaluator_(evaluator),
        graph_(evaluator.graph),
        program_(evaluator.program),
        heap_(heap),
        arena_calls_(sites.arena_calls) {
    for (const Site& site : sites.all) {
      if (site.inner != support::no_index) through_wrappers_.emplace(site.call, &site);
    }
    survey_components();
  }

  model::Api api_of(const std::vector<support::Index>& definitions) {
    model::Footprint any = start(definitions.front());
    model::Api api{.name = any.function,
                   .file = any.file,
                   .line = any.line,
                   .offered = program_.symbols[definitions.front()].offered};
    for (const support::Index function : definitions) {
      add_callee(any.parts, open_footprint(function).footprint, any.line);
      api.frees = api.frees || graph_.effects(function).frees;
      std::ranges::copy(sourceless_[graph_.component_of(function)], std::back_inserter(api.unknown));
    }
    support::sort_distinct(api.unknown);
    any.bytes = choose_largest(any.parts);
    api.footprint = any.parts.size() == 1 ? any.parts.front().callee : finish(std::move(any));
    if (api.footprint >= 0) {
      api.bytes = footprints[api.footprint].bytes;
      api.bounded = footprints[api.footprint].bounded;
    }
    return api;
  }

  std::vector<model::Footprint> footprints;

 private:
  struct OpenOutcome {
    int footprint = -1;
    std::set<std::uint64_t> deciding;
  };

  /// Finds the components that can allocate or cannot be followed, and the sourceless functions below each.
  void survey_components() {
    for (const Component& component : graph_.components()) {
      bool matters = false;
      std::vector<std::string> names;
      for (const support::Index function : component.functions) {
        const Symbol& symbol = program_.symbols[function];
        const bool is_estimated = symbol.linkage == Linkage::model && graph_.effects(function).allocates;
        if (is_estimated || (graph_.is_unknown(function) && !symbol.is_defined()))
          names.push_back(symbol.name);
        matters = matters || !symbol.refusal.empty();
        for (const Call& call : graph_.calls(function)) {
          matters = matters || call.resolution == Resolution::unknown ||
                    (call.root != nullptr && call.root->allocates());
          for (const support::Index target : call.targets) {
            const support::Index below = graph_.component_of(target);
            if (below >= matters_.size()) continue;
            matters = matters || matters_[below];
            std::ranges::copy(sourceless_[below], std::back_inserter(names));
          }
        }
      }
      support::sort_distinct(names);
      names.resize(std::min(names.size(), most_unknown_names));
      matters_.push_back(matters);
      sourceless_.push_back(std::move(names));
    }
  }

  [[nodiscard]] model::Footprint start(support::Index function) const {
    const Symbol& symbol = program_.symbols[function];
    return {.function = symbol.name,
            .file = symbol.file,
            .line = static_cast<int>(symbol.line),
            .in_library = symbol.in_library};
  }

  int finish(model::Footprint footprint) {
    if (footprint.parts.empty()) return -1;
    footprint.bounded = std::ranges::all_of(footprint.parts, [&](const model::FootprintPart& part) {
      return part.unbounded.empty() && (part.callee < 0 || footprints[part.callee].bounded);
    });
    footprints.push_back(std::move(footprint));
    return static_cast<int>(footprints.size()) - 1;
  }

  void add_callee(Parts& parts, int footprint, int line) const {
    if (footprint >= 0)
      parts.push_back({.line = line, .bytes = footprints[footprint].bytes, .callee = footprint});
  }

  void add_request(Parts& parts, Term size, Term slack, const RootAllocator& root, CodeRef call) {
    const Term number = evaluator_.with_sizes(size);
    if (root.internal || number->is(0)) return;
    const contract::HeapModel heap = root.prices(heap_);
    const auto most = largest_value(number);
    for (model::Allocation& form : describe_size(evaluator_, size, call.symbol)) {
      const bool varies = !form.known || form.per_item != 0;
      const Bytes least = (form.fixed + form.round_to - 1) / form.round_to * form.round_to;
      model::FootprintPart part{
          .line = line_of(call),
          .bytes = heap.cost(varies && most ? static_cast<Bytes>(std::min(*most, largest_count)) : least)};
      if (varies && !most) part.unbounded = "a size that is known only at run time";
      // A type that only feeds a length is the business of its site.
      std::erase_if(form.uses, [&](const model::TypeUse& use) {
        return !form.known || (varies && use.fixed == 0 && use.per_item == 0 && use.type.name != form.type);
      });
      part.request = model::Allocation{
          .allocator = root.name,
          .type = form.type,
          .fixed = form.fixed,
          .per_item = form.per_item,
          .round_to = form.round_to,
          .known = form.known,
          .uses = std::move(form.uses),
          .overhead = form.overhead + (slack->is_constant() ? static_cast<Bytes>(slack->value) : 0)};
      parts.push_back(std::move(part));
    }
  }

  [[nodiscard]] int line_of(CodeRef ref) const {
    return static_cast<int>(program_.symbols[ref.symbol].instructions[ref.instruction].line);
  }

  /// Adds the alternatives of one call.
  void add_call(Parts& parts, Context& context, const Call& call) {
    const CodeRef ref{context.function, call.instruction};
    const Symbol& caller = program_.symbols[ref.symbol];
    if (arena_calls_.contains(ref)) return;
    if (call.root != nullptr) {
      if (!call.root->allocates() || !has_size_arguments(caller, call.instruction, *call.root)) return;
      const TermList arguments = evaluator_.arguments(ref);
      add_request(parts, context(evaluator_.request(*call.root, arguments)),
                  context(alignment_slack(evaluator_, *call.root, arguments)), *call.root, ref);
      return;
    }
    const std::size_t first = parts.size();
    std::vector<support::Index> targets = call.targets;
    const bool is_indirect = call.resolution != Resolution::direct && call.resolution != Resolution::listed;
    if (is_indirect) {
      const Term pointer = context(evaluator_.value({ref.symbol, caller.operands(ref.instruction).front()}));
      if (pointer->is(Source::address) && std::ranges::count(targets, pointer->value) > 0)
        targets = {static_cast<support::Index>(pointer->value)};
    }
    if (call.resolution == Resolution::unknown)
      parts.push_back({.line = line_of(ref),
                       .unbounded = "an indirect call through " + graph_.callee_name(ref),
                       .indirect = true});
    for (const support::Index callee : targets) {
      if (!matters_[graph_.component_of(callee)]) continue;
      if (graph_.is_recursive(callee)) {
        add_recursive_call(parts, ref, callee);
      } else {
        add_callee(parts, called_footprint(context, ref, callee), line_of(ref));
      }
    }
    for (model::FootprintPart& part : std::span(parts).subspan(first)) part.indirect = is_indirect;
  }

  /// The sizes that a call passes into recursion are known from its sites.
  void add_recursive_call(Parts& parts, CodeRef ref, support::Index callee) {
    model::Footprint both = start(ref.symbol);
    both.function = program_.symbols[callee].name;
    for (auto [entry, end] = through_wrappers_.equal_range(ref); entry != end; ++entry) {
      if (!entry->second->listed.empty())
        add_request(both.parts, entry->second->size, entry->second->slack, *entry->second->root, ref);
    }
    if (graph_.component_of(callee) == graph_.component_of(ref.symbol)) {
      std::ranges::move(both.parts, std::back_inserter(parts));
      return;
    }
    const int recursion = recursive_footprint(graph_.component_of(callee));
    const bool is_alone = graph_.components()[graph_.component_of(callee)].functions.size() == 1;
    if (recursion < 0 || (both.parts.empty() && is_alone)) return add_callee(parts, recursion, line_of(ref));
    // Both the recursion and the largest size count.
    both.bytes = model::saturated(choose_largest(both.parts) + footprints[recursion].bytes);
    add_callee(both.parts, recursion, line_of(ref));
    both.parts.back().counted = true;
    add_callee(parts, finish(std::move(both)), line_of(ref));
  }

  int called_footprint(Context& context, CodeRef call, support::Index callee) {
    const OpenOutcome& general = open_footprint(callee);
    const auto given = program_.symbols[call.symbol].arguments(call.instruction);
    Terms& terms = evaluator_.terms;
    // What is unknown anyway loses its identity, so that callers share what is worked out.
    std::uint64_t unknowns = 0;
    Rewriter anonymise(terms, [&](Term part, Rewriter&) -> Term {
      if (part->has_only({Source::address})) return part;
      const bool is_arithmetic = part->kind != Node::Kind::variable && part->depth < 8;
      return is_arithmetic ? nullptr : terms.variable(Source::input, part->bits, unknowns++);
    });
    TermList arguments(given.size(), terms.truth(false));
    bool is_informative = false;
    for (const std::uint64_t number : general.deciding) {
      if (number >= given.size()) continue;
      arguments[number] = anonymise(context(evaluator_.value({call.symbol, given[number]})));
      is_informative = is_informative || !arguments[number]->is(Source::input);
    }
    std::vector<support::Index> key;
    for (const Term argument : arguments) key.push_back(argument->id);
    auto& contexts = contexts_[callee];
    if (const auto known = contexts.find(key); known != contexts.end()) return known->second;
    if (!is_informative || contexts.size() >= most_contexts) return general.footprint;
    // A parameter that did not decide anything with all of them open can do so now, and must stay unknown.
    for (std::size_t number = 0; number < arguments.size(); ++number) {
      if (!general.deciding.contains(number))
        arguments[number] = terms.variable(Source::input, 64, unknowns++);
    }
    Context inner{.function = callee, .bind = evaluator_.binder(std::move(arguments))};
    return contexts[key] = follow(inner);
  }

  const OpenOutcome& open_footprint(support::Index function) {
    if (const auto known = open_.find(function); known != open_.end()) return known->second;
    const support::Index component = graph_.component_of(function);
    if (!matters_[component]) return open_[function] = {};
    if (graph_.is_recursive(function)) return open_[function] = {.footprint = recursive_footprint(component)};
    Context context{.function = function};
    const int footprint = follow(context);
    return open_[function] = {footprint, std::move(context.deciding)};
  }

  /// The most times that a block runs for each start of a loop around it; nothing if that is not known.
  std::optional<std::int64_t> iterations(Context& context, const Loop& loop, support::Index block) {
    if (loop.limit == support::no_index) return std::nullopt;
    const auto limit =
        largest_value(evaluator_.with_sizes(context(evaluator_.value({context.function, loop.limit}))));
    if (!limit) return std::nullopt;
    const bool is_after_test =
        block != loop.test && program_.symbols[context.function].dominates(loop.test, block);
    return static_cast<std::int64_t>(std::min(*limit, largest_count)) + (is_after_test ? 0 : 1);
  }

  /// Multiplies a block's parts by the loops around it.
  void repeat(Parts& parts, Context& context, support::Index block) {
    const Symbol& function = program_.symbols[context.function];
    for (support::Index at = function.blocks[block].loop; at != support::no_index && !parts.empty();
         at = function.loops[at].outer) {
      const auto count = iterations(context, function.loops[at], block);
      if (count == 0) parts.clear();
      for (model::FootprintPart& part : parts) {
        part.bytes = model::saturated(part.bytes, count.value_or(1));
        part.times = model::saturated(part.times, count.value_or(1));
        if (!count) mark_repeating(part, function.loops[at].line);
      }
    }
  }

  static void mark_repeating(model::FootprintPart& part, support::Index line) {
    if (part.indirect && part.callee < 0) return;
    part.repeats = true;
    part.unbounded = fmt::format("a loop of unknown count, from line {}", line);
  }

  /// The blocks that control can go on to, given what is known of the arguments.
  std::vector<support::Index> live_successors(Context& context, support::Index block) {
    std::vector<support::Index> next = program_.symbols[context.function].successors(block);
    if (next.size() < 2) return next;
    std::erase_if(next, [&](support::Index to) {
      return evaluator_.with_sizes(context(evaluator_.edge_condition(context.function, block, to)))->is(0);
    });
    return next;
  }

  /// Takes the costliest path through a function.
  int follow(Context& context) {
    const Symbol& function = program_.symbols[context.function];
    model::Footprint footprint = start(context.function);
    if (depth_ >= deepest_call || !function.is_read()) {
      footprint.parts.push_back(
          {.line = footprint.line,
           .unbounded = function.is_read() ? fmt::format("calls that nest more than {} deep", deepest_call)
                                           : "code that clang cannot read"});
      return finish(std::move(footprint));
    }
    ++depth_;
    struct Step {
      bool is_live = false;
      std::vector<support::Index> next;
      std::vector<std::pair<std::size_t, std::size_t>> calls;  ///< the range of each one's parts
    };
    std::vector<Step> steps(function.blocks.size());
    steps.front().is_live = true;
    const bool is_irregular = has_irregular_loop(function);
    auto call = graph_.calls(context.function).begin();
    std::vector<Bytes> own(steps.size());
    for (support::Index block = 0; block < steps.size(); ++block) {
      Step& step = steps[block];
      step.is_live = step.is_live || is_irregular;
      for (; call != graph_.calls(context.function).end() && call->instruction <= function.last_of(block);
           ++call) {
        Parts parts;
        if (step.is_live) add_call(parts, context, *call);
        repeat(parts, context, block);
        for (model::FootprintPart& part : is_irregular ? std::span(parts) : std::span<model::FootprintPart>())
          mark_repeating(part, part.line);
        if (parts.empty()) continue;
        own[block] =
            model::saturated(own[block] + std::ranges::max(parts, {}, &model::FootprintPart::bytes).bytes);
        step.calls.emplace_back(footprint.parts.size(), parts.size());
        std::ranges::move(parts, std::back_inserter(footprint.parts));
      }
      if (step.is_live) step.next = live_successors(context, block);
      for (const support::Index next : step.next) steps[next].is_live = true;
    }
    --depth_;
    std::vector<std::vector<support::Index>> edges;
    edges.reserve(steps.size());
    for (Step& step : steps) edges.push_back(std::move(step.next));
    for (const support::Index block : costliest_blocks(function, edges, own)) {
      footprint.bytes = model::saturated(footprint.bytes + own[block]);
      for (const auto& [first, count] : steps[block].calls)
        choose_largest(std::span(footprint.parts).subspan(first, count));
    }
    std::ranges::stable_sort(footprint.parts, {}, &model::FootprintPart::line);
    return finish(std::move(footprint));
  }

  int recursive_footprint(support::Index index) {
    if (const auto known = recursive_.find(index); known != recursive_.end()) return known->second;
    const std::vector<support::Index>& functions = graph_.components()[index].functions;
    model::Footprint whole = start(functions.front());
    for (const support::Index function : functions) {
      model::Footprint member = start(function);
      Context context{.function = function};
      for (const Call& call : graph_.calls(function)) {
        const std::size_t first = member.parts.size();
        add_call(member.parts, context, call);
        member.bytes =
            model::saturated(member.bytes + choose_largest(std::span(member.parts).subspan(first)));
      }
      if (!program_.symbols[function].is_read())
        member.parts.push_back({.line = member.line, .unbounded = "code that clang cannot read"});
      if (functions.size() == 1) {
        whole = std::move(member);
        break;
      }
      whole.bytes = model::saturated(whole.bytes + member.bytes);
      add_callee(whole.parts, finish(std::move(member)), whole.line);
    }
    for (model::FootprintPart& part : whole.parts) {
      part.repeats = true;
      part.counted = part.counted || functions.size() > 1;
    }
    if (!whole.parts.empty()) {
      const std::size_t others = functions.size() - 1;
      const std::string reason =
          others == 0 ? "recursion"
                      : fmt::format("recursion, with {} other function{}", others, others == 1 ? "" : "s");
      whole.parts.insert(whole.parts.begin(), {.line = whole.line, .unbounded = reason});
    }
    return recursive_[index] = finish(std::move(whole));
  }

  Evaluator& evaluator_;
  const CallGraph& graph_;
  const Program& program_;
  const contract::HeapModel& heap_;
  const std::set<CodeRef>& arena_calls_;
  std::multimap<CodeRef, const Site*> through_wrappers_;
  std::vector<bool> matters_;                         ///< by component
  std::vector<std::vector<std::string>> sourceless_;  ///< by component
  int depth_ = 0;
  std::map<support::Index, OpenOutcome> open_;
  std::map<support::Index, std::map<std::vector<support::Index>, int>> contexts_;
  std::map<support::Index, int> recursive_;
};

/// Drops the footprints that were only worked out on the way, with open parameters.
void keep_reached(Footprints& found) {
  std::vector<int> renumbered(found.all.size(), -1);
  for (const model::Api& api : found.apis) {
    if (api.footprint >= 0) renumbered[api.footprint] = 0;
  }
  for (std::size_t i = renumbered.size(); i-- > 0;) {
    for (const model::FootprintPart& part : found.all[i].parts) {
      if (renumbered[i] == 0 && part.callee >= 0) renumbered[part.callee] = 0;
    }
  }
  std::vector<model::Footprint> kept;
  for (std::size_t i = 0; i < renumbered.size(); ++i) {
    if (renumbered[i] < 0) continue;
    renumbered[i] = static_cast<int>(kept.size());
    for (model::FootprintPart& part : kept.emplace_back(std::move(found.all[i])).parts) {
      if (part.callee >= 0) part.callee = renumbered[part.callee];
    }
  }
  for (model::Api& api : found.apis) {
    if (api.footprint >= 0) api.footprint = renumbered[api.footprint];
  }
  found.all = std::move(kept);
}

}  // namespace

std::map<std::string, std::vector<support::Index>> find_apis(const CallGraph& graph,
                                                             const std::vector<std::string>& patterns) {
  std::map<std::string, std::vector<support::Index>> apis;
  for (const std::string& pattern : patterns) {
    for (const support::Index function : graph.functions_named(pattern, CallGraph::Scope::callable))
      apis[graph.program.symbols[function].name].push_back(function);
  }
  for (auto& [name, definitions] : apis) {
    // A function that other files can call is meant, rather than a static one of the same name.
    const auto is_local = [&](support::Index function) {
      return graph.program.symbols[function].linkage == Linkage::local;
    };
    if (!std::ranges::all_of(definitions, is_local)) std::erase_if(definitions, is_local);
    support::sort_distinct(definitions);
  }
  return apis;
}

Footprints find_footprints(Evaluator& evaluator, const Sites& sites, const std::vector<std::string>& patterns,
                           const contract::HeapModel& heap) {
  Footprints found;
  if (patterns.empty()) return found;
  FootprintFinder finder(evaluator, sites, heap);
  for (const auto& [name, definitions] : find_apis(evaluator.graph, patterns))
    found.apis.push_back(finder.api_of(definitions));
  found.all = std::move(finder.footprints);
  keep_reached(found);
  return found;
}

}  // namespace memcontract::code
