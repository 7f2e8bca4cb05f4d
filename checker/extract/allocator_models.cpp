#include "checker/extract/allocator_models.hpp"

#include <algorithm>
#include <numeric>

#include "checker/code/linked_code.hpp"
#include "checker/machine/block_costs.hpp"
#include "checker/machine/pool_cells.hpp"
#include "contract/names.hpp"
#include "contract/platform.hpp"

namespace memcontract::extract {
namespace {

using contract::HeapModel;
using contract::Platform;
using machine::BlockCosts;
using Evidence = model::AllocatorInUse::Evidence;

/// The requests after which one more byte costs more.
std::vector<Bytes> steps_of(const BlockCosts& costs) {
  std::vector<Bytes> steps;
  for (const auto& [request, cost] : costs) {
    const auto larger = costs.find(request + 1);
    if (larger != costs.end() && larger->second > cost) steps.push_back(request);
  }
  return steps;
}

bool absorbs_a_step(const HeapModel& model, const BlockCosts& costs) {
  return std::ranges::any_of(steps_of(costs),
                             [&](Bytes request) { return model.cost(request + 1) == model.cost(request); });
}

BlockCosts costs_of(const HeapModel& model) {
  constexpr Bytes largest_request = 256;
  BlockCosts costs;
  for (Bytes request = 1; request <= largest_request; ++request)
    costs.emplace_hint(costs.end(), request, model.cost(request));
  return costs;
}

/// The coarsest model that absorbs no growth that any of them charges for.
HeapModel fitted_model(const std::vector<BlockCosts>& all) {
  std::vector<Bytes> steps;
  for (const BlockCosts& costs : all) std::ranges::copy(steps_of(costs), std::back_inserter(steps));
  if (steps.size() < 2) return {};
  const Bytes first = std::ranges::min(steps);
  HeapModel model = {.name = "custom", .unit = 0, .minimum = all.front().begin()->second};
  for (const Bytes step : steps) model.unit = std::gcd(model.unit, step - first);
  if (model.unit == 0) return {};
  // A block that is full has no slack, so all that it takes beyond its request is header.
  for (const BlockCosts& costs : all) {
    if (std::ranges::count(steps_of(costs), first) > 0) model.header = costs.at(first) - first;
    model.minimum = std::min(model.minimum, costs.begin()->second);
  }
  if (model.minimum <= HeapModel{.header = model.header, .unit = model.unit}.cost(1)) model.minimum = 0;
  const bool hides_growth =
      std::ranges::any_of(all, [&](const BlockCosts& costs) { return absorbs_a_step(model, costs); });
  return hides_growth || (model.unit == 1 && model.header == 0 && model.minimum == 0) ? HeapModel() : model;
}

/// What is known of one allocator's blocks.
struct Shown {
  Evidence evidence = Evidence::none;
  HeapModel model;                ///< as a contract would give it for this allocator
  std::vector<BlockCosts> costs;  ///< one of these is true of it. Empty if the model is only a safe bound
};

/// The same for an allocator that adds to each request, and passes it on.
std::vector<BlockCosts> with_prefix(const std::vector<BlockCosts>& all, Bytes prefix) {
  std::vector<BlockCosts> shifted;
  for (const BlockCosts& costs : all) {
    BlockCosts& own = shifted.emplace_back();
    for (const auto& [request, cost] : costs) {
      if (request > prefix) own[request - prefix] = cost;
    }
  }
  return shifted;
}

class ModelFinder {
 public:
  ModelFinder(const code::Analysis& analysis, const code::AllocatorRoutes& routes,
              std::vector<Platform> platforms, const model::Link* link)
      : analysis_(analysis),
        routes_(routes),
        has_(symbol_test(analysis.program, link)),
        platforms_(std::move(platforms)) {
    for (const Platform& shipped : contract::shipped_platforms()) {
      if (std::ranges::count(platforms_, shipped.name, &Platform::name) == 0 && shipped.recognise.holds(has_))
        platforms_.push_back(shipped);
    }
    runs_ = machine::run_allocators(analysis, routes, platforms_, link);
  }

  [[nodiscard]] const std::vector<Platform>& platforms() const { return platforms_; }

  [[nodiscard]] Shown shown_of(const code::RootAllocator& root) const {
    const Platform* platform = platform_of(root);
    const Platform* of_source = platform_of(routes_.source_of(root));
    if (const auto run = runs_.of_allocators.find(root.name); run != runs_.of_allocators.end()) {
      const HeapModel model = model_for(run->second.costs, of_source, root.shipped_prefix);
      return {Evidence::run, with_header(model, model.header - root.prefix), run->second.costs};
    }
    const code::AllocatorRoutes::Next* next = routes_.next(root);
    if (next != nullptr && (platform == nullptr || of_source != platform)) return shown_through(root, *next);
    if (platform == nullptr || has_unread_wrapper(root)) return {};
    if (const auto run = runs_.of_platforms.find(platform->name); run != runs_.of_platforms.end()) {
      HeapModel model = model_for(run->second.costs, platform, 0);
      if (model.name == "custom") model.header += root.shipped_prefix;
      return {Evidence::run, model, with_prefix(run->second.costs, root.shipped_prefix + root.prefix)};
    }
    const std::optional<HeapModel> model = platform->heap_model(has_);
    if (!model) return {};
    const bool is_one_allocator = is_c_library(*platform) && contract::find_heap_model(model->name);
    return {Evidence::symbols, *model,
            is_one_allocator ? std::vector{costs_of(*model)} : std::vector<BlockCosts>()};
  }

