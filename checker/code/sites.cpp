#include "checker/code/sites.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "checker/code/limits.hpp"
#include "checker/code/private_data.hpp"

namespace memcontract::code {
namespace {

bool is_same_form(const model::Allocation& a, const model::Allocation& b) {
  const auto shape = [](const model::Allocation& form) {
    return std::tie(form.known, form.fixed, form.per_item, form.round_to, form.strides);
  };
  return shape(a) == shape(b) && std::ranges::all_of(a.uses, [&](const model::TypeUse& use) {
           return std::ranges::count(b.uses, use.type, &model::TypeUse::type) > 0;
         });
}

class SiteFinder {
 public:
  explicit SiteFinder(Evaluator& evaluator)
      : evaluator_(evaluator), graph_(evaluator.graph), program_(evaluator.program) {}

  Sites run() {
    for (support::Index function = 0; function < program_.symbols.size(); ++function) {
      for (const Call& call : graph_.calls(function)) {
        if (call.root != nullptr && call.root->allocates())
          add_root_call({function, call.instruction}, *call.root);
      }
    }
    for (support::Index next = 0; next < sites_.all.size(); ++next) {
      follow(next);
      list(sites_.all[next]);
    }
    return std::move(sites_);
  }

 private:
  void add_root_call(CodeRef call, const RootAllocator& root) {
    const Symbol& caller = program_.symbols[call.symbol];
    if (has_size_arguments(caller, call.instruction, root)) {
      const TermList arguments = evaluator_.arguments(call);
      const Term size = evaluator_.request(root, arguments);
      const auto argument = [&](int number) {
        return number != 0 && number <= std::ssize(arguments) ? arguments[number - 1] : nullptr;
      };
      add({.call = call,
           .root = &root,
           .size = size,
           .slack = alignment_slack(evaluator_, root, arguments),
           .caps = argument(root.caps),
           .pool = argument(root.pool)});
    } else if (root.origin != RootAllocator::Origin::shipped) {
      sites_.problems.push_back(
          {caller.file, static_cast<int>(caller.instructions[call.instruction].line),
           fmt::format("argument {} of {} is not {}; correct `allocators` in the {}",
                       root.string != 0 ? root.string : root.size, root.name,
                       root.string != 0 ? "there" : "an integer",
                       root.origin == RootAllocator::Origin::contract ? "contract" : "platform's file")});
    }
  }

  /// A container's capacity is its own business. What counts is how large its items and its nodes are.
  Term without_library_state(Term size) {
    Terms& terms = evaluator_.terms;
    return Rewriter(terms, [&](Term part, Rewriter&) -> Term {
      if (part->has_only({Source::parameter})) return part;
      const bool is_polynomial = part->kind == Node::Kind::sum || part->kind == Node::Kind::product;
      return is_polynomial ? nullptr : terms.variable(Source::input, part->bits, 0);
    })(size);
  }

  void add(Site site) {
    const Symbol& function = program_.symbols[site.call.symbol];
    std::ranges::copy(evaluator_.guards(site.call.symbol, function.block_of(site.call.instruction)),
                      std::back_inserter(site.guards));
    const auto never_holds = [&](Term guard) { return evaluator_.with_sizes(guard)->is(0); };
    if (evaluator_.with_sizes(site.size)->is(0) || std::ranges::any_of(site.guards, never_holds)) return;
    if (function.in_library && function.linkage != Linkage::model)
      site.size = without_library_state(site.size);
    std::erase_if(site.guards, [&](Term guard) {
      return guard->is_fixed() || (function.in_library && !guard->has_only({Source::parameter}));
    });
    const auto [entry, added] = known_.try_emplace(
        {site.call, site.size->id, site.root->name, site.caps, site.pool}, sites_.all.size());
    if (added) {
      sites_.all.push_back(std::move(site));
    } else {
      // The same request by another path, as in a retry: only what both paths need is sure to hold.
      std::erase_if(sites_.all[entry->second].guards,
                    [&](Term guard) { return std::ranges::count(site.guards, guard) == 0; });
    }
  }

  [[nodiscard]] int wrappers_below(const Site& site) const {
    int count = 0;
    for (support::Index at = site.inner; at != support::no_index; at = sites_.all[at].inner)
      count += program_.symbols[sites_.all[at].call.symbol].in_library ? 0 : 1;
    return count;
  }

  [[nodiscard]] bool comes_through(const Site& site, CodeRef call) const {
    return site.call == call ||
           (site.inner != support::no_index && comes_through(sites_.all[site.inner], call));
  }

