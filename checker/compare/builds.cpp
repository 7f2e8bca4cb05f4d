#include "checker/compare/builds.hpp"

#include <algorithm>
#include <span>

namespace memcontract::compare {

int Builds::line(Side side, code::CodeRef ref) const {
  const code::Symbol& own = symbol(side, ref.symbol);
  return static_cast<int>(ref.instruction < own.instructions.size() ? own.instructions[ref.instruction].line
                                                                    : own.line);
}

support::Index Builds::parameter_identity(Side side, support::Index function,
                                          support::Index parameter) const {
  const support::Index twin = matching.counterpart(side, function);
  if (twin == support::no_index) return parameter;
  const std::vector<code::Parameter>& own = symbol(side, function).parameters;
  const std::vector<code::Parameter>& others = symbol(other(side), twin).parameters;
  const bool is_reordered =
      std::ranges::is_permutation(own, others, {}, &code::Parameter::name, &code::Parameter::name);
  if (parameter >= own.size() ||
      (own.size() == others.size() && (!is_reordered || own[parameter].name.empty())))
    return parameter;
  // The parts of a struct that is passed in registers share its name, and are paired in order.
  const std::string& name = own[parameter].name;
  auto earlier_namesakes = std::ranges::count(std::span(own).first(parameter), name, &code::Parameter::name);
  for (support::Index number = 0; number < others.size(); ++number) {
    if (others[number].name != name) continue;
    if (earlier_namesakes == 0) return side == Side::now ? parameter : number;
    --earlier_namesakes;
  }
  return support::no_index;
}

Bytes size_value(const Builds& builds, Side side, support::Index entry, TypeSizes sizes) {
  if (side == Side::then) return builds.program(side).sizes[entry].value;
  const auto& [released, charged, had_several] = builds.sizes[entry];
  if (sizes == TypeSizes::actual) return charged;
  return sizes == TypeSizes::released ? released : std::min(charged, released);
}

}  // namespace memcontract::compare