 private:
  static bool is_c_library(const Platform& platform) {
    const auto takes_from_libc = [](const contract::Allocator& own) {
      return own.from == code::c_library_heap;
    };
    return !platform.allocators.empty() && std::ranges::all_of(platform.allocators, takes_from_libc);
  }

  static HeapModel with_header(HeapModel model, Bytes header) {
    if (header == model.header) return model;
    model.name = "custom";
    model.header = header;
    return header < 0 || model.classes != 0 ? HeapModel() : model;
  }

  [[nodiscard]] Shown shown_through(const code::RootAllocator& root,
                                    const code::AllocatorRoutes::Next& next) const {
    const Shown below = shown_of(*next.root);
    if (!next.added || below.evidence == Evidence::none) return {};
    code::RootAllocator inner = *next.root;
    inner.heap.reset();
    HeapModel model = with_header(below.model, inner.prices(below.model).header + *next.added - root.prefix);
    // A platform's prefix would be added to a named model once more.
    if (root.shipped_prefix != 0 && model != HeapModel()) model.name = "custom";
    return {below.evidence, model, with_prefix(below.costs, *next.added)};
  }

  /// The linker sends its calls to code that the build does not show.
  [[nodiscard]] bool has_unread_wrapper(const code::RootAllocator& root) const {
    const std::string wrapper = "__wrap_" + root.name;
    return routes_.code_of(root) == support::no_index && has_(wrapper) &&
           analysis_.graph.functions_named(wrapper, code::CallGraph::Scope::all).empty();
  }

  /// The platform's own name for it, since replay knows a model by that.
  static HeapModel model_for(const std::vector<BlockCosts>& all, const Platform* platform, Bytes prefix) {
    for (const contract::HeapChoice& choice :
         platform != nullptr ? platform->heap : std::vector<contract::HeapChoice>()) {
      const auto is_predicted = [&](const auto& entry) {
        return choice.model.cost(entry.first + prefix) == entry.second;
      };
      const auto follows_it = [&](const BlockCosts& costs) {
        return std::ranges::all_of(costs, is_predicted);
      };
      if (choice.model.name != "custom" && std::ranges::all_of(all, follows_it)) return choice.model;
    }
    return fitted_model(all);
  }

  /// Null unless just one platform with a heap of its own provides it.
  [[nodiscard]] const Platform* platform_of(const code::RootAllocator& root) const {
    std::vector<const Platform*> providers;
    for (const Platform& platform : platforms_) {
      const auto is_it = [&](const contract::Allocator& own) {
        return own.name == root.name && own.from == root.from;
      };
      const bool is_its_c_library =
          routes_.is_of_c_library(root) && routes_.next(root) == nullptr && is_c_library(platform);
      if (!platform.heap.empty() && (is_its_c_library || std::ranges::any_of(platform.allocators, is_it)))
        providers.push_back(&platform);
    }
    return providers.size() == 1 ? providers.front() : nullptr;
  }

  const code::Analysis& analysis_;
  const code::AllocatorRoutes& routes_;
  contract::HasSymbol has_;
  std::vector<Platform> platforms_;
  machine::AllocatorRuns runs_;
};

}  // namespace

contract::HasSymbol symbol_test(const code::Program& program, const model::Link* link) {
  const auto names = std::make_shared<std::set<std::string>>();
  const std::vector<bool> linked = code::linked_symbols(program, link, {});
  for (std::size_t index = 0; index < linked.size(); ++index) {
    if (linked[index]) names->insert(program.symbols[index].name);
  }
  if (link != nullptr) {
    for (const auto& [name, symbol] : link->symbols) names->insert(name);
  }
  return [names](const std::string& pattern) {
    const std::string start = pattern.substr(0, pattern.find('*'));
    for (auto at = names->lower_bound(start); at != names->end() && at->starts_with(start); ++at) {
      if (contract::name_matches(pattern, *at)) return true;
    }
    return false;
  };
}

std::vector<model::AllocatorInUse> find_allocators_in_use(const code::Analysis& analysis,
                                                          const code::AllocatorRoutes& routes,
                                                          std::vector<Platform> platforms,
                                                          const HeapModel& of_target,
                                                          const model::Link* link) {
  // The figures of platforms are for 32 bits. Wider pointers only round more coarsely, and narrower ones
  // less.
  constexpr int narrowest_pointer = 32;
  const ModelFinder finder(analysis, routes, std::move(platforms), link);
  std::vector<model::AllocatorInUse> found;
  for (const auto& [name, root] : routes.in_use()) {
    model::AllocatorInUse& use =
        found.emplace_back(name, routes.source_of(*root).name, routes.is_of_c_library(*root));
    if (analysis.program.pointer_bits < narrowest_pointer) continue;
    const Shown shown = finder.shown_of(*root);
    const auto refutes = [promised = root->prices(of_target)](const BlockCosts& costs) {
      return absorbs_a_step(promised, costs);
    };
    use.evidence = shown.evidence;
    use.model = shown.model;
    use.cell = machine::pool_cell_of(*root, analysis.program, routes, finder.platforms(), link);
    use.refutes_contract = !shown.costs.empty() && std::ranges::all_of(shown.costs, refutes);
  }
  return found;
}

}  // namespace memcontract::extract
