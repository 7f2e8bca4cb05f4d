#include "checker/compare/changed_functions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/code/limits.hpp"
#include "checker/compare/evidence.hpp"
#include "checker/support/sorting.hpp"

namespace memcontract::compare {
namespace {

using Followed = FunctionPairs::Followed;
using support::Index;
using support::no_index;

/// The functions whose addresses a variable starts with, in order.
std::vector<Index> functions_in(const code::Program& program, const code::Symbol& variable) {
  std::vector<Index> functions;
  for (const code::ComputedValue& part : variable.computed) {
    const code::Instruction& x = variable.instructions[part.instruction];
    if (x.op == code::Op::address && program.symbols[x.value].is_function()) functions.push_back(x.value);
  }
  return functions;
}

class ChangedFunctions {
 public:
  ChangedFunctions(const Builds& builds, FunctionPairs& pairs, const std::vector<Index>& apis)
      : builds_(builds), graph_(builds.graph(Side::now)), pairs_(pairs), apis_(apis.begin(), apis.end()) {}

  FunctionVerdicts run(const std::function<bool(Index)>& is_wanted) {
    for (Index index = 0; index < graph_.program.symbols.size(); ++index) {
      if (!builds_.matching.is_changed(Side::now, index) || twin(index) == no_index) continue;
      if (!symbol(index).is_function()) add_replaced_entries(index, is_wanted);
      if (!symbol(index).is_read() || !is_wanted(index)) continue;
      verdicts_.insert_or_assign(index, builds_.symbol(Side::then, twin(index)).is_read()
                                            ? compare(index, {})
                                            : unread_before(index));
    }
    reconsider_with_savings();
    for (auto& [function, own] : verdicts_) {
      if (is_alarming(own.verdict) && !symbol(function).in_library) settle_with_neighbours(function, own);
    }
    for (auto& [function, own] : verdicts_) {
      if (own.has_other_result && !is_alarming(own.verdict) && !symbol(function).in_library)
        follow_result(function, own, {function}, 0);
    }
    return std::move(verdicts_);
  }

 private:
  [[nodiscard]] const code::Symbol& symbol(Index function) const {
    return builds_.symbol(Side::now, function);
  }
  [[nodiscard]] Index twin(Index function) const { return builds_.matching.counterpart(Side::now, function); }
  [[nodiscard]] bool is_comparable(Index function) const {
    return twin(function) != no_index && symbol(function).is_read() &&
           builds_.symbol(Side::then, twin(function)).is_read();
  }

  FunctionVerdict compare(Index function, const Followed& followed) {
    return pairs_.compare({twin(function), function}, followed, savings_);
  }

  [[nodiscard]] FunctionVerdict unread_before(Index function) const {
    const bool is_near = pairs_.live().heap_distance(function) <= code::limits::near_calls &&
                         builds_.symbol(Side::then, twin(function)).is_defined();
    return {.verdict = Unknown(place_of(builds_, {function, no_index}), "changed",
                               "the release's code for it could not be read",
                               is_near ? Unknown::Concern::doubt : Unknown::Concern::out_of_reach),
            .touches_heap = pairs_.live().may_touch_heap(function)};
  }

  /// A function that takes another's place in a table of bindings is compared with that one.
  void add_replaced_entries(Index variable, const std::function<bool(Index)>& is_wanted) {
    const std::vector<Index> now = functions_in(graph_.program, symbol(variable));
    const std::vector<Index> then =
        functions_in(builds_.program(Side::then), builds_.symbol(Side::then, twin(variable)));
    for (std::size_t i = 0; now.size() == then.size() && i < now.size(); ++i) {
      const bool has_moved = std::ranges::count(then, twin(now[i])) > 0;
      const code::Symbol& was = builds_.symbol(Side::then, then[i]);
      if (has_moved || !is_wanted(now[i]) || !symbol(now[i]).is_read() || !was.is_read() ||
          symbol(now[i]).in_library)
        continue;
      FunctionVerdict found = pairs_.compare({then[i], now[i]}, {}, {});
      if (!is_alarming(found.verdict)) continue;
      verdicts_.insert_or_assign(
          now[i], FunctionVerdict{.verdict = Unknown(place_of(builds_, {now[i], no_index}),
                                                     fmt::format("takes the place of {}() in {}", was.name,
                                                                 symbol(variable).name),
                                                     "it may take more than that did"),
                                  .is_of_state = true,
                                  .touches_heap = true});
    }
  }

  /// A take or a release may have moved to any other function that changed.
  void reconsider_with_savings() {
    const auto is_reported = [&](const auto& entry) {
      return is_alarming(entry.second.verdict) && is_comparable(entry.first) &&
             !symbol(entry.first).in_library;
    };
    for (auto& entry : verdicts_) {
      if (!is_reported(entry) || !builds_.matching.is_changed(Side::now, entry.first)) continue;
      savings_ = {};
      for (const auto& [function, own] : verdicts_) {
        const Savings& saved = own.savings;
        savings_.no_longer_filled.insert(saved.no_longer_filled.begin(), saved.no_longer_filled.end());
        if (function != entry.first) savings_.holders.insert(saved.holders.begin(), saved.holders.end());
      }
      if (!savings_.holders.empty() || !savings_.no_longer_filled.empty())
        entry.second = compare(entry.first, {});
    }
    savings_.holders.clear();
  }

