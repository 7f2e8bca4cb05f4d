#include "checker/compare/flow_effects.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "checker/code/names.hpp"
#include "checker/compare/sizes.hpp"
#include "contract/waiver.hpp"

namespace memcontract::compare {
namespace {

namespace label = contract::label;
using code::Condition;
using code::Event;

/// A long test is of no use to a reviewer. Its digest leaves out the names, which may change.
std::string shortened(const std::string& test) {
  constexpr std::size_t longest_shown = 40;
  static const std::regex name(R"([A-Za-z_]\w*)");
  if (test.size() <= longest_shown) return test;
  return fmt::format("test 0x{:04x}", support::digest_of(std::regex_replace(test, name, "_")) & 0xffff);
}

}  // namespace

std::string without_lines(const std::string& text) {
  static const std::regex line(R"( (at )?line \d+)");
  return std::regex_replace(text, line, "");
}

std::string exact_text(const std::string& text, const code::Symbol& function) {
  constexpr std::size_t longest_formula = 300;
  // How often a loop goes round is an input, but what one works out is code.
  static const std::regex left_out(R"(\.\.\.|works out|variable of the loop|\b(?!loop )\w+ at line)");
  std::string shown = without_lines(text.substr(0, longest_formula));
  if (text.size() <= longest_formula && !std::regex_search(text, left_out)) return shown;
  return fmt::format("({} in code 0x{:04x})", shown, function.source_digest);
}

/// Nothing keeps its address. A callee may, unless it is one whose other results the function frees itself.
bool FlowEffects::is_lost(const Event& take) const {
  const auto frees_its_like = [&](const Event& event) {
    return is_release(event) && event.what == take.what;
  };
  return (take.is_exact || std::ranges::any_of(flows_.then.events, frees_its_like)) &&
         take.object != nullptr &&
         std::ranges::count(flows_.now.handovers, take.object, &code::Handover::object) == 0;
}

/// A callee goes by its name in the release, so that renaming it changes nothing.
std::string FlowEffects::callee_name(Side side, const Event& call) const {
  const support::Index twin = side == Side::now && call.callee != support::no_index
                                  ? builds_.matching.counterpart(side, call.callee)
                                  : support::no_index;
  return twin != support::no_index ? code::short_name(builds_.symbol(Side::then, twin)) : call.name;
}

bool FlowEffects::is_resized(Side side, const Event& take) const {
  return is_take(take) && std::ranges::any_of(difference_.unmatched[other(side)], [&](const Event& like) {
           return is_take(like) && like.what == take.what && like.when == take.when &&
                  like.repeats == take.repeats;
         });
}

Term FlowEffects::amount_of(const Event& event) {
  const bool has_size = event.resource.is_block() && event.bytes != nullptr;
  return terms_.multiply(
      has_size ? event.bytes : terms_.constant(code::size_bits, std::max<Bytes>(event.resource.count, 1)),
      event.repeats);
}

/// With every input 1.
Bytes FlowEffects::typical(const Event& event) {
  code::Valuation value_of([](Term) { return 1; });
  return code::as_signed(value_of(amount_of(event)), code::size_bits);
}

/// Of the blocks that the function takes itself, the most that may be held at once.
Bytes FlowEffects::peak_of(Side side) {
  std::vector<Event> held;
  Bytes peak = 0;
  for (const Event& event : flows_[side].events) {
    if (is_release(event) && event.object != nullptr) {
      for (Event& take : held) {
        if (take.object == event.object) take.when = conditions_.without(take.when, event.when);
      }
    }
    if (!is_take(event) || !event.resource.is_block()) continue;
    held.push_back(event);
    Bytes bytes = 0;
    for (const Event& take : held) bytes += conditions_.overlap(take.when, event.when) ? typical(take) : 0;
    peak = std::max(peak, bytes);
  }
  return peak;
}

/// The tests that must hold, so that one more of them is seen to make it rarer.
std::string FlowEffects::when_text(Condition when) {
  std::vector<std::string> tests;
  for (const Term test : conditions_.tests_in(when)) {
    for (const bool holds : {true, false}) {
      const Condition outcome = holds ? conditions_.of(test) : conditions_.negate(conditions_.of(test));
      if (when == code::always || !conditions_.implies(when, outcome)) continue;
      tests.push_back(difference_.unknowns.text(code::Turn{test, holds}));
      when = conditions_.given(when, outcome);
    }
  }
  if (when != code::always) tests.push_back(difference_.unknowns.text(conditions_.term(when)));
  for (std::string& test : tests) test = shortened(without_lines(test));
  return tests.empty() ? "" : fmt::format(" when {}", fmt::join(tests, " and "));
}

void FlowEffects::add(Side side, const Event& event, std::string label, const std::string& amount,
                      bool is_sure) {
  const bool is_call_or_store = !is_take(event) && !is_release(event);
  if (!is_call_or_store && !event.resource.is_block())
    label += event.resource.kind == code::Resource::Kind::cell ? " cells" : " references";
  if (!is_call_or_store && !is_sure) label = "maybe " + label;
  const bool is_as_before =
      is_resized(side, event) || (!is_sure && is_take(event) && !is_one_more(side, event));
  effects_.push_back(
      {.label = std::move(label),
       .amount = exact_text(amount, builds_.symbol(Side::now, functions_.now)) + when_text(event.when),
       .place = place(side, event),
       .is_sure = is_sure,
       .resized = side == Side::now && is_as_before ? std::optional(event.at) : std::nullopt});
}

void FlowEffects::add_take(const Event& take, std::string_view verb) {
  const auto is_no_smaller = [&](const Event& was) {
    return is_take(was) && was.what == take.what && was.when == take.when && was.repeats == take.repeats &&
           exceeds(terms_, amount_of(take), amount_of(was))->is(0) && std::ranges::count(matched_, &was) == 0;
  };
  const Events& released = verb == label::takes ? difference_.unmatched.then : difference_.lasting.then;
  if (const auto was = std::ranges::find_if(released, is_no_smaller); was != released.end())
    return matched_.push_back(&*was);
  add(Side::now, take, std::string(verb), difference_.unknowns.text(amount_of(take)),
      judge_.is_sure(Side::now, take));
}

void FlowEffects::add_lost_release(const Event& release) {
  const Event* take = judge_.take_of(release);
  const auto is_its_like = [&](const Event& event) {
    return is_release(event) && event.what == release.what;
  };
  const bool may_be_same = take == nullptr && !is_one_more(Side::then, release) &&
                           std::ranges::any_of(difference_.unmatched.now, is_its_like);
  const bool is_sure = !may_be_same && judge_.is_sure(Side::then, release);
  if (take != nullptr && is_lost(*take)) {
    add(Side::then, release, std::string(label::leaks), difference_.unknowns.text(amount_of(*take)), is_sure);
  } else {
    add(Side::then, release, "stops freeing", release.name + (release.object == nullptr ? "()" : ""),
        is_sure);
  }
}

void FlowEffects::add_doubt(Side side, const Event& event) {
  const std::optional<Unknown> doubt = doubts_.about(side, event);
  if (!doubt || doubt->concern != Unknown::Concern::doubt) return;
  std::vector<std::string> values;
  values.reserve(event.values.size());
  for (const Term value : event.values) values.push_back(difference_.unknowns.text(value));
  std::string amount = is_call(event)
                           ? fmt::format("{}({})", callee_name(side, event), fmt::join(values, ", "))
                           : fmt::format("({}) in {}", fmt::join(values, ", "), event.name);
  if (!event.repeats->is(1)) amount += fmt::format(" * ({})", difference_.unknowns.text(event.repeats));
  const std::string verb = side == Side::now ? (is_call(event) ? "calls" : "stores")
                                             : (is_call(event) ? "stops calling" : "stops storing");
  add(side, event, verb, amount, /*is_sure=*/false);
  if (!event.steers.size || is_one_more(side, event)) return;
  effects_.back().is_of_size = !is_call(event);
  if (is_call(event) && side == Side::now) effects_.back().resized = event.at;
}

std::vector<Effect> FlowEffects::list() {
  Bytes taken = 0;
  Bytes saved = 0;
  const bool has_higher_peak = difference_.higher_peak() != nullptr;
  for (Event take : difference_.unmatched.now) {
    if (!is_take(take)) continue;
    taken += take.resource.is_block() ? typical(take) : 0;
    for (const Event& kept : difference_.lasting.now) {
      if (is_take(kept) && kept.at == take.at && kept.object == take.object)
        take.when = conditions_.without(take.when, kept.when);
    }
    if (take.when != code::never && take.resource.is_block() && has_higher_peak) add_take(take, label::takes);
  }
  for (const Side side : {Side::now, Side::then}) {
    for (const Event& event : difference_.lasting[side]) {
      if (saves(side, event) && !is_resized(side, event)) saved += typical(event);
      if (side == Side::now && is_take(event)) add_take(event, is_lost(event) ? label::leaks : label::keeps);
      if (side == Side::then && is_release(event)) add_lost_release(event);
    }
    for (const Event& event : difference_.unmatched[side]) add_doubt(side, event);
  }
  const CodePlace whole = place(Side::now, {.at = {functions_.now, support::no_index}});
  const bool can_be_walked =
      flows_.now.events.size() + flows_.then.events.size() <= code::limits::ordered_events;
  const Bytes rise = has_higher_peak && can_be_walked ? peak_of(Side::now) - peak_of(Side::then) : 0;
  if (rise > taken)
    effects_.push_back({.label = "holds more", .amount = std::to_string(rise), .place = whole});
  effects_.push_back({.label = std::string(Effect::saves), .amount = std::to_string(saved), .place = whole});
  return std::move(effects_);
}

}  // namespace memcontract::compare
