#include "checker/code/summaries.hpp"

#include <algorithm>

#include "checker/code/limits.hpp"

namespace memcontract::code {
namespace {

using support::Index;
using support::no_index;

/// Reduces the events of one function to what its callers can tell.
class Summariser {
 public:
  Summariser(Flow flow, Unknowns& unknowns, int own_distance)
      : flow_(std::move(flow)),
        unknowns_(unknowns),
        conditions_(unknowns.conditions),
        own_distance_(own_distance) {}

  Summary run() {
    succeeds_ = flow_.returns;
    summary_.is_exact = flow_.gap.empty();
    std::vector<Alternative> results;
    if (!flow_.results.empty() && flow_.returns != never)
      results = unknowns_.alternatives(flow_.results.front(), flow_.returns);
    const auto is_taken = [&](const Alternative& result) { return take_of(result.value) != nullptr; };
    if (std::ranges::any_of(results, is_taken)) {
      const Condition null = conditions_.of(unknowns_.is_null(flow_.results.front()));
      summary_.is_never_null = !conditions_.overlap(succeeds_, null);
      succeeds_ = conditions_.without(succeeds_, null);
      hand_out(results);
    } else {
      pass_on(results);
    }
    balance();
    for (const Event& event : flow_.events) {
      if (!conditions_.overlap(event.when, flow_.returns) && flow_.returns != never) continue;
      if (event.kind == Event::Kind::take) add_take(event);
      if (event.kind == Event::Kind::release) add_release(event);
      if (event.kind == Event::Kind::call) add_call(event);
    }
    // What may replace something older, or be released further in, is not surely kept.
    if (summary_.release_distance <= limits::near_calls) summary_.kept.reset();
    if (summary_.keep_distance <= limits::near_calls || summary_.result) summary_.released.reset();
    return summary_;
  }

 private:
  Event* take_of(Term value) {
    const Term object = unknowns_.object_of(value);
    const auto found = std::ranges::find_if(flow_.events, [&](const Event& event) {
      return event.kind == Event::Kind::take && event.object == object;
    });
    return found == flow_.events.end() ? nullptr : &*found;
  }

  [[nodiscard]] Summary::Parameters parameter_of(Term object) const {
    const auto found = std::ranges::find(flow_.parameters, object);
    return found == flow_.parameters.end() ? 0 : Summary::parameter(found - flow_.parameters.begin());
  }

  /// Whether it happens whenever the function succeeds and `object`, if there is one, is not null.
  bool is_on_every_path(Condition when, Term object) {
    Condition paths = succeeds_;
    if (object != nullptr) paths = conditions_.without(paths, conditions_.of(unknowns_.is_null(object)));
    return paths != never && flow_.gap.empty() && conditions_.implies(paths, when);
  }

  /// The same, if some of its pointers are not null. Those are noted.
  bool is_on_every_path_with_arguments(const Event& event) {
    if (!event.is_sure || !event.repeats->is_constant() || event.repeats->is(0)) return false;
    Condition when = event.when;
    Summary::Parameters needs = 0;
    for (const Term parameter : flow_.parameters) {
      const Condition null = conditions_.of(unknowns_.is_null(parameter));
      if (!unknowns_[parameter].is_pointer || null == never || conditions_.overlap(event.when, null))
        continue;
      when = conditions_.either(when, null);
      needs |= parameter_of(parameter);
    }
    const bool is_always = is_on_every_path(when, event.object);
    if (is_always) summary_.needs |= needs;
    return is_always;
  }

  void pass_on(const std::vector<Alternative>& results) {
    Summary::Parameters passed = 0;
    for (const auto& [when, value] : results) {
      if (value->is(0)) continue;
      const bool is_alias = value->kind == Node::Kind::variable && unknowns_[value].same_object != nullptr;
      const Summary::Parameters own = parameter_of(is_alias ? unknowns_[value].same_object : value);
      if (own == 0 || (passed != 0 && own != passed)) return;
      passed = own;
    }
    summary_.passes_on = passed;
  }

