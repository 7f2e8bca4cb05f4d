#include "checker/machine/block_costs.hpp"

#include <algorithm>
#include <numeric>

#include "checker/machine/trial.hpp"
#include "contract/platform.hpp"
#include "contract/values.hpp"

namespace memcontract::machine {
namespace {

using support::Index;

/// Enough for any allocator's own record.
constexpr Word pool_object_bytes = 16 << 10;
/// Zephyr's headers are larger from 256 KiB on.
constexpr std::array<Word, 2> trial_heaps = {64 << 10, 384 << 10};

/// Each size up to two units of the coarsest allocator, and some that size classes would round.
std::vector<Bytes> tried_requests() {
  std::vector<Bytes> requests(130);
  std::iota(requests.begin(), requests.end(), 1);
  requests.insert(requests.end(), {255, 256, 257, 509, 1021});
  return requests;
}

/// Sets a fresh heap up, and gives the arguments for a block of some size. Nothing if it cannot.
using Setup = std::function<std::optional<std::vector<Word>>(Bytes request)>;

/// The first block may share a header with the heap.
std::optional<Bytes> distance_of_blocks(Trial& trial, Index function, const Setup& setup, Bytes request) {
  trial.reset();
  const std::optional<std::vector<Word>> arguments = setup(request);
  std::array<Bytes, 4> blocks{};
  for (Bytes& block : blocks) {
    const std::optional<Word> address = arguments ? trial.call(function, *arguments) : std::nullopt;
    if (!address || !trial.is_memory(*address, request)) return std::nullopt;
    block = static_cast<Bytes>(*address);
  }
  const Bytes distance = std::abs(blocks[2] - blocks[1]);
  const bool is_even = blocks[3] - blocks[2] == blocks[2] - blocks[1];
  return is_even && distance >= request ? std::optional(distance) : std::nullopt;
}

/// It ends at the first size for which the heap is too small.
BlockCosts measure_costs(Trial& trial, Index function, const Setup& setup) {
  constexpr std::size_t fewest_sizes = 32;
  BlockCosts costs;
  for (const Bytes request : tried_requests()) {
    const std::optional<Bytes> distance = distance_of_blocks(trial, function, setup, request);
    if (!distance) break;
    costs[request] = *distance;
  }
  return costs.size() < fewest_sizes ? BlockCosts() : costs;
}

Setup plain_setup(Trial& trial, const code::Symbol& function, const code::RootAllocator& root) {
  return [&](Bytes request) {
    std::vector<Word> arguments;
    for (int number = 1; number <= std::ssize(function.parameters); ++number) {
      const bool is_object = function.instructions[number - 1].is_pointer;
      arguments.push_back(number == root.size    ? request
                          : number == root.count ? 1
                          : is_object            ? trial.object(pool_object_bytes)
                                                 : 0);
    }
    return arguments;
  };
}

Setup platform_setup(Trial& trial, const contract::AllocatorTrial& calls, Index start, Word heap_bytes) {
  return [&trial, &calls, start, heap_bytes](Bytes request) -> std::optional<std::vector<Word>> {
    const Word memory = trial.object(heap_bytes);
    std::map<std::string, Word> values = {{"memory", memory},
                                          {"size", heap_bytes},
                                          {"end", memory + heap_bytes},
                                          {"pool", trial.object(pool_object_bytes)},
                                          {"request", request}};
    const auto arguments_of = [&](const std::vector<std::string>& call) {
      std::vector<Word> arguments;
      for (const std::string& word : std::span(call).subspan(1))
        arguments.push_back(values.contains(word) ? values[word] : contract::as_size(word).value_or(0));
      return arguments;
    };
    const std::optional<Word> made = trial.call(start, arguments_of(calls.start));
    if (!made) return std::nullopt;
    if (std::ranges::count(calls.start, "pool") == 0) values["pool"] = *made;
    return arguments_of(calls.take);
  };
}

/// no_index unless the build has source for it, with that many parameters.
Index function_of_call(const code::CallGraph& graph, const std::vector<std::string>& call) {
  for (const Index function : graph.functions_named(call.front(), code::CallGraph::Scope::all)) {
    if (graph.program.symbols[function].parameters.size() == call.size() - 1) return function;
  }
  return support::no_index;
}

/// An engine puts other values between its blocks, as Espruino does between aligned strings. Scripts measure
/// it.
bool can_be_run_alone(const code::RootAllocator& root) {
  return !contract::is_of_engine(root) && root.size != 0 && root.frees == 0 && root.output == 0 &&
         root.alignment == 0;
}

}  // namespace

AllocatorRuns run_allocators(const code::Analysis& analysis, const code::AllocatorRoutes& routes,
                             const std::vector<contract::Platform>& platforms, const model::Link* link) try {
  std::map<Index, const code::RootAllocator*> plain;
  std::vector<Index> entries;
  for (const auto& [name, root] : routes.in_use()) {
    const Index function = routes.code_of(*root);
    if (function == support::no_index || !can_be_run_alone(*root) || routes.is_of_c_library(*root)) continue;
    plain[function] = root;
    entries.push_back(function);
  }
  std::vector<std::tuple<const contract::Platform*, Index, Index>> started;
  for (const contract::Platform& platform : platforms) {
    if (!platform.trial) continue;
    const Index start = function_of_call(analysis.graph, platform.trial->start);
    const Index take = function_of_call(analysis.graph, platform.trial->take);
    if (start == support::no_index || take == support::no_index) continue;
    started.emplace_back(&platform, start, take);
    entries.insert(entries.end(), {start, take});
  }
  if (entries.empty()) return {};

  Trial trial(analysis.program, entries, link);
  AllocatorRuns runs;
  for (const auto& [function, root] : plain) {
    BlockCosts costs =
        measure_costs(trial, function, plain_setup(trial, analysis.program.symbols[function], *root));
    if (!costs.empty()) runs.of_allocators[root->name] = {function, {std::move(costs)}};
  }
  for (const auto& [platform, start, take] : started) {
    AllocatorRun run = {take};
    for (const Word heap_bytes : trial_heaps)
      run.costs.push_back(
          measure_costs(trial, take, platform_setup(trial, *platform->trial, start, heap_bytes)));
    std::erase(run.costs, BlockCosts());
    if (!run.costs.empty()) runs.of_platforms[platform->name] = std::move(run);
  }
  return runs;
} catch (const Stop&) {
  return {};  // the machine cannot hold the code, as with 16-bit pointers
}

}  // namespace memcontract::machine
