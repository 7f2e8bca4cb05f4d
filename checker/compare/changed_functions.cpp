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

/// What a variable starts with, as a table of bindings or of operations.
struct Table {
  Table(const Builds& builds, Side side, const code::Symbol& variable) {
    support::Hasher rest = support::Hasher().add(variable.bytes).add(variable.size);
    for (const code::ComputedValue& part : variable.computed) {
      const code::Instruction& x = variable.instructions[part.instruction];
      if (x.op == code::Op::address && builds.symbol(side, x.value).is_function())
        functions[part.offset] = x.value;
      else
        rest.add(part.offset)
            .add(x.op == code::Op::address ? builds.matching.identity(side, x.value) : x.value);
    }
    other_entries = rest.digest();
  }

  [[nodiscard]] bool has(Index function) const {
    return std::ranges::any_of(functions, [&](const auto& entry) { return entry.second == function; });
  }

  std::map<Index, Index> functions;  ///< by offset
  support::Digest other_entries = 0;
};

class ChangedFunctions {
 public:
  ChangedFunctions(const Builds& builds, FunctionPairs& pairs, const std::vector<Index>& apis)
      : builds_(builds), graph_(builds.graph(Side::now)), pairs_(pairs), apis_(apis.begin(), apis.end()) {}

  FunctionVerdicts run(const std::function<bool(Index)>& is_wanted) {
    std::vector<Index> changed;
    for (Index index = 0; index < graph_.program.symbols.size(); ++index) {
      if (!builds_.matching.is_changed(Side::now, index) || twin(index) == no_index) continue;
      if (!symbol(index).is_function()) add_replaced_entries(index, is_wanted);
      if (symbol(index).is_read() && is_wanted(index)) changed.push_back(index);
    }
    for (std::size_t done = 0; const Index function : changed) {
      FunctionVerdict own = is_comparable(function) ? compare(function, {}) : unread_before(function);
      if (is_alarming(own.verdict) || !verdicts_.contains(function))
        verdicts_.insert_or_assign(function, std::move(own));
      if (builds_.progress) builds_.progress("comparing functions", ++done, changed.size());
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
    const code::Symbol& released = builds_.symbol(Side::then, twin(variable));
    if (released.size != symbol(variable).size) return;
    const Table then(builds_, Side::then, released);
    const Table now(builds_, Side::now, symbol(variable));
    for (const auto& [offset, was] : then.functions) {
      const code::Symbol& former = builds_.symbol(Side::then, was);
      if (!former.is_read() || now.has(builds_.matching.counterpart(Side::then, was))) continue;
      if (!now.functions.contains(offset)) {
        if (!pairs_.may_have_freed(was)) continue;
        const Unknown lost({former.name, symbol(variable).file, static_cast<int>(symbol(variable).line)},
                           "is no longer in " + symbol(variable).name, "it can free");
        verdicts_.insert_or_assign(
            variable, FunctionVerdict{.verdict = lost, .is_of_state = true, .touches_heap = true});
        continue;
      }
      const Index successor = now.functions.at(offset);
      if (!is_wanted(successor) || !symbol(successor).is_read() || symbol(successor).in_library) continue;
      Verdict verdict = pairs_.compare({was, successor}, {}, {}).verdict;
      if (!is_alarming(verdict)) continue;
      const std::string change =
          fmt::format("takes the place of {}() in {}", former.name, symbol(variable).name);
      // If the table's names changed too, this may be another binding.
      if (auto* more = std::get_if<More>(&verdict);
          more != nullptr && then.other_entries == now.other_entries)
        more->change = change + ", and " + more->change;
      else
        verdict = Unknown(place_of(builds_, {successor, no_index}), change, "it may take more than that did");
      verdicts_.insert_or_assign(
          successor,
          FunctionVerdict{.verdict = std::move(verdict), .is_of_state = true, .touches_heap = true});
    }
  }

  /// A take or a release may have moved to any other function that changed.
  void reconsider_with_savings() {
    const auto is_reported = [&](const auto& entry) {
      return is_alarming(entry.second.verdict) && is_comparable(entry.first) &&
             !symbol(entry.first).in_library;
    };
    std::multiset<support::Digest> saved;
    for (const auto& [function, own] : verdicts_) {
      savings_.no_longer_filled.insert(own.savings.no_longer_filled.begin(),
                                       own.savings.no_longer_filled.end());
      saved.insert(own.savings.holders.begin(), own.savings.holders.end());
    }
    savings_.holders = {saved.begin(), saved.end()};
    for (auto& entry : verdicts_) {
      if (!is_reported(entry) || !builds_.matching.is_changed(Side::now, entry.first)) continue;
      const std::set<support::Digest> own = entry.second.savings.holders;
      for (const support::Digest holder : own) {
        if (saved.count(holder) == 1) savings_.holders.erase(holder);
      }
      if (!savings_.holders.empty() || !savings_.no_longer_filled.empty())
        entry.second = compare(entry.first, {});
      savings_.holders.insert(own.begin(), own.end());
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
      if (felt.is_past_limit) {
        own.verdict = Unknown(place, "may give another result",
                              fmt::format("{}(), which uses it, is too large to follow", symbol(caller).name),
                              Unknown::Concern::out_of_reach);
        continue;
      }
      const std::string lead = fmt::format("gives another result, with which {}() ", symbol(caller).name);
      if (const auto* more = std::get_if<More>(&felt.verdict)) {
        More blamed = *more;
        blamed.place = place;
        blamed.change = lead + more->change;
        blamed.function = place.function;
        own.verdict = std::move(blamed);
      } else if (const auto* unknown = std::get_if<Unknown>(&felt.verdict)) {
        Unknown blamed = *unknown;
        blamed.place = place;
        blamed.change = lead + unknown->change;
        blamed.asks_for_more = false;
        own.verdict = std::move(blamed);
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
