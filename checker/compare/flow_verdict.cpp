#include "checker/compare/flow_verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checker/code/limits.hpp"
#include "checker/compare/evidence.hpp"
#include "checker/compare/sizes.hpp"

namespace memcontract::compare {
namespace {

using code::Condition;
using code::Event;
using code::never;
using Concern = Unknown::Concern;
using support::Index;
using support::no_index;

/// What tells where a take or a release may have moved: its holder, or else its callee within one file.
support::Digest trail_of(const Event& event, const code::Symbol& function) {
  const support::Digest holder = event.resource.holder.identity;
  return holder != 0 ? holder
                     : support::Hasher()
                           .add(event.what)
                           .add(function.file)
                           .add(event.bytes == nullptr ? 0 : event.resource.least)
                           .digest();
}

/// The calls whose results this build stores in a field.
std::vector<code::CodeRef> calls_stored_in(const Builds& builds, support::Digest holder) {
  std::vector<code::CodeRef> calls;
  const code::CallGraph& graph = builds.graph(Side::now);
  for (Index place = 1; place < graph.program.places.size() && calls.empty(); ++place) {
    if (builds.matching.place_identity(Side::now, place) != holder) continue;
    for (const code::CodeRef store : graph.memory.stored_in(place)) {
      const code::Symbol& function = graph.program.symbols[store.symbol];
      if (function.instructions[store.instruction].op != code::Op::store) continue;
      const Index stored = function.operands(store.instruction)[1];
      if (function.instructions[stored].op == code::Op::call) calls.push_back({store.symbol, stored});
    }
  }
  return calls;
}

std::string counted(Bytes count, std::string_view noun) {
  return fmt::format("{} more {}{}", count == 1 ? "one" : std::to_string(count), noun, count == 1 ? "" : "s");
}

class FlowJudge {
 public:
  FlowJudge(FlowDifference& difference, Both<Index> functions, const Savings& savings)
      : difference_(difference),
        builds_(difference.builds),
        flows_(difference.flows),
        terms_(difference.unknowns.terms),
        conditions_(difference.unknowns.conditions),
        functions_(functions),
        savings_(savings) {
    for (const Side side : both_sides) {
      TermList tests;
      for (const auto& [test, callee] : flows_[side].callee_tests) tests.push_back(test);
      for (const Term input : code::variables_in(tests)) tested_[side].insert(input);
    }
  }

  Verdict run() {
    std::erase_if(difference_.lasting.then, [&](const Event& event) {
      return is_release(event) && event.bytes == nullptr &&
             savings_.no_longer_filled.contains(event.resource.holder.identity);
    });
    std::optional<Unknown> gravest;
    const auto note = [&](std::optional<Unknown> found) {
      if (found && (!gravest || found->concern < gravest->concern)) gravest = std::move(found);
    };
    if (difference_.may_keep_more()) {
      for (const bool of_blocks : {true, false}) {
        if (auto more = find_more(difference_.lasting, of_blocks, Goal::kept)) return *more;
      }
      for (const Side side : {Side::now, Side::then}) {
        for (const Event& event : difference_.lasting[side])
          note(costs(side, event) ? doubt_about_cost(side, event) : std::nullopt);
      }
    }
    if (auto more = find_lost_call()) return *more;
    if (const Event* moment = difference_.higher_peak()) {
      if (auto more = find_more(difference_.unmatched, /*of_blocks=*/true, Goal::taken)) return *more;
      note(Unknown(place(Side::now, *moment), fmt::format("may hold more when it calls {}()", moment->name),
                   "it takes and releases its blocks in another order, or with other sizes"));
    }
    for (const Side side : {Side::now, Side::then}) {
      for (const Event& event : difference_.unmatched[side]) note(doubt_about(side, event));
      if (!flows_[side].gap.empty())
        note(Unknown(place_of(builds_, {functions_.now, no_index}), "changed", flows_[side].gap,
                     Concern::out_of_reach));
    }
    if (gravest) return *gravest;
    if (difference_.is_empty()) return Same();
    return NoMore("on every path it takes no more, and releases no less");
  }

 private:
  enum class Goal { kept, taken };

  /// An event that costs, on the paths on which that is sure.
  struct Culprit {
    Side side = Side::now;
    const Event* event = nullptr;
    Condition when = never;
  };

