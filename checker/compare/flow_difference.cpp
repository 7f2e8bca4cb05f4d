#include "checker/compare/flow_difference.hpp"

#include <algorithm>

#include "checker/code/limits.hpp"
#include "checker/code/summaries.hpp"
#include "checker/compare/sizes.hpp"

namespace memcontract::compare {
namespace {

using code::Condition;
using code::Event;
using code::never;
using support::Hasher;

Hasher what_it_does(const Event& event) {
  return Hasher()
      .add(static_cast<int>(event.kind))
      .add(event.what)
      .add(event.resource.is_block())
      .add(event.object == nullptr)
      .add(event.repeats->id);
}

Hasher with_sizes(const Event& event) {
  Hasher key = what_it_does(event).add(event.bytes == nullptr ? 0 : event.bytes->id);
  for (const Term value : event.values) key.add(value->id);
  return key;
}

void drop_cancelled(Events& events) {
  std::erase_if(events, [](const Event& event) { return event.when == never; });
}

}  // namespace

bool may_keep(const Event& call) {
  return call.summary.keep_distance <= code::limits::near_calls;
}

bool may_release(const Event& call) {
  return call.summary.release_distance <= code::limits::near_calls;
}

FlowDifference::FlowDifference(const Builds& both, code::Unknowns& table, Both<code::Flow> read,
                               std::size_t most_events)
    : builds(both),
      unknowns(table),
      flows(std::move(read)),
      budget(code::limits::function_solver_steps),
      solver(table.terms, budget, [](std::uint64_t) { return 1; }),
      terms_(table.terms),
      conditions_(table.conditions) {
  add_implied_takes();
  // What crashed the release is nothing that an app has done, and a build that halts needs no more heap.
  for (const auto& [pointer, when] : flows.then.reads_through) {
    const Term is_null = unknowns.is_null(pointer);
    if (flows.now.tests.contains(is_null))
      flows.then.halts =
          conditions_.either(flows.then.halts, conditions_.both(when, conditions_.of(is_null)));
  }
  const Condition halts = conditions_.either(flows.then.halts, flows.now.halts);
  for (const Side side : both_sides) {
    count_scratch_once(flows[side].events);
    unmatched[side] = flows[side].events;
  }
  cancel_alike(unmatched, [](const Event& event) {
    return with_sizes(event).add(event.detail).add(event.when).digest();
  });
  cancel_alike(unmatched, [](const Event& event) {
    return with_sizes(event).add(event.resource.holder.identity).add(event.when).digest();
  });
  cancel_alike(unmatched, [](const Event& event) { return with_sizes(event).add(event.when).digest(); });
  cancel_alike(unmatched, [](const Event& event) { return with_sizes(event).digest(); });
  if (unmatched.then.size() + unmatched.now.size() > most_events)
    throw code::LimitReached("it differs in too much");
  cancel_smaller();
  for (const Side side : both_sides) {
    for (Event& event : unmatched[side]) {
      event.when = conditions_.without(event.when, halts);
      if (!is_possible(event.when)) event.when = never;
    }
    drop_cancelled(unmatched[side]);
    lasting[side] = unmatched[side];
    for (Event& take : lasting[side]) {
      for (Event& release :
           is_take(take) && take.object != nullptr ? std::span(lasting[side]) : std::span<Event>()) {
        if (is_release(release) && release.object == take.object && release.repeats == take.repeats)
          code::cancel(conditions_, take, release);
      }
    }
    drop_cancelled(lasting[side]);
  }
  Both<Events> whatever_size = unmatched;
  cancel_alike(whatever_size, [](const Event& event) {
    const bool is_sized =
        event.kind != Event::Kind::store && (event.steers.size || !event.steers.choice) && !event.is_unknown;
    return (is_sized ? what_it_does(event) : with_sizes(event)).digest();
  });
  is_of_sizes_ = !is_empty() && whatever_size.then.empty() && whatever_size.now.empty();
}

/// If either version releases what a callee gives, then that callee hands something out, though its summary
/// may not reach so far.
void FlowDifference::add_implied_takes() {
  std::map<support::Digest, code::Resource> handed_out;
  for (const Side side : both_sides) {
    for (const Event& event : flows[side].events) {
      if (is_release(event) && event.object != nullptr && event.object->is(code::Source::result))
        handed_out.try_emplace(event.what, event.resource);
    }
  }
  for (const Side side : both_sides) {
    Events all;
    for (const Event& event : flows[side].events) {
      all.push_back(event);
      const auto found = handed_out.find(event.what);
      if (!is_call(event) || event.summary.result || found == handed_out.end()) continue;
      if (found->second.is_block() && event.callee != support::no_index && !event.is_unknown &&
          !builds.graph(side).effects(event.callee).allocates)
        continue;
      all.push_back({.when = event.when,
                     .repeats = event.repeats,
                     .at = event.at,
                     .what = event.what,
                     .detail = event.detail,
                     .name = event.name,
                     .callee = event.callee,
                     .resource = found->second,
                     .object = event.result,
                     .is_sure = false});
    }
    flows[side].events = std::move(all);
  }
}

/// What each round of a loop takes and releases is held only once at a time.
void FlowDifference::count_scratch_once(Events& events) {
  const Term once = terms_.constant(code::size_bits, 1);
  for (Event& take : events) {
    if (!is_take(take) || take.object == nullptr || take.repeats == once) continue;
    const auto undoes_it = [&, repeats = take.repeats](const Event& event) {
      return is_release(event) && event.object == take.object &&
             (event.repeats == repeats || event.repeats == once);
    };
    Condition released = never;
    for (const Event& event : events)
      released = conditions_.either(released, undoes_it(event) ? event.when : never);
    const bool is_released_in_loop = std::ranges::any_of(
        events, [&](const Event& event) { return undoes_it(event) && event.repeats != once; });
    if (!is_released_in_loop || !conditions_.implies(take.when, released)) continue;
    take.may_be_skipped = !take.repeats->is_constant();
    for (Event& event : events) event.repeats = undoes_it(event) ? once : event.repeats;
    take.repeats = once;
  }
}

void FlowDifference::cancel_alike(Both<Events>& events,
                                  const std::function<support::Digest(const Event&)>& key_of) {
  std::unordered_map<support::Digest, std::vector<Event*>> released;
  for (Event& event : events.then) released[key_of(event)].push_back(&event);
  for (Event& event : events.now) {
    for (Event* was : released[key_of(event)]) {
      if (event.when != never && was->when != never) code::cancel(conditions_, event, *was);
    }
  }
  for (const Side side : both_sides) drop_cancelled(events[side]);
}

/// The same call with a shorter text or in fewer rounds, and a smaller number in a field that only sizes.
bool FlowDifference::is_no_larger(const Event& was, const Event& now) {
  const Condition both = conditions_.both(was.when, now.when);
  if (was.values.size() != now.values.size() || both == never) return false;
  if (is_call(now) && was.repeats != now.repeats) {
    const bool is_harmless = !may_release(now) && !is_possible(both, terms_.less(was.repeats, now.repeats));
    if (!is_harmless && (may_keep(now) || may_release(now) || now.is_unknown)) return false;
  }
  return std::ranges::equal(was.values, now.values, [&](Term before, Term after) {
    if (before == after || before->bits != after->bits) return before == after;
    const Term growth = terms_.subtract(after, before);
    if (after->has(code::Source::address))
      return growth->is_constant() && code::as_signed(growth->value, growth->bits) < 0;
    const bool only_sizes = now.kind == Event::Kind::store && !now.steers.choice;
    return !is_possible(both,
                        only_sizes ? terms_.less(before, after) : terms_.negate(terms_.equal(before, after)));
  });
}

void FlowDifference::cancel_smaller() {
  for (Event& now : unmatched.now) {
    for (Event& was : unmatched.then) {
      if (now.kind != was.kind) continue;
      // A block that is found in another way is still the one in that field.
      const support::Digest holder = now.resource.holder.identity;
      const bool frees_same_field = is_release(now) && holder != 0 &&
                                    holder == was.resource.holder.identity && now.bytes == nullptr &&
                                    was.bytes == nullptr && now.repeats == was.repeats;
      const bool passes_no_more =
          now.kind >= Event::Kind::call && now.what == was.what && is_no_larger(was, now);
      if (frees_same_field || passes_no_more) code::cancel(conditions_, now, was);
    }
  }
}

bool FlowDifference::is_possible(Condition when, Term goal) {
  if (when == never || (goal != nullptr && goal->is(0))) return false;
  const auto [entry, added] = possible_.try_emplace({when, goal});
  Assignment values;
  const bool is_too_long =
      goal == nullptr && added && conditions_.tests_in(when).size() > code::limits::tests_of_a_path;
  if (added)
    entry->second =
        is_too_long || solver.solve({conditions_.term(when), goal == nullptr ? terms_.truth(true) : goal}, {},
                                    values) != Answer::impossible;
  return entry->second;
}

Term FlowDifference::cost(const Event& event) {
  const code::Resource& resource = event.resource;
  if (!resource.is_block()) return terms_.constant(code::size_bits, std::max<Bytes>(resource.count, 1));
  if (event.bytes != nullptr) {
    const bool is_one_request = resource.root != nullptr && resource.count == 1;
    return is_one_request ? heap_cost(terms_, builds.heap_of(*resource.root), event.bytes) : event.bytes;
  }
  const Term size = unknowns.find(code::Source::input, 16, Hasher().add("size").add(event.what),
                                  [&] { return code::Unknown{.name = "the size of " + event.name}; });
  return terms_.add(terms_.resize(size, code::size_bits), terms_.constant(code::size_bits, 1));
}

Term FlowDifference::total(const Event& event, Condition when) {
  return terms_.select(conditions_.term(when), terms_.multiply(cost(event), event.repeats),
                       terms_.constant(code::size_bits, 0));
}

bool FlowDifference::may_keep_more() {
  std::map<support::Digest, Both<Term>> pools;  // what costs is added to `now`, and what saves to `then`
  TermList parts;
  const Term zero = terms_.constant(code::size_bits, 0);
  for (const Side side : both_sides) {
    for (const Event& event : lasting[side]) {
      const bool is_saving = saves(side, event) && event.is_sure;
      if (!costs(side, event) && !is_saving) continue;
      Term& sum = pools.try_emplace(event.resource.pool, Both<Term>{zero, zero})
                      .first->second[is_saving ? Side::then : Side::now];
      sum = terms_.add(sum, total(event, event.when));
      parts.insert(parts.end(), {cost(event), event.repeats, terms_.multiply(cost(event), event.repeats)});
    }
  }
  const Term is_honest = terms_.all(without_overflow(terms_, parts));
  return std::ranges::any_of(pools, [&](const auto& pool) {
    const Both<Term>& sums = pool.second;
    return sums.now != zero &&
           is_possible(code::always, terms_.both(exceeds(terms_, sums.now, sums.then), is_honest));
  });
}

/// The bytes that are held after each event, counted from the function's start, on the paths of `when`.
TermList FlowDifference::live_after_each(const std::vector<const Event*>& events, Condition when) {
  TermList live = {terms_.constant(code::size_bits, 0)};
  for (const Event* event : events) {
    const bool counts = !is_call(*event) && conditions_.overlap(event->when, when);
    const Term amount = counts ? total(*event, conditions_.given(event->when, when)) : live.front();
    live.push_back(is_take(*event) ? terms_.add(live.back(), amount) : terms_.subtract(live.back(), amount));
  }
  return live;
}

const Event* FlowDifference::higher_peak() {
  Both<std::vector<const Event*>> order;
  TermList sizes;
  for (const Side side : both_sides) {
    for (const Event& event : flows[side].events) {
      const bool may_take = is_call(event) && (may_keep(event) || event.summary.scratch > 0 ||
                                               (event.summary.result && event.summary.result->is_block()));
      const bool counts = (is_take(event) || is_release(event)) && event.resource.is_block();
      if (may_take || counts) order[side].push_back(&event);
      if (counts)
        sizes.insert(sizes.end(), {cost(event), event.repeats, terms_.multiply(cost(event), event.repeats)});
    }
  }
  const auto has_release = [](const std::vector<const Event*>& events) {
    return std::ranges::any_of(events, [](const Event* event) { return is_release(*event); });
  };
  const auto key_of = [](const Event* event) { return with_sizes(*event).digest(); };
  const auto is_of_block = [](const Event& event) {
    return (is_take(event) || is_release(event)) && event.resource.is_block();
  };
  const bool is_as_before = std::ranges::equal(order.then, order.now, {}, key_of, key_of) &&
                            std::ranges::none_of(unmatched.now, is_of_block) &&
                            std::ranges::none_of(unmatched.then, is_of_block);
  if (is_as_before || (!has_release(order.then) && !has_release(order.now))) return nullptr;
  if (order.now.size() > code::limits::ordered_events) {
    const auto first = std::ranges::mismatch(order.then, order.now, {}, key_of, key_of).in2;
    return first == order.now.end() ? order.now.back() : *first;
  }
  const Term is_honest = terms_.all(without_overflow(terms_, sizes));
  const Condition halts = conditions_.either(flows.then.halts, flows.now.halts);
  for (std::size_t i = 0; i < order.now.size(); ++i) {
    const Event& moment = *order.now[i];
    if (is_release(moment)) continue;
    const Condition when = conditions_.without(moment.when, halts);
    const Term held = live_after_each(order.now, when)[i + 1];
    const TermList before = live_after_each(order.then, when);
    // What a callee takes comes on top of what is held, so that counts only against the same call.
    TermList above = is_call(moment) ? TermList() : TermList{exceeds(terms_, held, before.front())};
    for (std::size_t j = 0; j < order.then.size(); ++j) {
      const Event& was = *order.then[j];
      const bool is_comparable = is_call(moment)
                                     ? is_call(was) && was.what == moment.what
                                     : is_take(was) && (!was.may_be_skipped || moment.may_be_skipped);
      if (is_comparable && conditions_.overlap(was.when, when))
        above.push_back(exceeds(terms_, held, before[j + 1]));
    }
    if (!above.empty() && is_possible(when, terms_.both(terms_.all(above), is_honest))) return &moment;
  }
  return nullptr;
}

bool FlowDifference::has_other_result() {
  const Condition both_return = conditions_.both(flows.then.returns, flows.now.returns);
  return !std::ranges::equal(flows.then.results, flows.now.results, [&](Term was, Term now) {
    // Which object it gives says nothing, unless that is one of the program's own, such as a string.
    const auto is_any_object = [&](Term result) {
      bool has_pointer = false;
      code::walk({result}, [&](Term part) {
        has_pointer = has_pointer || (part->kind == code::Node::Kind::variable && unknowns[part].is_pointer);
        return part->bits > 1;
      });
      return has_pointer && !result->has(code::Source::address);
    };
    if (is_any_object(was) || is_any_object(now)) return true;
    was = unknowns.without_layout(was);
    now = unknowns.without_layout(now);
    return was == now ||
           (was->bits == now->bits && !is_possible(both_return, terms_.negate(terms_.equal(was, now))));
  });
}

std::ptrdiff_t FlowDifference::count_like(Side side, const Event& event) const {
  return std::ranges::count_if(flows[side].events, [&](const Event& each) {
    return each.kind == event.kind && each.what == event.what;
  });
}

}  // namespace memcontract::compare
