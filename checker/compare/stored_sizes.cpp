#include "checker/compare/stored_sizes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "checker/code/limits.hpp"
#include "checker/compare/evidence.hpp"

namespace memcontract::compare {
namespace {

using code::Source;

/// The variables whose values a size is made of, which leaves out those that only choose between values.
TermList parts_of_size(Term size) {
  TermList found;
  code::walk({size}, [&](Term part) {
    if (part->kind == code::Node::Kind::variable) found.push_back(part);
    return part->kind != code::Node::Kind::variable && part->bits > 1;
  });
  return found;
}

}  // namespace

/// A value that a setter is given counts where it is given, and so does what a helper stores that only one
/// build has.
std::vector<StoredSizes::Stored> StoredSizes::stored_in(Side side, Term load) {
  code::Evaluator& evaluator = builds_.code[side]->evaluator;
  std::vector<Stored> found;
  const auto add = [&](code::CodeRef origin, Term value) {
    found.push_back(
        {origin, value, common_.terms.resize(common_.import(side, origin.symbol, value), load->bits)});
  };
  for (const code::Feed& feed : evaluator.feeds(load, std::numeric_limits<std::size_t>::max())) {
    const code::Symbol& function = builds_.symbol(side, feed.origin.symbol);
    const std::vector<code::CodeRef>& callers = evaluator.graph.callers(feed.origin.symbol);
    const bool is_helper = builds_.matching.counterpart(side, feed.origin.symbol) == support::no_index;
    const bool is_setter = (is_helper || code::depends_on_integer_parameter(feed.value)) &&
                           !callers.empty() && callers.size() <= code::limits::callers_of_a_setter;
    if (!is_setter || function.offered) add(feed.origin, feed.value);
    for (const code::CodeRef caller : is_setter ? callers : std::vector<code::CodeRef>())
      add(caller, evaluator.binder(evaluator.arguments(caller))(feed.value));
  }
  return found;
}

/// Whether the release stored as much: in the same function, or anywhere if the function is new to that.
bool StoredSizes::is_no_larger(const Stored& now, const std::vector<Stored>& released) {
  if (!builds_.matching.is_changed(Side::now, now.origin.symbol) && !now.common->is_constant()) return true;
  const support::Index twin = builds_.matching.counterpart(Side::now, now.origin.symbol);
  const auto is_same_function = [&](const Stored& was) { return was.origin.symbol == twin; };
  // A function that stored nothing there is a new way to get there, and changes none of the old ones.
  if (std::ranges::none_of(released, is_same_function)) return true;
  return now.common->is(0) || std::ranges::any_of(released, [&](const Stored& was) {
           return is_same_function(was) &&
                  is_proved(sizes_.compare({was.common}, {now.common}, contract::HeapModel{}));
         });
}

/// A field that many functions write is looked at only if one of them changed.
bool StoredSizes::may_be_fed_otherwise(Term load) const {
  const std::vector<code::CodeRef>& stores = builds_.graph(Side::now).memory.stored_in(load->value);
  return stores.size() <= code::limits::stores_of_a_form ||
         std::ranges::any_of(stores, [&](code::CodeRef store) {
           return builds_.matching.is_changed(Side::now, store.symbol);
         });
}

StoredSizes::Result StoredSizes::compare_load(const Both<Term>& load, const code::Site& was,
                                              const code::Site& now) {
  const Both<std::vector<Stored>> stored = {stored_in(Side::then, load.then), stored_in(Side::now, load.now)};
  const auto larger = std::ranges::find_if(
      stored.now, [&](const Stored& value) { return !is_no_larger(value, stored.then); });
  if (larger == stored.now.end()) return {};
  const code::Evaluator& evaluator = builds_.code.now->evaluator;
  const std::string& field = builds_.program(Side::now).places[load.now->value].name;
  const std::string place = field.empty() ? "a variable" : field;
  Result result{
      Unknown(place_of(builds_, larger->origin),
              fmt::format("now stores {} in {}", evaluator.text(larger->own, larger->origin.symbol), place),
              fmt::format("{}() makes the size of a request from it",
                          builds_.symbol(Side::now, now.call.symbol).name)),
      larger->origin.symbol};
  // If nothing but constants is ever stored there, the request is sure to see them.
  const auto is_constant = [](const Stored& value) { return value.common->is_constant(); };
  if (!std::ranges::all_of(stored.then, is_constant) || !std::ranges::all_of(stored.now, is_constant))
    return result;
  const support::Index twin = builds_.matching.counterpart(Side::now, larger->origin.symbol);
  std::uint64_t before = 0;
  for (const Stored& value : stored.then)
    before = std::max(before, value.origin.symbol == twin ? value.common->value : 0);
  const auto with = [&](Side side, const code::Site& site, std::uint64_t number) {
    const Term input = common_.import(side, site.call.symbol, load[side]);
    code::Rewriter put(common_.terms, [&](Term part, code::Rewriter&) {
      return part == input ? common_.terms.constant(part->bits, number) : nullptr;
    });
    return Sized{.size = put(common_.import(side, site.call.symbol, site.size)),
                 .function = site.call.symbol};
  };
  Verdict verdict = sizes_.compare(with(Side::then, was, before), with(Side::now, now, larger->common->value),
                                   builds_.heap_of(*now.root));
  if (auto* more = std::get_if<More>(&verdict)) {
    more->witness.inputs.push_back({.name = place,
                                    .value = static_cast<Bytes>(larger->common->value),
                                    .text = fmt::format("{} in place of {}", larger->common->value, before)});
  }
  if (!std::holds_alternative<Unknown>(verdict)) result.verdict = std::move(verdict);
  return result;
}

StoredSizes::Result StoredSizes::compare(const code::Site& was, const code::Site& now) {
  const TermList released = parts_of_size(was.size);
  for (const Term part : parts_of_size(now.size)) {
    const bool is_result =
        part->is(Source::result) && part->value < builds_.program(Side::now).symbols.size();
    if (is_result && other_results_.contains(part->value)) {
      const auto callee = static_cast<support::Index>(part->value);
      return {
          Unknown(place_of(builds_, {callee, support::no_index}), "changed",
                  fmt::format(
                      "{}() makes the size of a request from its result, which is too intricate to compare",
                      builds_.symbol(Side::now, now.call.symbol).name)),
          callee};
    }
    if (!part->is(Source::load) || !may_be_fed_otherwise(part)) continue;
    const Term input = common_.import(Side::now, now.call.symbol, part);
    const auto twin = std::ranges::find(
        released, input, [&](Term old) { return common_.import(Side::then, was.call.symbol, old); });
    if (twin == released.end() || !(*twin)->is(Source::load)) continue;
    if (Result result = compare_load({*twin, part}, was, now); !is_proved(result.verdict)) return result;
  }
  return {};
}

}  // namespace memcontract::compare
