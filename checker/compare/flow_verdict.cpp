#include "checker/compare/flow_verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checker/code/limits.hpp"
#include "checker/compare/evidence.hpp"
#include "checker/compare/flow_effects.hpp"
#include "checker/compare/run.hpp"
#include "checker/compare/sizes.hpp"

namespace memcontract::compare {
namespace {

using code::Condition;
using code::Event;
using code::never;
using Concern = Unknown::Concern;
using support::Index;
using support::no_index;

std::string counted(Bytes count, std::string_view noun) {
  return fmt::format("{} more {}{}", count == 1 ? "one" : std::to_string(count), noun, count == 1 ? "" : "s");
}

class FlowJudge : FlowPair {
 public:
  FlowJudge(FlowDifference& difference, Both<Index> functions, const Savings& savings)
      : FlowPair(difference, functions, savings), doubts_(difference, functions, savings) {
    for (const Side side : both_sides) {
      TermList tests;
      for (const auto& [test, callee] : flows_[side].callee_tests) tests.push_back(test);
      for (const Term input : code::variables_in(tests)) tested_[side].insert(input);
    }
  }

  Verdict run() {
    Verdict verdict = judge();
    if (!is_alarming(verdict)) return verdict;
    std::vector<Effect> effects =
        FlowEffects(
            difference_, functions_, savings_,
            {.is_sure = [&](Side side, const Event& event) { return sure_paths(side, event) != never; },
             .take_of = [&](const Event& release) { return own_take(release); }})
            .list();
    if (auto* more = std::get_if<More>(&verdict)) {
      for (Effect& effect : effects) effect.is_sure = effect.is_sure || effect.place == lost_call_;
      more->function = builds_.symbol(Side::now, functions_.now).name;
      more->effects = std::move(effects);
    } else {
      for (Effect& effect : effects) effect.is_sure = false;
      std::get<Unknown>(verdict).effects = std::move(effects);
    }
    return verdict;
  }

 private:
  Verdict judge() {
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
          note(costs(side, event) ? doubts_.about_cost(side, event) : std::nullopt);
      }
    }
    if (auto more = find_lost_call()) return *more;
    if (const Event* moment = difference_.higher_peak()) {
      if (auto more = find_more(difference_.unmatched, /*of_blocks=*/true, Goal::taken)) return *more;
      note(Unknown(place(Side::now, *moment), fmt::format("may hold more when it calls {}()", moment->name),
                   "it takes and releases its blocks in another order, or with other sizes"));
    }
    for (const Side side : {Side::now, Side::then}) {
      // A call that can allocate says more than a store.
      Events events = difference_.unmatched[side];
      std::ranges::stable_sort(events, {}, &Event::kind);
      for (const Event& event : events) note(doubts_.about(side, event));
      if (!flows_[side].gap.empty())
        note(Unknown(place_of(builds_, {functions_.now, no_index}), "changed", flows_[side].gap,
                     Concern::out_of_reach));
    }
    note(doubts_.about_other_numbers());
    if (gravest) return *gravest;
    if (difference_.is_empty()) return Same();
    return NoMore("on every path it takes no more, and releases no less");
  }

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

  /// Whether this build gives the object to something that the release did not, which may release it.
  /// A callee that keeps a counted thing takes a reference of its own.
  [[nodiscard]] bool is_handed_over_anew(const Event& release) const {
    return std::ranges::any_of(flows_.now.handovers, [&](const code::Handover& each) {
      const bool may_own_it = each.way != code::Handover::Way::call || release.resource.is_block();
      return each.object == release.object && may_own_it &&
             std::ranges::count(flows_.then.handovers, each) == 0;
    });
  }

  Condition on_some_path(Condition when) {
    return conditions_.negate(
        conditions_.regardless_of(conditions_.negate(when), [&](Term test) { return !is_shared(test); }));
  }