  /// The changed functions that one calls, directly or through others that changed.
  [[nodiscard]] Followed changed_callees(Index function, bool only_proved) const {
    Followed found;
    std::set<Index> seen;
    for (std::vector<Index> pending = {function}; !pending.empty();) {
      const Index caller = pending.back();
      pending.pop_back();
      for (const code::Call& call : graph_.calls(caller)) {
        const Index callee = code::LiveCalls::sure_target(call);
        if (callee == no_index || !builds_.matching.is_changed(Side::now, callee) ||
            !seen.insert(callee).second)
          continue;
        pending.push_back(callee);
        const auto own = verdicts_.find(callee);
        if (own == verdicts_.end() || symbol(callee).in_library) continue;
        const bool is_as_before =
            std::holds_alternative<Same>(own->second.verdict) && !own->second.has_other_result;
        if (!is_as_before && (!only_proved || is_proved(own->second.verdict))) found.insert(callee);
      }
    }
    return found;
  }

  /// Empty if apps or pointers can call it too.
  [[nodiscard]] std::vector<Index> only_callers(Index function) const {
    if (apis_.contains(function) || graph_.memory.is_address_taken(function)) return {};
    return callers_of(function);
  }

  [[nodiscard]] std::vector<Index> callers_of(Index function) const {
    std::vector<Index> callers;
    for (const code::CodeRef call : graph_.callers(function)) {
      if (call.symbol != function && code::LiveCalls::sure_target(graph_.call(call)) == function)
        callers.push_back(call.symbol);
    }
    support::sort_distinct(callers);
    return callers;
  }

  /// Whether every way into a function goes through a caller that changed, and that with it takes no more.
  bool is_made_up_for(Index function, Followed path) {
    path.insert(function);
    const std::vector<Index> callers = only_callers(function);
    if (callers.empty() || callers.size() > code::limits::callers_of_a_result ||
        path.size() > code::limits::near_calls)
      return false;
    return std::ranges::all_of(callers, [&](Index caller) {
      if (verdicts_.contains(caller) && is_comparable(caller)) {
        Followed followed = changed_callees(caller, /*only_proved=*/true);
        followed.insert(path.begin(), path.end());
        if (!is_alarming(compare(caller, followed).verdict)) return true;
      }
      return !path.contains(caller) && is_made_up_for(caller, path);
    });
  }

  void settle_with_neighbours(Index function, FunctionVerdict& own) {
    if (!is_comparable(function) || !builds_.matching.is_changed(Side::now, function)) return;
    if (const Followed callees = changed_callees(function, /*only_proved=*/false); !callees.empty()) {
      FunctionVerdict whole = compare(function, callees);
      if (!is_alarming(whole.verdict)) {
        own = std::move(whole);
        return;
      }
    }
    if (is_made_up_for(function, {}))
      own.verdict = NoMore("its callers make up for what it takes more or releases less");
  }

  /// Gives `own`, which is that of the function whose result changed, what that does to its callers.
  void follow_result(Index changed, FunctionVerdict& own, const Followed& path, Index depth,
                     Index through = no_index) {
    const CodePlace place = place_of(builds_, {changed, no_index});
    const std::vector<Index> callers = callers_of(through == no_index ? changed : through);
    own.touches_heap = true;
    if (callers.size() > code::limits::callers_of_a_result || depth >= code::limits::near_calls) {
      own.verdict = Unknown(place, "may give another result",
                            "it has a bearing on requests in more places than are followed",
                            Unknown::Concern::out_of_reach);
      return;
    }
    for (const Index caller : callers) {
      const auto alone = verdicts_.find(caller);
      if (!is_comparable(caller) || path.contains(caller) ||
          (alone != verdicts_.end() && is_alarming(alone->second.verdict)))
        continue;
      const FunctionVerdict felt = compare(caller, path);
      const std::string lead = fmt::format("gives another result, with which {}() ", symbol(caller).name);
      if (const auto* more = std::get_if<More>(&felt.verdict)) {
        More blamed = *more;
        blamed.place = place;
        blamed.change = lead + more->change;
        own.verdict = std::move(blamed);
      } else if (const auto* unknown = std::get_if<Unknown>(&felt.verdict)) {
        own.verdict = Unknown(place, lead + unknown->change, unknown->reason, unknown->concern);
      }
      if (is_alarming(own.verdict)) {
        own.is_of_sizes = felt.is_of_sizes;
        own.is_of_state = felt.is_of_state;
        own.weighed = felt.weighed;
        return;
      }
      if (!felt.has_other_result) continue;
      Followed longer = path;
      longer.insert(caller);
      follow_result(changed, own, longer, depth + 1, caller);
      if (is_alarming(own.verdict)) return;
    }
  }

  const Builds& builds_;
  const code::CallGraph& graph_;
  FunctionPairs& pairs_;
  std::set<Index> apis_;
  Savings savings_;
  FunctionVerdicts verdicts_;
};

}  // namespace

FunctionVerdicts compare_changed_functions(const Builds& builds, FunctionPairs& pairs,
                                           const std::vector<Index>& apis,
                                           const std::function<bool(Index)>& is_wanted) {
  return ChangedFunctions(builds, pairs, apis).run(is_wanted);
}

}  // namespace memcontract::compare
