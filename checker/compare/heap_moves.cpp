#include "checker/compare/heap_moves.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <regex>

#include "checker/compare/evidence.hpp"

namespace memcontract::compare {
namespace {

using code::RootAllocator;
using support::Index;
using support::no_index;

/// Where the contract does not say, app_malloc() and app_zalloc() are taken to share a heap.
std::string heap_name_of(const RootAllocator& root) {
  static const std::regex verb("((m|c|z|re)?alloc|strn?dup|new).*", std::regex::icase);
  return root.from.empty() ? '?' + std::regex_replace(root.name, verb, "") : root.from;
}

/// What the allocators' own code, where a build has it, shows of their heaps.
class HeapRelations {
 public:
  explicit HeapRelations(const Builds& builds) {
    for (const Side side : both_sides) {
      const code::CallGraph& graph = builds.graph(side);
      for (Index index = 0; index < graph.program.symbols.size(); ++index) {
        const code::Symbol& function = graph.program.symbols[index];
        if (!function.is_read() || function.linkage == code::Linkage::model) continue;
        const RootAllocator* root = graph.roots.of_function(function, function.parameters.size());
        if (root != nullptr && root->allocates()) add(graph, index, heap_name_of(*root));
      }
    }
  }

  [[nodiscard]] bool is_built_on(const std::string& heap, const std::string& base) const {
    std::set<std::string> seen;
    for (std::vector<std::string> pending = {heap}; !pending.empty();) {
      const std::string next = std::move(pending.back());
      pending.pop_back();
      if (next == base) return true;
      if (!seen.insert(next).second) continue;
      for (auto [entry, end] = bases_.equal_range(next); entry != end; ++entry)
        pending.push_back(entry->second);
    }
    return false;
  }

  /// Whether the user, or the allocator's own code, shows which heap it has. One without source may only call
  /// malloc(), as FreeRTOS's heap_3 does.
  [[nodiscard]] bool knows_heap_of(const RootAllocator& root) const {
    const std::string heap = heap_name_of(root);
    if (root.from.empty()) return read_through_.contains(heap) && !bases_.contains(heap);
    return root.from == "libc" || root.origin != RootAllocator::Origin::shipped || read_.contains(heap);
  }

 private:
  void add(const code::CallGraph& graph, Index allocator, const std::string& heap) {
    read_.insert(heap);
    if (!graph.effects(allocator).calls_unknown) read_through_.insert(heap);
    for (const Index function : graph.reach({allocator})) {
      for (const code::Call& call : graph.calls(function)) {
        if (call.root != nullptr && call.root->allocates() && heap_name_of(*call.root) != heap)
          bases_.emplace(heap, heap_name_of(*call.root));
      }
    }
  }

  std::multimap<std::string, std::string> bases_;
  std::set<std::string> read_;
  std::set<std::string> read_through_;  ///< with all that they call
};

class MoveFinder {
 public:
  MoveFinder(const Builds& builds, const SitePairs& pairs, CommonTerms& common)
      : builds_(builds), pairs_(pairs), common_(common) {}

  std::vector<HeapMove> run() {
    std::map<code::CodeRef, HeapMove> by_place;
    std::map<Index, code::CodeRef> moved;  // each site with the call that decides it
    for (const auto& [now, pair] : pairs_.of_now) {
      if (const auto inner = moved.find(site(Side::now, now).inner); inner != moved.end())
        moved[now] = inner->second;
      if (pair.then == no_index || moved.contains(now)) continue;
      std::optional<HeapMove> move = compare(pair.then, now);
      if (!move || !is_one_more(now)) continue;
      const bool is_same_function = function_of(Side::then, pair.then) == function_of(Side::now, now);
      if (move->is_sure() && !is_same_function) move->doubt = "it moved to another function as well";
      const code::CodeRef call = moved[now] = deciding_call(now);
      move->place = place_of(builds_, call);
      by_place.try_emplace(call, std::move(*move));
    }
    for (const auto& [now, call] : moved)
      by_place.at(call).sites.push_back(place_of(builds_, site(Side::now, now).call));
    std::vector<HeapMove> moves;
    moves.reserve(by_place.size());
    for (auto& [call, move] : by_place) moves.push_back(std::move(move));
    return moves;
  }

 private:
  [[nodiscard]] const code::Site& site(Side side, Index index) const {
    return builds_.code[side]->sites.all[index];
  }
  [[nodiscard]] std::uint64_t function_of(Side side, Index index) const {
    return builds_.matching.identity(side, site(side, index).call.symbol);
  }
  Term in_common(Side side, const code::Site& own, Term term) {
    return term == nullptr ? nullptr : common_.import(side, own.call.symbol, term);
  }

  /// Sites of one size can be paired crosswise. So a function's request has only moved if more of them than
  /// before go where it goes.
  bool is_one_more(Index now) {
    const auto destination = [&](Side side, const code::Site& own) {
      return std::tuple(heap_name_of(*own.root), in_common(side, own, own.pool),
                        in_common(side, own, own.caps), in_common(side, own, own.size));
    };
    const auto wanted = destination(Side::now, site(Side::now, now));
    Both<int> count;
    for (const Side side : both_sides) {
      for (Index index = 0; index < builds_.code[side]->sites.all.size(); ++index) {
        if (function_of(side, index) == function_of(Side::now, now) &&
            destination(side, site(side, index)) == wanted)
          ++count[side];
      }
    }
    return count.now > count.then;
  }