  /// Both versions make it. So too a test in a callee that they call as often, if it is of what both test.
  [[nodiscard]] bool is_shared(Term test) const {
    if (flows_.then.tests.contains(test) && flows_.now.tests.contains(test)) return true;
    return std::ranges::any_of(both_sides, [&](Side side) {
      const auto found = flows_[side].callee_tests.find(test);
      const auto is_tested_by_both = [&](Term input) { return tested_[other(side)].contains(input); };
      return found != flows_[side].callee_tests.end() &&
             flows_.then.looked_into.count(found->second) == flows_.now.looked_into.count(found->second) &&
             std::ranges::all_of(code::variables_in({test}), is_tested_by_both);
    });
  }

  /// Whether its side has more of its kind than the other.
  [[nodiscard]] bool is_one_more(Side side, const Event& event) const {
    return difference_.count_like(side, event) > difference_.count_like(other(side), event);
  }

  /// A test of something that both builds have, and not for one more case of it.
  [[nodiscard]] bool can_old_apps_meet(Term test) const {
    const bool is_for_case =
        test->is(code::Op::equal) && test->operands[1]->is_constant() && !test->operands[1]->is(0);
    return !is_for_case && std::ranges::none_of(code::variables_in({test}), [&](Term input) {
      return difference_.unknowns[input].is_one_sided;
    });
  }

  /// This build's take of what the release released here; or null.
  [[nodiscard]] const Event* own_take(const Event& release) const {
    const code::Holder& holder = release.resource.holder;
    const auto found = std::ranges::find_if(flows_.now.events, [&](const Event& event) {
      const bool is_same = release.object != nullptr
                               ? event.object == release.object
                               : holder.identity != 0 && event.resource.holder.identity == holder.identity;
      return is_take(event) && is_same && conditions_.overlap(event.when, release.when);
    });
    return found == flows_.now.events.end() ? nullptr : &*found;
  }

  [[nodiscard]] bool is_returned(Term object) const {
    return std::ranges::count(flows_.now.handovers, code::Handover{object}) > 0;
  }

  /// Whether this build gives the object to something that the release did not, which may release it.
  /// A callee that keeps a counted thing takes a reference of its own.
  [[nodiscard]] bool is_handed_over_anew(const Event& release) const {
    return std::ranges::any_of(flows_.now.handovers, [&](const code::Handover& each) {
      const bool may_own_it = each.way != code::Handover::Way::call || release.resource.is_block();
      return each.object == release.object && may_own_it &&
             std::ranges::count(flows_.then.handovers, each) == 0;
    });
  }

  [[nodiscard]] bool may_have_moved(const Event& event) const {
    return savings_.holders.contains(trail_of(event, builds_.symbol(Side::now, functions_.now)));
  }

  Condition on_some_path(Condition when) {
    return conditions_.negate(
        conditions_.regardless_of(conditions_.negate(when), [&](Term test) { return !is_shared(test); }));
  }

  /// The paths on which a call that only one version makes may make up for an event.
  Condition offset_by_calls(const Event& event, bool is_lost_here) {
    Condition offset = never;
    for (const Event& call : difference_.unmatched.now) {
      bool is_given = false;
      for (std::size_t i = 0; i < call.objects.size(); ++i)
        is_given =
            is_given || (call.objects[i] == event.object &&
                         (call.is_unknown || (call.summary.may_release & code::Summary::parameter(i)) != 0));
      const bool is_in_memory = event.object == nullptr || event.object->is(code::Source::load);
      if (is_call(call) && (is_given || (is_in_memory && may_release(call) && call.at != event.at)))
        offset = conditions_.either(offset, call.when);
    }
    for (const Event& call : is_lost_here ? std::span<Event>() : std::span(difference_.unmatched.then)) {
      const bool is_dropped = is_call(call) && is_one_more(Side::then, call);
      const bool is_its_own = is_release(event) && call.at == event.at;
      const bool may_have_taken = may_keep(call) || call.is_unknown ||
                                  (is_release(event) && !may_release(call) && call.summary.may_release == 0);
      if (is_dropped && !is_its_own && may_have_taken) offset = conditions_.either(offset, call.when);
    }
    return on_some_path(offset);
  }

