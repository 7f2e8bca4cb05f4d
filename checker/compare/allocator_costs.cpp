#include "checker/compare/allocator_costs.hpp"

#include <algorithm>

#include "checker/code/linked_code.hpp"
#include "checker/machine/block_costs.hpp"
#include "contract/platform.hpp"

namespace memcontract::compare {
namespace {

using support::Index;

/// It names the smallest request that costs most more.
std::optional<AllocatorGrowth> growth_between(const machine::AllocatorRun& then,
                                              const machine::AllocatorRun& now) {
  std::optional<AllocatorGrowth> worst;
  for (std::size_t heap = 0; heap < std::min(then.costs.size(), now.costs.size()); ++heap) {
    for (const auto& [request, cost] : now.costs[heap]) {
      const auto was = then.costs[heap].find(request);
      if (was != then.costs[heap].end() &&
          cost - was->second > (worst ? worst->cost.now - worst->cost.then : 0))
        worst = {.request = request, .cost = {was->second, cost}};
    }
  }
  return worst;
}

/// The numbers that an allocator adds and subtracts, itself or in the functions of its file.
std::multiset<std::uint64_t> added_numbers(const code::CallGraph& graph, Index allocator) {
  std::multiset<std::uint64_t> numbers;
  for (const Index index : graph.reach({allocator})) {
    const code::Symbol& function = graph.program.symbols[index];
    if (function.file != graph.program.symbols[allocator].file) continue;
    for (const code::Instruction& x : function.instructions) {
      const bool is_sum = x.op == code::Op::add || x.op == code::Op::subtract;
      for (const Index operand : is_sum ? function.operands(x) : std::span<const Index>()) {
        const code::Instruction& number = function.instructions[operand];
        const bool is_count = number.value == 1 || number.value == code::all_ones(number.bits);
        if (number.op == code::Op::constant && !is_count) numbers.insert(number.value);
        if (number.op == code::Op::type_size) numbers.insert(graph.program.sizes[number.value].value);
      }
    }
  }
  return numbers;
}

CodePlace place_of_function(const code::Symbol& function) {
  return {function.name, function.file, static_cast<int>(function.line)};
}

using Runs = std::map<std::string, machine::AllocatorRun>;

/// By each name that both have, how it grew.
std::map<std::string, std::optional<AllocatorGrowth>> compare_runs(const Builds& builds, const Runs& then,
                                                                   const Runs& now) {
  std::map<std::string, std::optional<AllocatorGrowth>> compared;
  for (const auto& [name, run] : now) {
    const auto was = then.find(name);
    if (was == then.end()) continue;
    std::optional<AllocatorGrowth>& growth = compared[name] = growth_between(was->second, run);
    if (growth) growth->place = place_of_function(builds.symbol(Side::now, run.function));
  }
  return compared;
}

void doubt_other_numbers(Findings& found, Both<Index> versions) {
  const Builds& builds = found.builds;
  if (versions.then == support::no_index || versions.now == support::no_index || builds.has_two_readers)
    return;
  const std::multiset<std::uint64_t> numbers = added_numbers(builds.graph(Side::now), versions.now);
  if (numbers == added_numbers(builds.graph(Side::then), versions.then)) return;
  Unknown doubt(place_of_function(builds.symbol(Side::now, versions.now)),
                "adds other numbers to its blocks than it did",
                "it is an allocator, and cannot be run without its start");
  support::Hasher reviewed;
  for (const std::uint64_t number : numbers) reviewed.add(number);
  doubt.code = reviewed.digest();
  found.add_doubt(std::move(doubt));
}

}  // namespace

void add_allocator_findings(Findings& found, const std::vector<contract::Platform>& platforms,
                            const model::Link* link) {
  const Builds& builds = found.builds;
  const code::AllocatorRoutes routes(*builds.code.now,
                                     code::linked_symbols(builds.program(Side::now), link, found.apis.now));
  const code::AllocatorRoutes routes_then(*builds.code.then,
                                          std::vector(builds.program(Side::then).symbols.size(), true));
  const machine::AllocatorRuns now = machine::run_allocators(*builds.code.now, routes, platforms, link);
  const machine::AllocatorRuns then =
      machine::run_allocators(*builds.code.then, routes_then, platforms, link);
  auto of_allocators = compare_runs(builds, then.of_allocators, now.of_allocators);
  auto of_platforms = compare_runs(builds, then.of_platforms, now.of_platforms);

  const auto has_grown_site = [&](const code::RootAllocator& root) {
    return std::ranges::any_of(
        found.changes.sites, [&](const SiteGrowth& site) { return site.now.front().function == root.name; });
  };
  const auto growth_of = [](const auto& compared, const std::string& name) {
    return compared.contains(name) ? compared.at(name) : std::nullopt;
  };
  std::map<CodePlace, AllocatorGrowth> grown;
  std::set<std::string> measured;
  for (const auto& [name, root] : routes.in_use()) {
    // One cause is one finding, so the innermost allocator that shows it speaks for those above it.
    std::optional<AllocatorGrowth> growth;
    bool is_measured = false;
    for (const code::RootAllocator* step : routes.route_of(*root)) {
      is_measured = is_measured || of_allocators.contains(step->name) || of_platforms.contains(step->from);
      if (is_measured || has_grown_site(*step)) measured.insert(step->name);
      if (const auto own = growth_of(of_allocators, step->name)) growth = own;
      if (has_grown_site(*step)) growth.reset();
      if (const auto of_heap = growth_of(of_platforms, step->from)) growth = of_heap;
    }
    if (growth && !root->internal) grown.emplace(growth->place, *growth);
  }
  for (auto& [place, growth] : grown) found.changes.allocators.push_back(std::move(growth));
  for (const auto& [name, root] : routes.in_use()) {
    if (!measured.contains(name) && routes.next(*root) == nullptr && !root->internal &&
        !contract::is_of_engine(*root))
      doubt_other_numbers(found, {routes_then.code_of(*root), routes.code_of(*root)});
  }
}

}  // namespace memcontract::compare
