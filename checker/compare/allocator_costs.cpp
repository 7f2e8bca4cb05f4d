#include "checker/compare/allocator_costs.hpp"

#include <algorithm>

#include "checker/code/linked_code.hpp"
#include "checker/machine/block_costs.hpp"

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

  std::map<std::string, std::optional<AllocatorGrowth>> compared;  // by allocator or platform
  const auto compare_runs = [&](std::map<std::string, machine::AllocatorRun> machine::AllocatorRuns::* runs) {
    for (const auto& [name, run] : now.*runs) {
      const auto was = (then.*runs).find(name);
      if (was == (then.*runs).end()) continue;
      std::optional<AllocatorGrowth>& growth = compared[name] = growth_between(was->second, run);
      if (growth) growth->place = place_of_function(builds.symbol(Side::now, run.function));
    }
  };
  compare_runs(&machine::AllocatorRuns::of_allocators);
  compare_runs(&machine::AllocatorRuns::of_platforms);

  // One cause is one finding, so an allocator says nothing that one below it, or a site in it, has said.
  const auto has_grown = [&](const std::string& name) {
    const auto has_site_there = [&](const SiteGrowth& site) { return site.now.front().function == name; };
    return (compared.contains(name) && compared.at(name)) ||
           std::ranges::any_of(found.changes.sites, has_site_there);
  };
  std::map<CodePlace, AllocatorGrowth> grown;
  for (const auto& [name, root] : routes.in_use()) {
    if (root->internal) continue;
    const std::string& measured =
        compared.contains(root->from) && (has_grown(root->from) || !compared.contains(name)) ? root->from
                                                                                             : name;
    const code::AllocatorRoutes::Next* next = routes.next(*root);
    const auto is_own_site = [&, &own = name](const SiteGrowth& site) {
      return site.now.front().function == own;
    };
    const bool is_told = (next != nullptr && has_grown(next->root->name)) ||
                         std::ranges::any_of(found.changes.sites, is_own_site);
    if (const auto growth = compared.find(measured); growth != compared.end()) {
      if (growth->second && (!is_told || measured != name))
        grown.emplace(growth->second->place, *growth->second);
      continue;
    }
    const auto runs_scripts = [&, &from = root->from](const contract::Platform& platform) {
      return platform.name == from && !platform.driver.empty();
    };
    const Both<Index> versions = {routes_then.code_of(*root), routes.code_of(*root)};
    if (next != nullptr || is_told || versions.then == support::no_index ||
        versions.now == support::no_index || builds.has_two_readers ||
        std::ranges::any_of(platforms, runs_scripts))
      continue;
    if (added_numbers(builds.graph(Side::then), versions.then) ==
        added_numbers(builds.graph(Side::now), versions.now))
      continue;
    Unknown doubt(place_of_function(builds.symbol(Side::now, versions.now)),
                  "adds other numbers than it did, and every block may pay for that",
                  "it is an allocator, and cannot be run without its start");
    support::Hasher reviewed;
    for (const std::uint64_t number : added_numbers(builds.graph(Side::now), versions.now))
      reviewed.add(number);
    doubt.code = reviewed.digest();
    found.add_doubt(std::move(doubt));
  }
  for (auto& [place, growth] : grown) found.changes.allocators.push_back(std::move(growth));
}

}  // namespace memcontract::compare