  /// Where an event costs for sure.
  Condition sure_paths(Side side, const Event& event) {
    const bool is_result_of_cells =
        side == Side::now && !event.resource.is_block() && is_returned(event.object);
    if (!event.is_sure || is_result_of_cells || may_have_moved(event)) return never;
    if (side == Side::then && event.object != nullptr && is_handed_over_anew(event)) return never;
    const Event* taken = side == Side::then ? own_take(event) : nullptr;
    const auto must_not_matter = [&](Term test) {
      if (taken != nullptr) return !flows_.now.tests.contains(test) && !flows_.then.tests.contains(test);
      return !is_shared(test) &&
             !(is_one_more(side, event) && flows_[side].tests.contains(test) && can_old_apps_meet(test));
    };
    Condition when =
        conditions_.without(event.when, conditions_.either(flows_.now.raises, flows_.then.raises));
    if (taken != nullptr) when = conditions_.both(when, taken->when);
    // A test that was changed is two tests here, of which one may hold whenever the other does.
    const TermList tests = conditions_.tests_in(when);
    const auto is_only_in = [&](Side which) {
      return std::ranges::any_of(
          tests, [&](Term test) { return !is_shared(test) && flows_[which].tests.contains(test); });
    };
    const bool has_changed_test = is_only_in(Side::then) && is_only_in(Side::now);
    when = conditions_.regardless_of(
        when, [&](Term test) { return has_changed_test ? !is_shared(test) : must_not_matter(test); });
    return conditions_.without(when, offset_by_calls(event, taken != nullptr));
  }

  /// Bytes that are known well enough to be set against others.
  bool is_measured(const Event& saving, const std::vector<Culprit>& culprits) {
    if (!saving.resource.is_block() || (saving.is_exact && saving.bytes->is_constant())) return true;
    return saving.bytes != nullptr && std::ranges::any_of(culprits, [&](const Culprit& each) {
             const Event& cost = *each.event;
             const bool is_same_call =
                 cost.what == saving.what && cost.bytes == saving.bytes && cost.callee != no_index;
             return is_same_call || (cost.bytes != nullptr && saving.is_exact &&
                                     exceeds(terms_, saving.bytes, cost.bytes)->is(0));
           });
  }

  std::optional<More> find_more(const Both<Events>& events, bool of_blocks, Goal goal) {
    const auto counts = [&](const Event& event) {
      return event.resource.is_block() == of_blocks &&
             (is_take(event) || (goal == Goal::kept && is_release(event)));
    };
    std::vector<Culprit> culprits;
    for (const Side side : {Side::now, Side::then}) {
      for (const Event& event : events[side]) {
        if (costs(side, event) && counts(event)) culprits.push_back({side, &event, sure_paths(side, event)});
      }
    }
    // A block that is lost stays lost, whatever else the same path no longer takes.
    const auto is_lost = [&](const Culprit& each) {
      return each.side == Side::then && each.when != never && own_take(*each.event) != nullptr;
    };
    const bool has_leak = std::ranges::any_of(culprits, is_lost);
    if (has_leak) std::erase_if(culprits, std::not_fn(is_lost));
    // Beside an event that is one more, those that only have other conditions are left aside.
    const auto is_added = [&](const Culprit& each) {
      return each.when != never && is_one_more(each.side, *each.event);
    };
    const bool has_addition = !of_blocks && std::ranges::any_of(culprits, is_added);
    if (has_addition) std::erase_if(culprits, std::not_fn(is_added));
    Both<Term> sums = {terms_.constant(code::size_bits, 0), terms_.constant(code::size_bits, 0)};
    Condition unmeasured = never;
    for (const Side side : both_sides) {
      for (const Event& event : events[side]) {
        if (!saves(side, event) || !counts(event) || (has_leak && is_take(event)) ||
            (has_addition && !is_one_more(side, event)))
          continue;
        const Condition when = on_some_path(event.when);
        const bool is_counted =
            event.repeats->is_constant() || std::ranges::any_of(culprits, [&](const Culprit& each) {
              return exceeds(terms_, event.repeats, each.event->repeats)->is(0);
            });
        if (is_measured(event, culprits) && is_counted)
          sums.then = terms_.add(sums.then, difference_.total(event, when));
        else
          unmeasured = conditions_.either(unmeasured, when);
      }
    }
    TermList sizes;
    for (Culprit& each : culprits) {
      each.when = conditions_.without(each.when, unmeasured);
      if (each.when == never) continue;
      sums.now = terms_.add(sums.now, difference_.total(*each.event, each.when));
      sizes.insert(sizes.end(), {difference_.cost(*each.event), each.event->repeats});
    }
    TermList goals = without_overflow(terms_, sizes);
    goals.insert(goals.begin(), exceeds(terms_, sums.now, sums.then));
    // Each loop of unknown length goes round once, and each block of unknown size is as small as can be.
    for (const Term input : code::variables_in({sums.now, sums.then})) {
      if (input->is(code::Source::input))
        goals.push_back(terms_.equal(input, terms_.constant(input->bits, input->bits == 8 ? 1 : 0)));
    }
    Assignment values;
    if (sizes.empty() || difference_.solver.solve(goals, {}, values) != Answer::found) return std::nullopt;
    code::Valuation value_of = difference_.solver.valuation(values);
    std::erase_if(culprits, [&](const Culprit& each) { return value_of(conditions_.term(each.when)) == 0; });
    return describe(culprits, events,
                    {static_cast<Bytes>(value_of(sums.then)), static_cast<Bytes>(value_of(sums.now))}, goal,
                    value_of);
  }

