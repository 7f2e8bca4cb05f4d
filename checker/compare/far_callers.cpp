#include "checker/compare/far_callers.hpp"

#include <algorithm>
#include <set>

#include "checker/compare/sizes.hpp"

namespace memcontract::compare {
namespace {

/// A parameter of one of this build's functions, on which the size of a request depends.
struct SizeParameter {
  support::Index function = 0;
  support::Index number = 0;

  auto operator<=>(const SizeParameter&) const = default;
};

/// What the counterpart of `caller` passed for the parameter in the release.
TermList released_arguments(const Builds& builds, CommonTerms& common, support::Index caller,
                            SizeParameter parameter) {
  const support::Index old_caller = builds.matching.counterpart(Side::now, caller);
  const support::Index old_callee = builds.matching.counterpart(Side::now, parameter.function);
  if (old_callee == support::no_index) return {};
  TermList passed;
  for (const code::CodeRef call : builds.graph(Side::then).callers(old_callee)) {
    if (call.symbol != old_caller) continue;
    const TermList arguments = builds.code.then->evaluator.arguments(call);
    const std::size_t count =
        std::min(arguments.size(), builds.symbol(Side::then, old_callee).parameters.size());
    for (support::Index number = 0; number < count; ++number) {
      if (builds.parameter_identity(Side::then, old_callee, number) == parameter.number)
        passed.push_back(common.import(Side::then, old_caller, arguments[number]));
    }
  }
  return passed;
}

/// Where the project's code calls a container that asks for a capacity of its own choosing, the lengths that
/// it is given: the parameters that are as wide as `size_t`.
std::vector<SizeParameter> container_lengths(const Builds& builds, const code::Site& site) {
  const bool is_by_project = !builds.symbol(Side::now, site.call.symbol).in_library;
  if (!is_by_project || site.inner == support::no_index) return {};
  const code::Site& inner = builds.code.now->sites.all[site.inner];
  const code::Symbol& container = builds.symbol(Side::now, inner.call.symbol);
  if (!container.in_library || !inner.size->has(code::Source::input)) return {};
  std::vector<SizeParameter> lengths;
  for (support::Index number = 0; number < container.parameters.size(); ++number) {
    const code::Instruction& parameter = container.instructions[number];
    if (!parameter.is_pointer && parameter.bits == builds.program(Side::now).pointer_bits)
      lengths.push_back({inner.call.symbol, number});
  }
  return lengths;
}

/// False where that is not plain to see.
bool is_no_more_than(code::Terms& terms, Term size, Term other) {
  if (size->is_constant() && other->is_constant()) return size->value <= other->value;
  return size->bits == other->bits && exceeds(terms, size, other)->is(0);
}

}  // namespace

std::vector<code::CodeRef> changed_far_calls(const Builds& builds, CommonTerms& common) {
  const code::CallGraph& graph = builds.graph(Side::now);
  std::set<SizeParameter> known;
  std::vector<SizeParameter> pending;
  const auto queue_once = [&](SizeParameter parameter) {
    if (known.insert(parameter).second) pending.push_back(parameter);
  };
  const auto follow = [&](support::Index function, Term size) {
    code::walk({size}, [&](Term part) {
      if (part->is(code::Source::parameter) && !part->is_pointer)
        queue_once({function, static_cast<support::Index>(part->value)});
      return part->has(code::Source::parameter);
    });
  };
  for (const code::Site& site : builds.code.now->sites.all) {
    if (site.root->internal || site.is_arena) continue;
    if (site.has_unfollowed_callers) follow(site.call.symbol, site.size);
    std::ranges::for_each(container_lengths(builds, site), queue_once);
  }
  std::vector<code::CodeRef> changed;
  while (!pending.empty()) {
    const SizeParameter parameter = pending.back();
    pending.pop_back();
    for (const code::CodeRef call : graph.callers(parameter.function)) {
      const code::Symbol& caller = builds.symbol(Side::now, call.symbol);
      const bool is_sure = graph.call(call).resolution != code::Resolution::by_type &&
                           std::ranges::count(graph.call(call).targets, parameter.function) > 0;
      if (!is_sure || !caller.is_read() || parameter.number >= caller.arguments(call.instruction).size())
        continue;
      const Term argument = builds.code.now->evaluator.arguments(call)[parameter.number];
      follow(call.symbol, argument);
      const Term size = common.import(Side::now, call.symbol, argument);
      const auto is_no_less = [&](Term released) { return is_no_more_than(common.terms, size, released); };
      const TermList released = released_arguments(builds, common, call.symbol, parameter);
      if (!caller.in_library && !released.empty() && std::ranges::none_of(released, is_no_less))
        changed.push_back(call);
    }
  }
  return changed;
}

}  // namespace memcontract::compare
