#include "checker/compare/size_comparison.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/code/limits.hpp"
#include "checker/compare/sizes.hpp"

namespace memcontract::compare {
namespace {

/// The inputs of one term that the other lacks.
TermList own_inputs(Term term, Term other) {
  TermList inputs = code::variables_in({term});
  const TermList others = code::variables_in({other});
  std::erase_if(inputs, [&](Term input) { return std::ranges::count(others, input) > 0; });
  return inputs;
}

}  // namespace

SizeComparison::SizeComparison(CommonTerms& common)
    : common_(common),
      terms_(common.terms),
      budget_(code::limits::site_solver_steps),
      solver_(terms_, budget_, [](std::uint64_t) { return 1; }) {}

Bytes SizeComparison::typical_size(Term size) const {
  return code::as_signed(solver_.valuation({})(size), size->bits);
}

Answer SizeComparison::solve(const TermList& conditions, Assignment& values) {
  return solver_.solve(conditions, {}, values);
}

/// The inputs other than parameters in those of a size's tests that another size lacks. A minimum or a
/// maximum is arithmetic, and no test.
TermList SizeComparison::tests_of_state(Term size, Term other) const {
  std::unordered_set<Term> shared;
  code::walk({other}, [&](Term part) { return shared.insert(part).second; });
  TermList inputs;
  code::walk({size}, [&](Term part) {
    if (!part->is(code::Op::select) || shared.contains(part->operands[0])) return true;
    const Term test = part->operands[0];
    const auto is_compared = [&](Term side) {
      return !side->is_constant() && std::ranges::count(test->operands, side) > 0;
    };
    const bool is_order = test->is(code::Op::less) || test->is(code::Op::signed_less);
    if (is_order && (is_compared(part->operands[1]) || is_compared(part->operands[2]))) return true;
    std::ranges::copy_if(code::variables_in({test}), std::back_inserter(inputs),
                         [&](Term input) { return !common_.is_parameter(input); });
    return true;
  });
  return inputs;
}

Verdict SizeComparison::compare(const Sized& was, const Sized& now, const Both<contract::HeapModel>& heap) {
  const auto unknown = [&](std::string reason) {
    return Unknown(now.place, "works out the size of a request in another way", std::move(reason));
  };
  if (was.size == now.size && heap.then == heap.now) return Same();
  const Term is_larger =
      exceeds(terms_, heap_cost(terms_, heap.now, now.size), heap_cost(terms_, heap.then, was.size));
  if (is_larger->is(0)) return NoMore("no input makes the request cost more");
  const auto label = [&](Term input) {
    const bool is_in_now = std::ranges::count(code::variables_in({now.size}), input) > 0;
    return is_in_now ? common_.label(input, Side::now, now.function)
                     : common_.label(input, Side::then, was.function);
  };
  const Both<TermList> own = {own_inputs(was.size, now.size), own_inputs(now.size, was.size)};
  if (!own.then.empty() && !own.now.empty()) {
    const Both<std::string> labels = {label(own.then[0]), label(own.now[0])};
    return unknown(
        labels.then == labels.now
            ? fmt::format("the way in which it gets {} changed", labels.now)
            : fmt::format("it depends on {} where the release depended on {}", labels.now, labels.then));
  }
  TermList guards = was.guards;
  guards.insert(guards.end(), now.guards.begin(), now.guards.end());
  guards = CommonTerms::bearing_on({was.size, now.size}, std::move(guards));
  TermList conditions = without_overflow(terms_, {was.size, now.size});
  conditions.insert(conditions.end(), guards.begin(), guards.end());
  Assignment values;
  // Two reads of one field are one input here, so guards can seem to contradict each other.
  if (solve(conditions, values) != Answer::found) conditions.resize(conditions.size() - guards.size());
  conditions.insert(conditions.begin(), is_larger);
  const Answer answer = solve(conditions, values);
  if (answer == Answer::impossible) return NoMore("no input makes the request cost more");
  if (answer == Answer::unknown) return unknown("the solver could not compare the two");

  const auto is_opaque = [&](Term input) { return common_.is_opaque(input); };
  for (const Side side : both_sides) {
    if (const auto opaque = std::ranges::find_if(own[side], is_opaque); opaque != own[side].end())
      return unknown(fmt::format("it is not known how large {} can be", label(*opaque)));
  }
  // Code that tests a stored value for other numbers than before has most likely renumbered what it stores.
  const Both<TermList> tests = {tests_of_state(was.size, now.size), tests_of_state(now.size, was.size)};
  if (!tests.then.empty() && !tests.now.empty())
    return unknown(fmt::format("it tests {} in another way, and which values that has is not known",
                               label(tests.now[0])));
  solver_.shrink(conditions, values);
  code::Valuation value_of = solver_.valuation(values);
  More verdict{.place = now.place,
               .bytes = {static_cast<Bytes>(value_of(was.size)), static_cast<Bytes>(value_of(now.size))}};
  for (const Term input : code::variables_in({now.size, was.size})) {
    const std::uint64_t number = value_of(input);
    verdict.witness.inputs.push_back(
        {.name = label(input),
         .value = input->bits >= 32 ? code::as_signed(number, input->bits) : static_cast<Bytes>(number)});
  }
  return verdict;
}

bool SizeComparison::is_covered(const std::vector<Sized>& others, const Sized& now,
                                const contract::HeapModel& heap) {
  TermList sizes = {now.size};
  for (const Sized& other : others) sizes.push_back(other.size);
  TermList conditions = without_overflow(terms_, sizes);
  conditions.insert(conditions.end(), now.guards.begin(), now.guards.end());
  Assignment values;
  if (others.empty() || solve(conditions, values) != Answer::found) return false;
  for (const Sized& other : others) {
    const Term is_larger =
        exceeds(terms_, heap_cost(terms_, heap, now.size), heap_cost(terms_, heap, other.size));
    conditions.insert(conditions.begin(), terms_.either(is_larger, terms_.negate(terms_.all(other.guards))));
  }
  return solve(conditions, values) == Answer::impossible;
}

}  // namespace memcontract::compare
