#include "checker/compare/flow_pair.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/compare/evidence.hpp"

namespace memcontract::compare {
namespace {

using code::Event;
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

/// The same for the call that the author sees, which may only lead to the event.
support::Digest trail_of_call(support::Digest callee, const code::Symbol& function) {
  return support::Hasher().add(callee).add(function.file).add("call").digest();
}

}  // namespace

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
      if (difference.count_like(side, event) <= difference.count_like(other(side), event)) continue;
      if (side == Side::then && is_call(event) && may_keep(event))
        holders.insert(trail_of_call(event.what, builds.symbol(Side::now, function)));
      if (!is_saving) continue;
      holders.insert(trail_of(event, builds.symbol(Side::now, function)));
      const code::Holder& holder = event.resource.holder;
      if (is_take(event) && holder.is_place && holder.identity != 0 &&
          std::ranges::none_of(calls_stored_in(builds, holder.identity), allocates))
        no_longer_filled.insert(holder.identity);
    }
  }
}

FlowPair::FlowPair(FlowDifference& difference, Both<Index> functions, const Savings& savings)
    : difference_(difference),
      builds_(difference.builds),
      flows_(difference.flows),
      terms_(difference.unknowns.terms),
      conditions_(difference.unknowns.conditions),
      functions_(functions),
      savings_(savings) {}

bool FlowPair::is_one_more(Side side, const Event& event) const {
  return difference_.count_like(side, event) > difference_.count_like(other(side), event);
}

bool FlowPair::is_new_result(const Event& take) const {
  const auto is_returned = [&](Side side) {
    return std::ranges::count(flows_[side].handovers, code::Handover{take.object}) > 0;
  };
  return !take.resource.is_block() && !take.resource.is_of_named_pool && is_returned(Side::now) &&
         !(take.resource.kind == code::Resource::Kind::reference && is_returned(Side::then) &&
           is_one_more(Side::now, take));
}

bool FlowPair::is_behind_new_test(const Event& event) const {
  const auto is_new = [&](Term test) {
    return flows_.now.tests.contains(test) && !flows_.then.tests.contains(test);
  };
  return conditions_.regardless_of(event.when, is_new) == code::never;
}

bool FlowPair::may_have_moved(const Event& event) const {
  const code::Symbol& function = builds_.symbol(Side::now, functions_.now);
  return savings_.holders.contains(trail_of(event, function)) ||
         (is_take(event) && savings_.holders.contains(trail_of_call(event.through, function)));
}

CodePlace FlowPair::place(Side side, const Event& event) const {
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

std::string FlowPair::lost_release_text(const Event& event) {
  const char* const verb = event.resource.is_block() ? "frees" : "releases";
  if (event.object == nullptr) return fmt::format("no longer calls {}(), which {}", event.name, verb);
  return fmt::format("no longer {} {}{}", verb,
                     event.object->is(code::Source::result) ? "what it gets from " : "", event.name);
}

}  // namespace memcontract::compare