  /// A call of this build's that opens the very object which the release's lost call closed; or null.
  const Event* opener_of(const Event& lost) {
    const auto opens_it = [&](const Event& event) {
      const auto is_its_object = [&](Term object) {
        return (object->is(code::Source::slot) || object->is(code::Source::result)) &&
               (object == event.result || std::ranges::count(event.objects, object) > 0);
      };
      return is_call(event) && event.what != lost.what && (may_keep(event) || event.summary.result) &&
             std::ranges::any_of(lost.objects, is_its_object) && conditions_.overlap(event.when, lost.when);
    };
    const auto found = std::ranges::find_if(flows_.now.events, opens_it);
    return found == flows_.now.events.end() ? nullptr : &*found;
  }

  /// A callee such as `file_close()` frees only if there is something to free, so its summary is sure of
  /// nothing. That the release called it shows that there can be, and now nothing takes its place.
  std::optional<More> find_lost_call() {
    for (const Event& lost : difference_.unmatched.then) {
      if (!is_call(lost) || !may_release(lost) || lost.summary.tends_heap || lost.summary.result ||
          may_have_moved(lost))
        continue;
      const Event* opener = opener_of(lost);
      if (opener == nullptr && (may_keep(lost) || !is_one_more(Side::then, lost) || lost.objects.empty()))
        continue;
      Condition when =
          conditions_.without(lost.when, conditions_.either(flows_.now.raises, flows_.then.raises));
      for (const Side side : both_sides) {
        for (const Event& event : difference_.unmatched[side]) {
          const bool may_release_it =
              is_release(event) ||
              (is_call(event) && may_release(event) && (event.what == lost.what || is_one_more(side, event)));
          const bool took_it =
              is_take(event) || (is_call(event) && may_keep(event) && event.what != lost.what);
          if (side == Side::now ? may_release_it : took_it && opener == nullptr)
            when = conditions_.without(when, on_some_path(event.when));
        }
      }
      const auto must_not_matter = [&](Term test) {
        if (is_shared(test)) return false;
        if (opener == nullptr) return !flows_.then.tests.contains(test);
        // If it could not be opened, there is nothing to close.
        return !flows_.now.tests.contains(test) ||
               std::ranges::count(code::variables_in({test}), opener->result) > 0;
      };
      when = conditions_.regardless_of(when, must_not_matter);
      Assignment values;
      if (when == never || difference_.solver.solve({conditions_.term(when)}, {}, values) != Answer::found)
        continue;
      code::Valuation value_of = difference_.solver.valuation(values);
      More more{.place = place(Side::then, lost),
                .change = fmt::format("no longer calls {}(), which frees", lost.name),
                .bytes = {0, 1}};
      add_path(more, {Side::then, &lost, when}, value_of);
      return more;
    }
    return std::nullopt;
  }

  /// A release that a new test skips is lost at that test.
  void add_path(More& more, const Culprit& culprit, code::Valuation& value_of) {
    for (const code::Turn turn : conditions_.path(culprit.when, value_of)) {
      const auto own = flows_.now.tests.find(turn.test);
      const bool is_new = own != flows_.now.tests.end() && !is_shared(turn.test);
      more.path.push_back({own != flows_.now.tests.end() ? place_of(builds_, own->second) : more.place,
                           difference_.unknowns.text(turn)});
      if (is_new && culprit.side == Side::then) more.place = more.path.back().place;
    }
    // The last tests say most.
    constexpr std::ptrdiff_t most_steps_shown = 4;
    more.path.erase(more.path.begin(), more.path.end() - std::min(std::ssize(more.path), most_steps_shown));
  }