  void follow(support::Index index) {
    const Site inner = sites_.all[index];
    const support::Index wrapper = inner.call.symbol;
    const Symbol& function = program_.symbols[wrapper];
    const bool passes_caps = inner.caps != nullptr && inner.caps->has(Source::parameter);
    const bool passes_pool = inner.pool != nullptr && inner.pool->is(Source::parameter);
    if (!function.in_library && !inner.size->has(Source::parameter) && !passes_caps && !passes_pool) return;
    const bool passes_number = depends_on_integer_parameter(inner.size);
    // As in `malloc(n + heap->header)`.
    const bool is_mixed_again = wrappers_below(inner) >= limits::wrappers_of_a_mixed_size &&
                                !inner.size->has_only({Source::parameter});
    auto& sizes = followed_[wrapper];
    sizes.insert(inner.size->id);
    const bool is_past_limit =
        wrappers_below(inner) >= limits::wrappers || sizes.size() > limits::sizes_of_a_wrapper;
    if (is_past_limit || (is_mixed_again && !function.in_library)) return;
    bool follows_all = !graph_.callers(wrapper).empty();
    for (const CodeRef caller : graph_.callers(wrapper)) {
      const Call& call = graph_.call(caller);
      const bool is_sure = call.resolution != Resolution::by_type &&
                           std::ranges::count(call.targets, wrapper) > 0 &&
                           program_.symbols[caller.symbol].is_read();
      follows_all = follows_all && is_sure;
      if (!is_sure || comes_through(inner, caller)) continue;
      Rewriter bind = evaluator_.binder(evaluator_.arguments(caller), caller);
      const Term size = bind(inner.size);
      const bool says_more =
          passes_number || function.in_library || (!size->has(Source::load) && !size->has(Source::result));
      if (says_more)
        add({.call = caller,
             .root = inner.root,
             .size = size,
             .slack = bind(inner.slack),
             .caps = inner.caps == nullptr ? nullptr : bind(inner.caps),
             .pool = inner.pool == nullptr ? nullptr : bind(inner.pool),
             .guards = bind(inner.guards),
             .inner = index,
             .is_from_library = function.in_library || inner.is_from_library});
    }
    sites_.all[index].is_passed_on = function.in_library || (passes_number && follows_all);
  }

  [[nodiscard]] bool is_shown_further_in(const model::Allocation& form, const Site& site) const {
    for (support::Index at = site.inner; at != support::no_index; at = sites_.all[at].inner) {
      const auto is_same = [&](const model::Allocation& shown) { return is_same_form(form, shown); };
      if (std::ranges::any_of(sites_.all[at].listed, is_same)) return true;
    }
    return false;
  }

  [[nodiscard]] bool reads_private_data(Term size) const {
    bool reads = false;
    walk({size}, [&](Term part) {
      const auto is_array = [](const DataPart& data) { return !data.is_text; };
      const auto has_private_parts = [&](Term base) {
        if (!base->is(Source::address)) return false;
        const std::vector<DataPart>& parts = program_.symbols[base->value].private_parts;
        return part->is(Source::load) ? !parts.empty() : std::ranges::any_of(parts, is_array);
      };
      const bool is_length = part->is(Source::result) && part->value == string_length_result;
      if (is_length || part->is(Source::load))
        reads = reads || std::ranges::any_of(variables_in(part->operands), has_private_parts);
      return true;
    });
    return reads;
  }

  void report_uncertified(Term size) {
    walk({size}, [&](Term part) {
      const TypeSize* type = part->is(Source::type_size) ? &program_.sizes[part->value] : nullptr;
      if (type != nullptr && !type->certified && !type->in_library && !type->type.name.empty()) {
        sites_.problems.push_back(
            {type->type.file, static_cast<int>(type->line),
             fmt::format("the compiler did not describe '{}', which is allocated", type->type.name)});
      }
      return part->has(Source::type_size) && !part->is(Source::load) && part->bits > 1;
    });
  }

  void list(Site& site) {
    const Symbol& function = program_.symbols[site.call.symbol];
    if (function.in_library) return;
    report_uncertified(site.size);
    const bool is_allocator = graph_.roots.of_function(function, function.parameters.size()) != nullptr;
    for (model::Allocation& form : describe_size(evaluator_, site.size, site.call.symbol)) {
      const bool is_bare = form.known && form.fixed == 0 && form.per_item == 1 && form.uses.empty();
      const bool only_forwards = is_bare && (site.is_passed_on || is_allocator);
      if (only_forwards || is_shown_further_in(form, site)) continue;
      place_form(form, graph_, site);
      form.reads_private_data = reads_private_data(site.size) || loads_private_bytes(program_, function);
      site.listed.push_back(std::move(form));
    }
  }

  Evaluator& evaluator_;
  const CallGraph& graph_;
  const Program& program_;
  Sites sites_;
  std::map<std::tuple<CodeRef, support::Index, std::string_view, Term, Term>, support::Index> known_;
  std::map<support::Index, std::set<support::Index>> followed_;  ///< by function, the ids of its sizes
};

}  // namespace

bool has_size_arguments(const Symbol& caller, support::Index call, const RootAllocator& root) {
  const auto arguments = caller.arguments(call);
  if (std::max({root.size, root.count, root.string, root.longest, root.alignment}) > std::ssize(arguments))
    return false;
  return std::ranges::none_of(std::array{root.size, root.count}, [&](int number) {
    if (number == 0) return false;
    const Instruction& x = caller.instructions[arguments[number - 1]];
    return x.is_pointer || x.op == Op::address || x.op == Op::stack_slot;
  });
}

void place_form(model::Allocation& form, const CallGraph& graph, const Site& site) {
  const Symbol& function = graph.program.symbols[site.call.symbol];
  form.file = function.file;
  form.line = static_cast<int>(function.instructions[site.call.instruction].line);
  form.function = function.name;
  form.allocator = site.root->name;
  if (site.slack->is_constant()) form.overhead += static_cast<Bytes>(site.slack->value);
  if (site.inner == support::no_index) return;
  form.via = graph.callee_name(site.call);
  form.in_library = site.is_from_library;
}

Sites find_sites(Evaluator& evaluator) {
  return SiteFinder(evaluator).run();
}

Term alignment_slack(Evaluator& evaluator, const RootAllocator& root, const TermList& arguments) {
  RootAllocator unaligned = root;
  unaligned.alignment = 0;
  return evaluator.terms.subtract(evaluator.request(root, arguments),
                                  evaluator.request(unaligned, arguments));
}

}  // namespace memcontract::code