  /// The take that is returned is the caller's to account for.
  void hand_out(const std::vector<Alternative>& results) {
    Condition owned = never;
    Condition from_callees = never;
    for (const auto& [when, value] : results) {
      const Term object = unknowns_.object_of(value);
      Condition left = when;
      // In an engine, a function that hands out a reference on one path does so on all.
      if (object->is(Source::result) || object->is(Source::computed))
        from_callees = conditions_.either(from_callees, when);
      for (Event& event : flow_.events) {
        if (event.kind != Event::Kind::take || event.object != object ||
            !conditions_.overlap(left, event.when))
          continue;
        if (event.is_sure) owned = conditions_.either(owned, conditions_.both(left, event.when));
        const Condition rest = conditions_.without(left, event.when);
        event.when = conditions_.without(event.when, left);
        left = rest;
        Resource& result = summary_.result ? *summary_.result : summary_.result.emplace(event.resource);
        result.least = std::min(result.least, event.resource.least);
        if (result.kind != event.resource.kind || result.pool != event.resource.pool) result = a_reference;
        if (event.resource.kind != Resource::Kind::reference) summary_.is_exact = false;
      }
    }
    const bool counts_references = owned != never && !summary_.result->is_block();
    summary_.is_result_sure =
        is_on_every_path(counts_references ? conditions_.either(owned, from_callees) : owned, nullptr);
  }

  /// Drops what is both taken and released: the same object, or first put into a field and then freed there.
  void balance() {
    for (auto take = flow_.events.begin(); take != flow_.events.end(); ++take) {
      if (take->kind != Event::Kind::take || take->when == never) continue;
      const Condition taken = take->when;
      for (auto release = flow_.events.begin(); release != flow_.events.end() && take->when != never;
           ++release) {
        const Holder& holder = take->resource.holder;
        const bool is_same_object = take->object != nullptr && take->object == release->object;
        const bool is_same_field = release > take && holder.is_place && holder.identity != 0 &&
                                   holder.identity == release->resource.holder.identity;
        if (release->kind != Event::Kind::release || !(is_same_object || is_same_field)) continue;
        // It may free what the field held before, as a buffer that grows does.
        if (!is_same_object && release->object != nullptr && take->resource.is_block() &&
            conditions_.overlap(take->when, release->when)) {
          summary_.keep_distance = std::min(summary_.keep_distance, own_distance_);
          summary_.release_distance = std::min(summary_.release_distance, own_distance_);
        }
        cancel(conditions_, *take, *release);
      }
      if (take->resource.kind == Resource::Kind::reference || take->when == taken) continue;
      summary_.is_exact = false;
      if (take->resource.is_block() && take->is_sure && is_on_every_path(taken, take->object))
        summary_.scratch = std::max(summary_.scratch, take->resource.least);
    }
  }

  [[nodiscard]] bool may_be_released_by_callee(Term object) const {
    return object != nullptr && std::ranges::any_of(flow_.events, [&](const Event& call) {
             return call.may_release_argument(object);
           });
  }

  [[nodiscard]] bool may_release_anything() const {
    return std::ranges::any_of(flow_.events, [](const Event& event) {
      const bool is_call = event.kind == Event::Kind::call;
      return is_call ? event.summary.release_distance < LiveCalls::far || event.summary.may_release != 0
                     : event.kind == Event::Kind::release && event.when != never;
    });
  }

  void add_take(const Event& event) {
    const Summary::Parameters parameter = parameter_of(event.object);
    if (parameter != 0 && event.repeats->is(1) && (summary_.retains & parameter) == 0 &&
        is_on_every_path(event.when, event.object)) {
      summary_.retains |= parameter;
      summary_.of_parameters = event.resource;
      return;
    }
    summary_.is_exact = false;
    // A reference that seems to stay is most often released in a later round, or by way of an iterator.
    const bool is_reference = event.resource.kind == Resource::Kind::reference;
    if (is_reference && parameter == 0 && (event.resource.holder.identity == 0 || may_release_anything()))
      return;
    if (may_be_released_by_callee(event.object) && !event.resource.is_block()) return;
    if (event.callee == no_index || event.object != nullptr)
      summary_.keep_distance = std::min(summary_.keep_distance, own_distance_);
    if (may_be_released_by_callee(event.object) || !is_on_every_path_with_arguments(event)) return;
    const auto times = static_cast<Bytes>(event.repeats->value);
    if (!summary_.kept) {
      summary_.kept = event.resource;
      summary_.kept->count = summary_.kept->least = 0;
    }
    if (summary_.kept->pool != event.resource.pool) return;
    summary_.kept->count += times * event.resource.count;
    summary_.kept->least += times * event.resource.least;
  }