  /// The paths on which a call that only one version makes may make up for an event.
  Condition offset_by_calls(const Event& event, bool is_lost_here) {
    Condition offset = never;
    for (const Event& call : difference_.unmatched.now) {
      const bool is_given = call.may_release_argument(event.object);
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

  /// No device is started with arguments with which the release's `main` takes nothing.
  Condition paths_that_start() {
    if (!is_start_up(builds_.symbol(Side::now, functions_.now))) return code::always;
    Condition takes = never;
    for (const Event& event : flows_.then.events)
      takes = conditions_.either(takes, is_take(event) || is_call(event) ? event.when : never);
    return takes != never ? takes : code::always;
  }

  /// Where an event costs for sure.
  Condition sure_paths(Side side, const Event& event) {
    if (!event.is_sure || (side == Side::now && (is_new_result(event) || is_new_error(event))) ||
        may_have_moved(event))
      return never;
    if (side == Side::then && event.object != nullptr && is_handed_over_anew(event)) return never;
    const Event* taken = side == Side::then ? own_take(event) : nullptr;
    const auto must_not_matter = [&](Term test) {
      // A value's own bits say whether it is counted at all.
      const bool tests_its_tag = !event.resource.is_block() && !is_shared(test) &&
                                 std::ranges::count(code::variables_in({test}), event.object) > 0;
      if (tests_its_tag) return true;
      if (taken != nullptr) return !flows_.now.tests.contains(test) && !flows_.then.tests.contains(test);
      return !is_shared(test) &&
             !(is_one_more(side, event) && flows_[side].tests.contains(test) && can_old_apps_meet(test));
    };
    // A handler may release what it can find, which a block that only this function knows is not.
    const bool is_beyond_handlers =
        taken != nullptr && event.resource.is_block() && event.object != nullptr &&
        std::ranges::none_of(flows_.now.handovers, [&](const code::Handover& each) {
          return each.object == event.object && each.way == code::Handover::Way::store;
        });
    Condition when = conditions_.without(
        event.when, is_beyond_handlers ? never : conditions_.either(flows_.now.raises, flows_.then.raises));
    if (taken != nullptr) when = conditions_.both(when, taken->when);
    when = conditions_.both(when, paths_that_start());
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

  /// An engine's value can be released as itself, or as the object that its bits point to.
  static bool releases_same_value(const Event& saving, const std::vector<Culprit>& culprits) {
    return is_release(saving) && saving.object != nullptr &&
           std::ranges::any_of(culprits, [&](const Culprit& each) {
             if (!is_release(*each.event) || each.event->object == nullptr) return false;
             const TermList inputs = code::variables_in({each.event->object});
             const TermList others = code::variables_in({saving.object});
             return std::ranges::find_first_of(inputs, others) != inputs.end();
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
    TermList sizes;
    for (const Side side : both_sides) {
      for (const Event& event : events[side]) {
        if (!saves(side, event) || !counts(event) || (has_leak && is_take(event)) ||
            (has_addition && !is_one_more(side, event) && !releases_same_value(event, culprits)))
          continue;
        const Condition when = on_some_path(event.when);
        const bool is_counted =
            event.repeats->is_constant() || std::ranges::any_of(culprits, [&](const Culprit& each) {
              return exceeds(terms_, event.repeats, each.event->repeats)->is(0);
            });
        if (is_measured(event, culprits) && is_counted) {
          sums.then = terms_.add(sums.then, difference_.total(event, when));
          sizes.insert(sizes.end(), {difference_.cost(event), event.repeats});
        } else {
          unmeasured = conditions_.either(unmeasured, when);
        }
      }
    }
    Condition has_culprit = never;
    for (Culprit& each : culprits) {
      each.when = conditions_.without(each.when, unmeasured);
      if (each.when == never) continue;
      has_culprit = conditions_.either(has_culprit, each.when);
      sums.now = terms_.add(sums.now, difference_.total(*each.event, each.when));
      sizes.insert(sizes.end(), {difference_.cost(*each.event), each.event->repeats});
    }
    if (has_culprit == never) return std::nullopt;
    TermList goals = without_overflow(terms_, sizes);
    goals.insert(goals.begin(), {exceeds(terms_, sums.now, sums.then), conditions_.term(has_culprit)});
    // Each loop of unknown length goes round once, and each block of unknown size is as small as can be.
    for (const Term input : code::variables_in({sums.now, sums.then})) {
      if (input->is(code::Source::input))
        goals.push_back(terms_.equal(input, terms_.constant(input->bits, input->bits == 8 ? 1 : 0)));
    }
    Assignment values;
    if (difference_.solver.solve(goals, {}, values) != Answer::found) return std::nullopt;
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
      if (!is_call(lost) || lost.through != 0 || !may_release(lost) || lost.summary.tends_heap ||
          lost.summary.result || may_have_moved(lost))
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
                .bytes = {0, 1},
                .is_of_lost_release = true};
      lost_call_ = more.place;
      add_path(more, {Side::then, &lost, when}, value_of);
      return more;
    }
    return std::nullopt;
  }

  /// A release that a new test skips is lost at that test.
  void add_path(More& more, const Culprit& culprit, code::Valuation& value_of) {
    const code::Test* last = nullptr;
    for (const code::Turn turn : conditions_.path(culprit.when, value_of)) {
      const bool is_still_made = flows_.now.tests.contains(turn.test);
      const auto& tests = flows_[is_still_made ? Side::now : Side::then].tests;
      if (!tests.contains(turn.test)) continue;  // it is a callee's
      const code::Test& test = tests.at(turn.test);
      const std::string text = difference_.unknowns.text(turn);
      if (last != nullptr && !test.accessor.empty() && *last == test) more.path.pop_back();
      more.path.push_back({is_still_made ? place_of(builds_, test.at) : more.place,
                           test.accessor.empty() ? text : fmt::format("{}() finds {}", test.accessor, text)});
      if (is_still_made && !is_shared(turn.test) && culprit.side == Side::then)
        more.place = more.path.back().place;
      last = &test;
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
    return std::max<Bytes>({least, record_size(Side::then, release), 1});
  }

  /// Of the record that a block is declared or read as; or 0.
  [[nodiscard]] Bytes record_size(Side side, const Event& event) const {
    const auto record = flows_[side].records.find(event.object);
    for (const code::TypeSize& size : builds_.program(Side::now).sizes) {
      if (record != flows_[side].records.end() && size.type.name == record->second && size.member.empty() &&
          size.sized_by == code::SizedBy::code)
        return size.value;
    }
    return 0;
  }

  More describe(const std::vector<Culprit>& culprits, const Both<Events>& events, Both<Bytes> amounts,
                Goal goal, code::Valuation& value_of) {
    const Culprit& first = culprits.front();
    const Event& event = *first.event;
    More more{
        .place = place(first.side, event), .bytes = amounts, .is_of_lost_release = first.side == Side::then};
    more.is_given_back = goal == Goal::taken;
    more.is_behind_new_test = first.side == Side::now && is_behind_new_test(event);
    add_path(more, first, value_of);
    Bytes blocks = 0;
    for (const Culprit& each : culprits) {
      const auto rounds = static_cast<Bytes>(value_of(each.event->repeats));
      blocks += rounds * each.event->resource.count;
      if (each.side == Side::now && !each.event->is_exact)
        more.bytes.now +=
            rounds * std::max<Bytes>(record_size(Side::now, *each.event) - each.event->resource.least, 0);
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

  FlowDoubts doubts_;
  CodePlace lost_call_;          ///< that is an error
  Both<std::set<Term>> tested_;  ///< the unknowns in the tests of callees
};

}  // namespace

Verdict judge_flows(FlowDifference& difference, Both<Index> functions, const Savings& savings) {
  return FlowJudge(difference, functions, savings).run();
}

}  // namespace memcontract::compare