  /// The least that a block can be which the release did not take here: by what this build stores where it
  /// was held, or else by the record that it was read as.
  [[nodiscard]] Bytes least_size(const Event& release) const {
    const code::Holder& holder = release.resource.holder;
    Bytes least = 0;
    const std::vector<code::CodeRef> calls =
        holder.is_place ? calls_stored_in(builds_, holder.identity) : std::vector<code::CodeRef>();
    for (const code::Site& site : builds_.code.now->sites.all) {
      const Term size = std::ranges::count(calls, site.call) > 0
                            ? builds_.code.now->evaluator.with_sizes(site.size)
                            : nullptr;
      if (size == nullptr) continue;
      const Bytes own = size->is_constant() ? static_cast<Bytes>(size->value) : 1;
      least = least == 0 ? own : std::min(least, own);
    }
    const auto record = flows_.then.records.find(release.object);
    for (const code::TypeSize& size : builds_.program(Side::now).sizes) {
      if (record != flows_.then.records.end() && size.type.name == record->second && size.member.empty() &&
          size.sized_by == code::SizedBy::code)
        least = std::max(least, size.value);
    }
    return std::max<Bytes>(least, 1);
  }

  More describe(const std::vector<Culprit>& culprits, const Both<Events>& events, Both<Bytes> amounts,
                Goal goal, code::Valuation& value_of) {
    const Culprit& first = culprits.front();
    const Event& event = *first.event;
    More more{.place = place(first.side, event), .bytes = amounts};
    add_path(more, first, value_of);
    Bytes blocks = 0;
    for (const Culprit& each : culprits) {
      const auto rounds = static_cast<Bytes>(value_of(each.event->repeats));
      blocks += rounds * each.event->resource.count;
      if (each.side == Side::now || each.event->bytes != nullptr) continue;
      const Event* taken = own_take(*each.event);
      more.bytes.now +=
          rounds *
          ((taken != nullptr ? std::max<Bytes>(taken->resource.least, 1) : least_size(*each.event)) - 1);
    }
    for (const Event& was : events.then) {
      const bool is_like =
          is_take(was) && was.resource.is_block() == event.resource.is_block() && first.side == Side::now;
      if (is_like && value_of(conditions_.term(was.when)) != 0)
        blocks -= static_cast<Bytes>(value_of(was.repeats)) * was.resource.count;
    }
    for (const Term input :
         code::variables_in({event.bytes != nullptr ? event.bytes : event.repeats, event.repeats})) {
      if (!input->is(code::Source::input))
        more.witness.inputs.push_back({.name = difference_.unknowns[input].name,
                                       .value = code::as_signed(value_of(input), input->bits)});
    }
    if (!event.resource.is_block()) {
      more.cells = amounts.now - amounts.then;
      const auto record = flows_[first.side].records.find(event.object);
      more.item = event.resource.item.empty() && record != flows_[first.side].records.end()
                      ? record->second
                      : event.resource.item;
      more.bytes = {};
    }
    const char* const verb = goal == Goal::kept ? "keeps" : "takes";
    const std::string_view noun = event.resource.is_block()     ? "block"
                                  : event.resource.item.empty() ? "reference"
                                                                : "cell";
    more.change = first.side == Side::then ? lost_release_text(event)
                  : blocks > 0 ? fmt::format("{} {} from {}()", verb, counted(blocks, noun), event.name)
                               : fmt::format("{} a larger block from {}()", verb, event.name);
    return more;
  }

  static std::string lost_release_text(const Event& event) {
    const char* const verb = event.resource.is_block() ? "frees" : "releases";
    if (event.object == nullptr) return fmt::format("no longer calls {}(), which {}", event.name, verb);
    return fmt::format("no longer {} {}{}", verb,
                       event.object->is(code::Source::result) ? "what it gets from " : "", event.name);
  }