  /// A caller that did not change only passes on what its wrapper decides.
  [[nodiscard]] code::CodeRef deciding_call(Index now) const {
    const code::Site* own = &site(Side::now, now);
    while (own->inner != no_index && !builds_.matching.is_changed(Side::now, own->call.symbol) &&
           !builds_.symbol(Side::now, site(Side::now, own->inner).call.symbol).in_library)
      own = &site(Side::now, own->inner);
    return own->call;
  }

  std::optional<HeapMove> compare(Index then, Index now) {
    const code::Site& was = site(Side::then, then);
    const code::Site& is = site(Side::now, now);
    std::optional<HeapMove> found;
    for (auto& move :
         std::array{compare_allocators(*was.root, *is.root), compare_pools(was, is), compare_caps(was, is)}) {
      if (move && (!found || (move->is_sure() && !found->is_sure()))) found = std::move(move);
    }
    return found;
  }

  std::optional<HeapMove> compare_allocators(const RootAllocator& was, const RootAllocator& now) {
    if (was.name == now.name) return std::nullopt;
    const Both<std::string> heap = {heap_name_of(was), heap_name_of(now)};
    if (!relations_) relations_.emplace(builds_);
    if (relations_->is_built_on(heap.then, heap.now) || relations_->is_built_on(heap.now, heap.then))
      return std::nullopt;
    const bool is_sure = relations_->knows_heap_of(was) && relations_->knows_heap_of(now) &&
                         !(was.from.empty() && now.from.empty());
    return HeapMove{
        .change = fmt::format("takes its block from {}(), and took it from {}()", now.name, was.name),
        .doubt = is_sure ? "" : "the two may have different heaps; give each a `from` under `allocators`"};
  }

  [[nodiscard]] std::string text_of(Side side, const code::Site& own, Term term) const {
    return builds_.code[side]->evaluator.text(term, own.call.symbol);
  }

  /// Whether the two terms name different variables, of which the release's is still there.
  [[nodiscard]] bool are_other_objects(Term was, Term now) const {
    if (!was->has_only({code::Source::address}) || !now->has_only({code::Source::address})) return false;
    return std::ranges::all_of(code::variables_in({was}), [&](Term variable) {
      return !variable->is(code::Source::address) ||
             builds_.matching.counterpart(Side::then, static_cast<Index>(variable->value)) != no_index;
    });
  }

  std::optional<HeapMove> compare_pools(const code::Site& was, const code::Site& now) {
    if (was.pool == nullptr || now.pool == nullptr) return std::nullopt;
    // A heap that is passed in is its callers' choice.
    if (was.pool->has(code::Source::parameter) || now.pool->has(code::Source::parameter) ||
        in_common(Side::then, was, was.pool) == in_common(Side::now, now, now.pool))
      return std::nullopt;
    return HeapMove{
        .change = fmt::format("takes its block from the heap {}, and took it from {}",
                              text_of(Side::now, now, now.pool), text_of(Side::then, was, was.pool)),
        .doubt = are_other_objects(was.pool, now.pool) ? "" : "the two may or may not be one heap"};
  }

  /// The flags, with all that memory which has them has too. A request without any gets the usual memory.
  static std::uint64_t caps_met(const RootAllocator& root, std::optional<std::uint64_t> asked) {
    std::uint64_t met = asked.value_or(0);
    for (const auto& [flag, implied] : root.implied_caps) {
      if (!asked || (*asked & flag) == flag) met |= flag | implied;
    }
    return met;
  }

  std::optional<HeapMove> compare_caps(const code::Site& was, const code::Site& now) {
    const std::uint64_t ample_then =
        was.caps != nullptr && was.caps->is_constant() ? was.caps->value & was.root->ample_caps : 0;
    const bool leaves_ample_memory =
        ample_then != 0 &&
        (now.caps == nullptr || (now.caps->is_constant() && (now.caps->value & ample_then) == 0));
    if (leaves_ample_memory)
      return HeapMove{.change =
                          fmt::format("no longer asks for the plentiful memory of the flag {:#x}, as it did",
                                      ample_then)};
    if (now.caps == nullptr || in_common(Side::then, was, was.caps) == in_common(Side::now, now, now.caps))
      return std::nullopt;
    if (!now.caps->is_constant() || (was.caps != nullptr && !was.caps->is_constant())) {
      const bool is_left_to_callers = now.caps->has(code::Source::parameter) &&
                                      !builds_.graph(Side::now).callers(now.call.symbol).empty();
      if (is_left_to_callers || now.caps->is(0)) return std::nullopt;
      return HeapMove{.change = "asks for memory with the flags " + text_of(Side::now, now, now.caps),
                      .doubt = "the flags changed, and are not constants"};
    }
    const auto before = was.caps == nullptr ? std::nullopt : std::optional(was.caps->value);
    const std::uint64_t added = now.caps->value & ~caps_met(*now.root, before);
    if (added == 0) return std::nullopt;
    return HeapMove{.change = fmt::format("asks {}() for scarcer memory: its flags are {:#x}, and {}",
                                          now.root->name, now.caps->value,
                                          before ? fmt::format("were {:#x}", *before) : "it had none")};
  }

  const Builds& builds_;
  const SitePairs& pairs_;
  CommonTerms& common_;
  std::optional<HeapRelations> relations_;
};

}  // namespace

std::vector<HeapMove> find_heap_moves(const Builds& builds, const SitePairs& pairs, CommonTerms& common) {
  return MoveFinder(builds, pairs, common).run();
}

}  // namespace memcontract::compare
