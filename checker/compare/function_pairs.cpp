#include "checker/compare/function_pairs.hpp"

#include <algorithm>
#include <limits>

#include "checker/code/limits.hpp"
#include "checker/code/names.hpp"
#include "checker/compare/evidence.hpp"
#include "contract/waiver.hpp"

namespace memcontract::compare {
namespace {

using Reading = code::Callee::Reading;
using support::Index;
using support::no_index;

code::Identities identities_of(const Builds& builds, Side side, TypeSizes sizes) {
  const code::Program& program = builds.program(side);
  code::Identities all;
  for (Index index = 0; index < program.symbols.size(); ++index) {
    const code::Symbol& symbol = program.symbols[index];
    // A library's template is the same code for whichever type.
    const bool goes_by_name = symbol.in_library && symbol.is_function();
    all.symbols.push_back(goes_by_name
                              ? support::digest_of(code::without_template_arguments(symbol.name))
                              : support::Hasher().add(builds.matching.identity(side, index)).digest());
    all.has_twin_symbol.push_back(builds.matching.counterpart(side, index) != no_index);
  }
  std::set<support::Digest> others;
  for (Index place = 0; place < builds.program(other(side)).places.size(); ++place)
    others.insert(builds.matching.place_identity(other(side), place));
  for (Index place = 0; place < program.places.size(); ++place) {
    all.places.push_back(builds.matching.place_identity(side, place));
    all.has_twin_place.push_back(others.contains(all.places.back()));
  }
  for (Index entry = 0; entry < program.sizes.size(); ++entry)
    all.sizes.push_back(size_value(builds, side, entry, sizes));
  return all;
}

/// From the best answer to the worst. An error is surer than a doubt about the same change.
int rank_of(const Verdict& verdict) {
  return is_proved(verdict) ? 0 : is_more(verdict) ? 1 : doubt_in(verdict) == nullptr ? 2 : 3;
}

}  // namespace

FunctionPairs::View::View(const Builds& builds, Side side, code::LiveCalls& live, TypeSizes sizes)
    : identities(identities_of(builds, side, sizes)), summaries(live, builds.code[side]->sites, identities) {}

FunctionPairs::FunctionPairs(const Builds& builds, const std::vector<std::string>& heap_symbols)
    : builds_(builds),
      live_{{builds.graph(Side::then), heap_symbols}, {builds.graph(Side::now), heap_symbols}},
      steering_(live_.now, builds.code.now->sites),
      labels_(builds) {
  const std::vector<bool>& has_twin = view(Side::now, TypeSizes::without_growth).identities.has_twin_place;
  for (Index place = 1; place < has_twin.size(); ++place) {
    steering_places_[builds.matching.place_identity(Side::now, place)] = steering_.place(place);
    if (!has_twin[place] && is_set_only_by_new_functions(place)) feature_fields_.insert(place);
  }
}

bool FunctionPairs::is_set_only_by_new_functions(Index place) const {
  const code::CallGraph& graph = builds_.graph(Side::now);
  std::vector<Index> pending;
  for (const code::CodeRef store : graph.memory.stored_in(place)) {
    const code::Symbol& writer = builds_.symbol(Side::now, store.symbol);
    if (!writer.is_function()) return false;
    const code::Instruction& value = writer.instructions[writer.operands(store.instruction)[1]];
    if (value.op != code::Op::constant || value.value != 0) pending.push_back(store.symbol);
  }
  std::set<Index> writers;
  while (!pending.empty()) {
    const Index function = pending.back();
    pending.pop_back();
    if (builds_.matching.counterpart(Side::now, function) != no_index) return false;
    if (!writers.insert(function).second) continue;
    for (const code::CodeRef call : graph.callers(function)) {
      if (graph.call(call).resolution != code::Resolution::by_type) pending.push_back(call.symbol);
    }
  }
  return !writers.empty();
}

FunctionPairs::View& FunctionPairs::view(Side side, TypeSizes sizes) {
  return views_.try_emplace({side, sizes}, builds_, side, live_[side], sizes).first->second;
}

bool FunctionPairs::has_same_parameters(Index function) const {
  const Index twin = builds_.matching.counterpart(Side::now, function);
  const std::size_t count = builds_.symbol(Side::now, function).parameters.size();
  if (twin == no_index || builds_.symbol(Side::then, twin).parameters.size() != count) return false;
  for (Index number = 0; number < count; ++number) {
    if (builds_.parameter_identity(Side::then, twin, number) != number) return false;
  }
  return true;
}

bool FunctionPairs::may_have_freed(Index function) {
  return view(Side::then, TypeSizes::without_growth).summaries.of(function).release_distance <=
         code::limits::near_calls;
}

code::Callee FunctionPairs::callee(const Attempt& attempt, Side side, Index function) {
  const code::Symbol& symbol = builds_.symbol(side, function);
  const Index today = side == Side::now ? function : builds_.matching.counterpart(side, function);
  const bool has_twin = today != no_index && has_same_parameters(today);
  code::Callee told;
  if (has_twin || (side == Side::now && symbol.in_library))
    told = {.steering = &steering_, .steered_as = today};
  const bool is_changed = builds_.matching.is_changed(side, function) && !symbol.in_library;
  const bool is_asked_for =
      attempt.followed.contains(today) ||
      attempt.looked_into.contains(view(side, attempt.sizes).identities.symbols[function]);
  if (is_changed && (!has_twin || is_asked_for)) {
    told.reading = Reading::followed;
  } else if (is_asked_for || (!is_changed && code::is_accessor(live_[side], function))) {
    told.reading = Reading::looked_into;
  }
  return told;
}

code::Flow FunctionPairs::read(const Attempt& attempt, Side side, code::Unknowns& unknowns) {
  code::FlowRequest request = {
      .live = live_[side],
      .sites = builds_.code[side]->sites,
      .identities = view(side, attempt.sizes).identities,
      .unknowns = unknowns,
      .callee = [&](Index function) { return callee(attempt, side, function); },
      // A callee that changed is judged by itself, so both versions of its caller are told the same of it.
      .summary =
          [&](Index function) {
            const Index today = side == Side::now ? function : builds_.matching.counterpart(side, function);
            return today != no_index ? view(Side::now, attempt.sizes).summaries.of(today)
                                     : view(side, attempt.sizes).summaries.of(function);
          },
      .steers =
          [&](support::Digest place) {
            const auto found = steering_places_.find(place);
            return found != steering_places_.end() ? found->second : code::Steers();
          },
      .is_new_state =
          [&](Index variable) {
            return side == Side::now && builds_.matching.counterpart(side, variable) == no_index &&
                   builds_.symbol(side, variable).is_defined() &&
                   builds_.graph(side).memory.has_one_user(variable);
          },
      .is_first_call = attempt.is_first_call,
      .is_unset =
          [&](Index place) {
            return attempt.is_without_new_features && side == Side::now && feature_fields_.contains(place);
          },
      .requests_can_fail = attempt.requests_can_fail,
      .most_steps = attempt.looked_into.empty() ? code::limits::flow_steps : code::limits::refinement_steps};
  const Index function = attempt.functions[side];
  for (Index number = 0; number < builds_.symbol(side, function).parameters.size(); ++number)
    request.parameters.push_back(builds_.parameter_identity(side, function, number));
  if (attempt.relabels)
    request.relabel = [&](const auto&... constant) { return labels_.relabel(side, constant...); };
  return code::read_flow(request, function);
}

FunctionVerdict FunctionPairs::try_once(Attempt& attempt, const Savings& savings) {
  const auto is_near = [&](Side side) {
    return live_[side].heap_distance(attempt.functions[side]) <= code::limits::near_calls;
  };
  try {
    const bool is_second_look = !attempt.followed.empty() || !attempt.looked_into.empty();
    code::Unknowns unknowns(is_second_look ? code::limits::second_look_nodes : code::limits::condition_nodes);
    code::Flow released = read(attempt, Side::then, unknowns);
    FlowDifference difference(
        builds_, unknowns, {std::move(released), read(attempt, Side::now, unknowns)},
        attempt.looked_into.empty() ? std::numeric_limits<std::size_t>::max() : code::limits::refined_events);
    FunctionVerdict found{
        .verdict = judge_flows(difference, attempt.functions, savings),
        .is_of_sizes = difference.is_of_sizes(),
        .has_other_result = steering_.result(attempt.functions.now).any() && difference.has_other_result(),
        .touches_heap = !difference.flows.then.events.empty() || !difference.flows.now.events.empty(),
        .reads_new_state = difference.flows.now.reads_new_state};
    if (attempt.looked_into.empty()) found.savings.add(difference, attempt.functions.now);
    for (const Side side : both_sides) {
      for (const code::Event& event : difference.unmatched[side]) {
        found.is_of_state = found.is_of_state || event.kind == code::Event::Kind::store;
        if (side == Side::now && is_take(event)) found.weighed.insert(event.at);
        const bool is_worth_a_look = !is_call(event) || may_keep(event) || may_release(event) ||
                                     !event.values.empty() || event.summary.scratch > 0;
        if (event.callee != no_index && is_worth_a_look && live_[side].tended_heap(event.callee) == no_index)
          attempt.looked_into.insert(view(side, attempt.sizes).identities.symbols[event.callee]);
      }
    }
    // A larger block costs nothing if a callee's scratch block is larger still.
    for (const code::Event& event :
         found.is_of_sizes ? std::span(difference.flows.then.events) : std::span<code::Event>()) {
      if (is_call(event) && event.summary.scratch > 0 && event.callee != no_index)
        attempt.looked_into.insert(event.what);
    }
    return found;
  } catch (const code::LimitReached& limit) {
    const auto concern =
        is_near(Side::then) || is_near(Side::now) ? Unknown::Concern::doubt : Unknown::Concern::out_of_reach;
    return {.verdict = Unknown(place_of(builds_, {attempt.functions.now, no_index}), "changed", limit.what(),
                               concern),
            .has_other_result = true,
            .touches_heap = true,
            .is_past_limit = true};
  }
}

FunctionVerdict FunctionPairs::refine(Attempt attempt, const Savings& savings) {
  FunctionVerdict first = try_once(attempt, savings);
  return look_closer(attempt, savings, std::move(first));
}

FunctionVerdict FunctionPairs::look_closer(Attempt& attempt, const Savings& savings, FunctionVerdict best) {
  std::size_t seen = 0;
  // An error needs only a short look for a proof that it overlooked.
  const auto rounds = [&] {
    return is_more(best.verdict) ? code::limits::refinements / 2 : code::limits::refinements;
  };
  for (int round = 0; round < rounds() && is_alarming(best.verdict) && attempt.looked_into.size() > seen;
       ++round) {
    seen = attempt.looked_into.size();
    FunctionVerdict closer = try_once(attempt, savings);
    if (closer.is_past_limit) break;
    best.reads_new_state = best.reads_new_state || closer.reads_new_state;
    if (rank_of(closer.verdict) >= rank_of(best.verdict)) continue;
    best.verdict = std::move(closer.verdict);
    best.is_of_sizes = best.is_of_sizes || closer.is_of_sizes;
  }
  return best;
}

/// A number can be a label in one place and a quantity in another, so only what both readings show counts.
FunctionVerdict FunctionPairs::with_best_labels(const Attempt& attempt, const Savings& savings) {
  Attempt first = attempt;
  FunctionVerdict plain = try_once(first, savings);
  if (is_proved(plain.verdict) && !plain.has_other_result) return plain;
  Attempt with_labels = attempt;
  with_labels.relabels = true;
  FunctionVerdict relabelled = refine(with_labels, savings);
  relabelled.is_relabelled = true;
  if (is_alarming(relabelled.verdict)) plain = look_closer(first, savings, std::move(plain));
  relabelled.has_other_result = plain.has_other_result =
      plain.has_other_result && relabelled.has_other_result;
  const auto gravity = [](const Verdict& verdict) { return is_more(verdict) ? 4 : rank_of(verdict); };
  return gravity(relabelled.verdict) <= gravity(plain.verdict) ? relabelled : plain;
}

void FunctionPairs::consider_new_state(const Attempt& attempt, const Savings& savings,
                                       FunctionVerdict& found) {
  if (found.reads_new_state) {
    Attempt first_call = attempt;
    first_call.is_first_call = true;
    Verdict first = refine(first_call, savings).verdict;
    if (auto* more = std::get_if<More>(&first)) {
      more->change += " on its first call";
      found.verdict = std::move(*more);
      return;
    }
  }
  Attempt of_old_apps = attempt;
  of_old_apps.is_without_new_features = true;
  // It is no proof, since such a field may never be cleared.
  if (feature_fields_.empty() || !is_proved(refine(of_old_apps, savings).verdict)) return;
  auto& unknown = std::get<Unknown>(found.verdict);
  unknown.reason = "it does so only where a new field is set, which only new functions do";
  unknown.concern = Unknown::Concern::out_of_reach;
}

FunctionVerdict FunctionPairs::compare(Both<Index> functions, const Followed& followed,
                                       const Savings& savings, TypeSizes sizes) {
  Attempt attempt{.functions = functions, .followed = followed, .sizes = sizes};
  FunctionVerdict found =
      labels_.may_have_moved(functions) ? with_best_labels(attempt, savings) : refine(attempt, savings);
  attempt.relabels = found.is_relabelled;
  if (doubt_in(found.verdict) != nullptr) consider_new_state(attempt, savings, found);
  auto* grown = std::get_if<More>(&found.verdict);
  if (grown == nullptr && (!std::holds_alternative<Same>(found.verdict) || !found.touches_heap)) return found;
  // So far every request succeeded.
  attempt.requests_can_fail = true;
  FunctionVerdict failing = try_once(attempt, savings);
  auto* more = std::get_if<More>(&failing.verdict);
  if (more != nullptr && grown != nullptr) {
    std::ranges::copy_if(more->effects, std::back_inserter(grown->effects),
                         [known = grown->effects](const Effect& effect) {
                           return effect.is_sure && effect.label.starts_with(contract::label::leaks) &&
                                  std::ranges::count(known, effect.place, &Effect::place) == 0;
                         });
  } else if (more != nullptr) {
    more->change += " after a request fails";
    found.verdict = std::move(*more);
    found.is_of_sizes = failing.is_of_sizes;
  }
  return found;
}

}  // namespace memcontract::compare
