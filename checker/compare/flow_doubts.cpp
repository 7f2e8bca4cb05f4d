#include "checker/compare/flow_doubts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/code/limits.hpp"

namespace memcontract::compare {

using code::Event;
using support::no_index;

/// How an event differs from those like it in the other version; empty if there are none.
std::string_view FlowDoubts::difference_from_its_like(Side side, const Event& event) {
  if (is_one_more(side, event)) return "";
  for (const Event& was : difference_.unmatched[other(side)]) {
    if (was.kind != event.kind || was.what != event.what || !conditions_.overlap(was.when, event.when))
      continue;
    return was.repeats != event.repeats ? "in a loop that may go round more or less often"
                                        : "with other arguments";
  }
  return "under other conditions";
}

Unknown FlowDoubts::weighed(Unknown doubt, const Event& event) {
  const std::string_view how = difference_from_its_like(Side::now, event);
  // Other arguments in a function that nobody edited are most often names that were numbered anew.
  const bool is_edited = builds_.symbol(Side::then, functions_.then).source_digest !=
                         builds_.symbol(Side::now, functions_.now).source_digest;
  doubt.asks_for_more = how.empty() || (how == "with other arguments" && is_edited);
  if (is_new_error(event)) {
    doubt.reason = "it only reports an error, behind a new test";
    doubt.concern = Unknown::Concern::out_of_reach;
  }
  return doubt;
}

std::optional<Unknown> FlowDoubts::about_other_numbers() {
  std::multiset<std::pair<support::Digest, support::Digest>> released;
  for (const Event& call : flows_.then.events) released.emplace(call.what, call.other_numbers);
  for (const Event& call : flows_.now.events) {
    if (!is_call(call) || call.summary.keep_distance == code::LiveCalls::far || call.other_numbers == 0 ||
        !released.extract({call.what, call.other_numbers}).empty() || is_one_more(Side::now, call))
      continue;
    return Unknown(place(Side::now, call), fmt::format("calls {}() with other numbers", call.name),
                   "it can allocate, though they are not known to decide that",
                   Unknown::Concern::out_of_reach);
  }
  return std::nullopt;
}

std::optional<Unknown> FlowDoubts::about_cost(Side side, const Event& event) {
  const std::string_view how = difference_from_its_like(side, event);
  const std::string reason =
      may_have_moved(event) ? "another function now does the opposite, which may or may not make up for it"
                            : "no path was found on which that is sure to cost more, and none was ruled out";
  if (side == Side::then) {
    const char* const verb = event.resource.is_block() ? "frees" : "releases";
    return Unknown(place(side, event),
                   how.empty() ? lost_release_text(event)
                               : fmt::format("{} {}{} {}", verb, event.object == nullptr ? "through " : "",
                                             event.object == nullptr ? event.name + "()" : event.name, how),
                   reason);
  }
  return weighed({place(side, event),
                  how.empty() ? fmt::format("has a new call of {}(), and may keep what it gets", event.name)
                              : fmt::format("calls {}(), which allocates, {}", event.name, how),
                  reason, is_new_result(event) ? Unknown::Concern::out_of_reach : Unknown::Concern::doubt},
                 event);
}

std::optional<Unknown> FlowDoubts::about(Side side, const Event& event) {
  if (event.kind == Event::Kind::store) return about_store(side, event);
  if (is_call(event)) return side == Side::now ? weighed(about_call(event), event) : about_lost_call(event);
  const bool is_new_cell =
      side == Side::now && is_take(event) && event.resource.kind == code::Resource::Kind::cell;
  if (!is_new_cell) return std::nullopt;
  return Unknown(place(side, event), fmt::format("takes a cell from {}()", event.name), "it does not keep it",
                 Unknown::Concern::out_of_reach);
}

std::optional<Unknown> FlowDoubts::about_callback(Side side, const Event& store) {
  const bool matters = side == Side::now ? may_keep(store) || store.summary.result : may_release(store);
  if (!matters || !is_one_more(side, store)) return std::nullopt;
  return Unknown(place(side, store),
                 fmt::format("{} stores {}", side == Side::now ? "now" : "no longer", store.name),
                 side == Side::now ? "that function can allocate" : "that function can free");
}

std::optional<Unknown> FlowDoubts::about_store(Side side, const Event& event) {
  const std::string_view how = difference_from_its_like(side, event);
  if (event.is_callback) return about_callback(side, event);
  const Term value = event.values.front();
  if (!event.steers.choice && (side == Side::now ? value->is(0) : !how.empty())) return std::nullopt;
  if (event.is_index && side == Side::now)
    return Unknown(place(side, event),
                   fmt::format("chooses the element of {} that it replaces in another way", event.name),
                   "that decides how many blocks are held there");
  const bool is_replaced = std::ranges::any_of(difference_.unmatched[other(side)],
                                               [&](const Event& each) { return each.what == event.what; });
  const std::string change =
      side == Side::now ? fmt::format("now stores {} in {}{}", difference_.unknowns.text(value), event.name,
                                      how.starts_with("under") ? " under other conditions" : "")
      : how.empty() && !is_replaced
          ? fmt::format("no longer stores {} in {}", difference_.unknowns.text(value), event.name)
          : fmt::format("stores in {} under other conditions", event.name);
  // A limit, a flag that is set, and a count are worth a look. Other values are data, which only runs
  // follow.
  const bool counts = value->kind == code::Node::Kind::sum && value->operands.size() == 1 &&
                      value->operands.front()->is(code::Source::load);
  const bool is_other_limit = how == "with other arguments" && value->is_constant();
  const bool is_flag_or_count =
      event.steers.is_tested_there && (counts || value->is_constant() || value->is(code::Source::parameter));
  const bool is_other_size = event.steers.size && !how.starts_with("under");
  return Unknown(place(side, event), change,
                 event.steers.size ? "the size of a request is made from it"
                                   : "it decides whether a block is taken or released",
                 is_other_limit || is_flag_or_count || is_other_size ? Unknown::Concern::doubt
                                                                     : Unknown::Concern::out_of_reach);
}

bool FlowDoubts::passes_other_constant(const Event& call) const {
  const auto is_same_or_constant = [](Term before, Term after) {
    return before == after || after->is_constant() || after->has(code::Source::address);
  };
  return std::ranges::any_of(difference_.unmatched.then, [&](const Event& was) {
    return is_call(was) && was.what == call.what &&
           std::ranges::equal(was.values, call.values, is_same_or_constant);
  });
}

/// Whether a call has smaller numbers than one of the release's, where they are or may be sizes.
bool FlowDoubts::asks_for_less(const Event& call) {
  const auto is_no_larger = [&](Term before, Term after) {
    const Term growth = before->bits == after->bits ? terms_.subtract(after, before) : nullptr;
    return growth != nullptr && growth->is_constant() && code::as_signed(growth->value, growth->bits) <= 0;
  };
  return call.steers.size && std::ranges::any_of(difference_.unmatched.then, [&](const Event& was) {
           return is_call(was) && was.what == call.what && conditions_.implies(call.when, was.when) &&
                  std::ranges::equal(was.values, call.values, is_no_larger);
         });
}

Unknown FlowDoubts::about_call(const Event& call) {
  const std::string_view how = difference_from_its_like(Side::now, call);
  const std::string change = how.empty() ? fmt::format("has a new call of {}()", call.name)
                                         : fmt::format("calls {}() {}", call.name, how);
  if (call.is_unknown) {
    return Unknown(place(Side::now, call), change,
                   fmt::format("the build has no source of {}(), so what it takes is not known", call.name),
                   how.starts_with("under") ? Unknown::Concern::out_of_reach : Unknown::Concern::doubt);
  }
  const code::Summary& summary = call.summary;
  const bool makes_block = summary.result && summary.result->is_block();
  const bool may_take = may_keep(call) || summary.scratch > 0 || makes_block;
  const bool has_other_values = how == "with other arguments";
  // One that replaces what it took before costs no more for being called at other times.
  const bool only_replaces = may_release(call) && !how.empty() && !has_other_values;
  const bool mostly_releases =
      summary.keep_distance == code::limits::near_calls && !makes_block &&
      summary.release_distance < summary.keep_distance && summary.scratch == 0 &&
      (call.callee == no_index || !builds_.symbol(Side::now, call.callee).in_library);
  if (mostly_releases)
    return Unknown(place(Side::now, call), change, "what it may take lies too many calls away",
                   Unknown::Concern::out_of_reach);
  if (has_other_values && asks_for_less(call))
    return Unknown(place(Side::now, call), change, "they are smaller, and what they size was not followed",
                   Unknown::Concern::out_of_reach);
  const auto is_same_call = [&](const Event& was) {
    return is_call(was) && was.what == call.what && was.values == call.values &&
           conditions_.implies(call.when, was.when);
  };
  if (summary.scratch > 0 && !may_keep(call) && !makes_block &&
      std::ranges::any_of(flows_.then.events, is_same_call))
    return Unknown(place(Side::now, call), change, "it gives back what it takes, as it did before",
                   Unknown::Concern::out_of_reach);
  // One that takes nothing itself can only store them, which is plain to see for a constant.
  if (has_other_values && (may_take || passes_other_constant(call)))
    return Unknown(place(Side::now, call), change,
                   call.steers.size ? "the size of a request is made from them"
                                    : "they decide whether a block is taken or released");
  if (may_take && !only_replaces) {
    const Bytes least = makes_block ? summary.result->least : summary.scratch;
    return Unknown(place(Side::now, call), change + ", which can allocate",
                   least > 1 ? fmt::format("it takes at least {} bytes", least)
                             : "whether it does depends on what it finds");
  }
  return Unknown(place(Side::now, call), change, "what that does to a heap lies too many calls away",
                 Unknown::Concern::out_of_reach);
}

std::optional<Unknown> FlowDoubts::about_lost_call(const Event& call) {
  const std::string_view how = difference_from_its_like(Side::then, call);
  if (how == "with other arguments") return std::nullopt;
  const auto is_object = [&](Term each) {
    return each->kind == code::Node::Kind::variable && !each->is(code::Source::address) &&
           difference_.unknowns[each].is_pointer;
  };
  const bool is_given_block = std::ranges::any_of(call.objects, is_object);
  const bool may_free =
      may_release(call) && !call.summary.released && (!may_keep(call) || call.summary.tends_heap);
  const std::string change = how.empty() ? fmt::format("has lost a call of {}(), which can free", call.name)
                                         : fmt::format("calls {}(), which can free, {}", call.name, how);
  if (!may_free && !(call.is_unknown && is_given_block && how.empty())) {
    const bool may_free_further_in =
        !call.summary.is_exact && !call.summary.released &&
        (call.callee == no_index || builds_.graph(Side::then).effects(call.callee).frees) &&
        call.summary.release_distance > code::limits::near_calls;
    if (!may_free_further_in) return std::nullopt;
    return Unknown(place(Side::then, call), change, "what that does to a heap lies too many calls away",
                   Unknown::Concern::out_of_reach);
  }
  return Unknown(place(Side::then, call), change,
                 call.is_unknown ? fmt::format("the build has no source of {}()", call.name)
                                 : "whether it does depends on what it finds");
}

}  // namespace memcontract::compare