  /// For an event of the release, the line that now stands where it did.
  [[nodiscard]] CodePlace place(Side side, const Event& event) const {
    if (side == Side::now) return place_of(builds_, event.at);
    const Index twin = builds_.matching.counterpart(Side::then, event.at.symbol);
    const Index function = event.at.symbol == functions_.then || twin == no_index ? functions_.now : twin;
    CodePlace found = place_of(builds_, {function, no_index});
    const code::Symbol& now = builds_.symbol(Side::now, function);
    const int last = static_cast<int>(std::ranges::max(now.instructions, {}, &code::Instruction::line).line);
    if (twin != no_index || event.at.symbol == functions_.then)
      found.line = std::max(found.line,
                            std::min(last, found.line + builds_.line(side, event.at) -
                                               static_cast<int>(builds_.symbol(side, event.at.symbol).line)));
    return found;
  }

  /// How an event differs from those like it in the other version; empty if there are none.
  std::string_view difference_from_its_like(Side side, const Event& event) {
    if (is_one_more(side, event)) return "";
    for (const Event& was : difference_.unmatched[other(side)]) {
      if (was.kind != event.kind || was.what != event.what || !conditions_.overlap(was.when, event.when))
        continue;
      return was.repeats != event.repeats ? "in a loop that may go round more or less often"
                                          : "with other arguments";
    }
    return "under other conditions";
  }

  std::optional<Unknown> doubt_about_cost(Side side, const Event& event) {
    const std::string_view how = difference_from_its_like(side, event);
    const std::string reason =
        may_have_moved(event)
            ? "another function now does the opposite, which may or may not make up for it"
            : "no path was found on which that is sure to cost more, and none was ruled out";
    if (side == Side::then) {
      const char* const verb = event.resource.is_block() ? "frees" : "releases";
      return Unknown(place(side, event),
                     how.empty() ? lost_release_text(event)
                                 : fmt::format("{} {}{} {}", verb, event.object == nullptr ? "through " : "",
                                               event.object == nullptr ? event.name + "()" : event.name, how),
                     reason);
    }
    const bool is_result_of_cells = !event.resource.is_block() && is_returned(event.object);
    return Unknown(place(side, event),
                   how.empty() ? fmt::format("has a new call of {}(), and may keep what it gets", event.name)
                               : fmt::format("calls {}(), which allocates, {}", event.name, how),
                   reason, is_result_of_cells ? Concern::out_of_reach : Concern::doubt);
  }

  std::optional<Unknown> doubt_about(Side side, const Event& event) {
    if (event.kind == Event::Kind::store) return doubt_about_store(side, event);
    if (is_call(event)) return side == Side::now ? doubt_about_call(event) : doubt_about_lost_call(event);
    const bool is_new_cell =
        side == Side::now && is_take(event) && event.resource.kind == code::Resource::Kind::cell;
    if (!is_new_cell) return std::nullopt;
    return Unknown(place(side, event), fmt::format("takes a cell from {}()", event.name),
                   "it does not keep it", Concern::out_of_reach);
  }

  std::optional<Unknown> doubt_about_store(Side side, const Event& event) {
    const std::string_view how = difference_from_its_like(side, event);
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
    const bool is_flag_or_count = event.steers.is_tested_there &&
                                  (counts || value->is_constant() || value->is(code::Source::parameter));
    const bool is_other_size = event.steers.size && !how.starts_with("under");
    return Unknown(
        place(side, event), change,
        event.steers.size ? "the size of a request is made from it"
                          : "it decides whether a block is taken or released",
        is_other_limit || is_flag_or_count || is_other_size ? Concern::doubt : Concern::out_of_reach);
  }

  [[nodiscard]] bool passes_other_constant(const Event& call) const {
    const auto is_same_or_constant = [](Term before, Term after) {
      return before == after || after->is_constant() || after->has(code::Source::address);
    };
    return std::ranges::any_of(difference_.unmatched.then, [&](const Event& was) {
      return is_call(was) && was.what == call.what &&
             std::ranges::equal(was.values, call.values, is_same_or_constant);
    });
  }

  /// Whether a call has smaller numbers than one of the release's, where they are or may be sizes.
  bool asks_for_less(const Event& call) {
    const auto is_no_larger = [&](Term before, Term after) {
      const Term growth = before->bits == after->bits ? terms_.subtract(after, before) : nullptr;
      return growth != nullptr && growth->is_constant() && code::as_signed(growth->value, growth->bits) <= 0;
    };
    return call.steers.size && std::ranges::any_of(difference_.unmatched.then, [&](const Event& was) {
             return is_call(was) && was.what == call.what && conditions_.implies(call.when, was.when) &&
                    std::ranges::equal(was.values, call.values, is_no_larger);
           });
  }