  void add_release(const Event& event) {
    const Summary::Parameters parameter = parameter_of(event.object);
    if (parameter != 0 && event.repeats->is(1) && (summary_.releases & parameter) == 0 &&
        is_on_every_path(event.when, event.object)) {
      summary_.releases |= parameter;
      summary_.of_parameters = event.resource;
      return;
    }
    summary_.is_exact = false;
    summary_.may_release |= parameter;
    // What a callee handed out is not older than this call.
    const bool is_own =
        event.object != nullptr && (event.object->is(Source::result) ||
                                    (event.object->is(Source::computed) && !event.resource.is_block()));
    if (is_own) return;
    if (event.callee == no_index || event.object != nullptr)
      summary_.release_distance = std::min(summary_.release_distance, own_distance_);
    if (parameter == 0 && !summary_.released && is_on_every_path_with_arguments(event))
      summary_.released = event.resource;
  }

  void add_call(const Event& event) {
    const Summary& callee = event.summary;
    summary_.is_exact = summary_.is_exact && callee.is_exact;
    summary_.tends_heap =
        summary_.tends_heap || (callee.tends_heap && callee.release_distance < limits::near_calls);
    const auto is_left = [&](Event::Kind kind) {
      return std::ranges::any_of(flow_.events, [&](const Event& part) {
        return part.kind == kind && part.at == event.at && part.object == nullptr && part.when != never;
      });
    };
    const bool opens_iterator =
        callee.kept && callee.kept->kind == Resource::Kind::reference && may_release_anything();
    if (!callee.kept || (is_left(Event::Kind::take) && !opens_iterator))
      summary_.keep_distance = std::min(summary_.keep_distance, callee.keep_distance + own_distance_);
    if (!callee.released || is_left(Event::Kind::release))
      summary_.release_distance =
          std::min(summary_.release_distance, callee.release_distance + own_distance_);
    for (std::size_t i = 0; i < event.objects.size(); ++i) {
      if ((callee.may_release & Summary::parameter(i)) != 0)
        summary_.may_release |= parameter_of(event.objects[i]);
    }
    if (is_on_every_path(event.when, nullptr)) summary_.scratch = std::max(summary_.scratch, callee.scratch);
  }

  Flow flow_;
  Unknowns& unknowns_;
  Conditions& conditions_;
  int own_distance_;
  Condition succeeds_ = never;
  Summary summary_;
};

}  // namespace

void cancel(Conditions& conditions, Event& one, Event& other) {
  const Condition before = one.when;
  one.when = conditions.without(one.when, other.when);
  other.when = conditions.without(other.when, before);
}

const Summary& Summaries::of(Index function) {
  return within(function, limits::summary_depth);
}

const Summary& Summaries::within(Index function, int rounds) {
  static const Summary leaves_heap_alone = {.is_exact = true};
  static const Summary far = {};
  static const Summary tends_heap = {.keep_distance = 1, .release_distance = 1, .tends_heap = true};
  const CallGraph& graph = live_.graph;
  if (!live_.may_touch_heap(function)) return leaves_heap_alone;
  if (live_.tended_heap(function) != no_index) return tends_heap;
  if (rounds == 0 || live_.heap_distance(function) == LiveCalls::far ||
      !graph.program.symbols[function].is_read())
    return far;
  if (const auto known = known_.find({function, rounds}); known != known_.end()) return known->second;

  known_[{function, rounds}] = far;  // for a recursion that the call graph does not show
  const Symbol& symbol = graph.program.symbols[function];
  // One that never branches cannot end a recursion, so it is no round of its own.
  const int rounds_left = symbol.blocks.size() == 1 ? rounds : rounds - 1;
  Unknowns unknowns(limits::summary_nodes);
  const FlowRequest request = {
      .live = live_,
      .sites = sites_,
      .identities = identities_,
      .unknowns = unknowns,
      .callee =
          [&](Index callee) {
            return Callee{.reading = is_accessor(live_, callee) ? Callee::Reading::looked_into
                                                                : Callee::Reading::summed_up};
          },
      .summary =
          [&](Index callee) {
            const bool may_come_back = graph.component_of(callee) == graph.component_of(function);
            return within(callee, may_come_back ? rounds_left : limits::summary_depth);
          }};
  const bool is_thin = symbol.in_library || symbol.blocks.size() == 1;
  Summary summary;
  try {
    summary = Summariser(read_flow(request, function), unknowns, is_thin ? 0 : 1).run();
  } catch (const LimitReached&) {
    summary = {.may_release = ~Summary::Parameters{0},
               .keep_distance = live_.heap_distance(function),
               .release_distance = live_.heap_distance(function)};
  }
  return known_[{function, rounds}] = summary;
}

}  // namespace memcontract::code