  std::optional<Unknown> doubt_about_call(const Event& call) {
    const std::string_view how = difference_from_its_like(Side::now, call);
    const std::string change = how.empty() ? fmt::format("has a new call of {}()", call.name)
                                           : fmt::format("calls {}() {}", call.name, how);
    if (call.is_unknown) {
      return Unknown(place(Side::now, call), change,
                     fmt::format("the build has no source of {}(), so what it takes is not known", call.name),
                     how.starts_with("under") ? Concern::out_of_reach : Concern::doubt);
    }
    const code::Summary& summary = call.summary;
    const bool makes_block = summary.result && summary.result->is_block();
    const bool may_take = may_keep(call) || summary.scratch > 0 || makes_block;
    const bool has_other_values = how == "with other arguments";
    // One that replaces what it took before costs no more for being called at other times.
    const bool only_replaces = may_release(call) && !how.empty() && !has_other_values;
    if (has_other_values && asks_for_less(call))
      return Unknown(place(Side::now, call), change, "they are smaller, and what they size was not followed",
                     Concern::out_of_reach);
    const auto is_same_call = [&](const Event& was) {
      return is_call(was) && was.what == call.what && was.values == call.values &&
             conditions_.implies(call.when, was.when);
    };
    if (summary.scratch > 0 && !may_keep(call) && !makes_block &&
        std::ranges::any_of(flows_.then.events, is_same_call))
      return Unknown(place(Side::now, call), change, "it gives back what it takes, as it did before",
                     Concern::out_of_reach);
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
                   Concern::out_of_reach);
  }

  std::optional<Unknown> doubt_about_lost_call(const Event& call) {
    const std::string_view how = difference_from_its_like(Side::then, call);
    if (how == "with other arguments") return std::nullopt;
    const auto is_object = [&](Term each) {
      return each->kind == code::Node::Kind::variable && !each->is(code::Source::address) &&
             difference_.unknowns[each].is_pointer;
    };
    const bool is_given_block = std::ranges::any_of(call.objects, is_object);
    const bool may_free =
        may_release(call) && !call.summary.released && (!may_keep(call) || call.summary.tends_heap);
    if (!may_free && !(call.is_unknown && is_given_block && how.empty())) return std::nullopt;
    return Unknown(place(Side::then, call),
                   how.empty() ? fmt::format("has lost a call of {}(), which can free", call.name)
                               : fmt::format("calls {}(), which can free, {}", call.name, how),
                   call.is_unknown ? fmt::format("the build has no source of {}()", call.name)
                                   : "whether it does depends on what it finds");
  }

  FlowDifference& difference_;
  const Builds& builds_;
  const Both<code::Flow>& flows_;
  Terms& terms_;
  code::Conditions& conditions_;
  Both<Index> functions_;
  const Savings& savings_;
  Both<std::set<Term>> tested_;  ///< the unknowns in the tests of callees
};

}  // namespace

void Savings::add(const FlowDifference& difference, Index function) {
  const Builds& builds = difference.builds;
  const auto allocates = [&](code::CodeRef ref) {
    const code::Call& call = builds.graph(Side::now).call(ref);
    return call.root != nullptr || std::ranges::any_of(call.targets, [&](Index target) {
             return builds.graph(Side::now).effects(target).allocates;
           });
  };
  for (const Side side : both_sides) {
    for (const Event& event : difference.lasting[side]) {
      const bool is_saving =
          saves(side, event) || (side == Side::now && is_call(event) && may_release(event));
      if (!is_saving || difference.count_like(side, event) <= difference.count_like(other(side), event))
        continue;
      holders.insert(trail_of(event, builds.symbol(Side::now, function)));
      const code::Holder& holder = event.resource.holder;
      if (is_take(event) && holder.is_place && holder.identity != 0 &&
          std::ranges::none_of(calls_stored_in(builds, holder.identity), allocates))
        no_longer_filled.insert(holder.identity);
    }
  }
}

Verdict judge_flows(FlowDifference& difference, Both<Index> functions, const Savings& savings) {
  return FlowJudge(difference, functions, savings).run();
}

}  // namespace memcontract::compare
