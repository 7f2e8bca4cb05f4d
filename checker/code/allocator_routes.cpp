#include "checker/code/allocator_routes.hpp"

#include <algorithm>

namespace memcontract::code {
namespace {

std::optional<Bytes> added_to_request(const Site& site, const RootAllocator& outer, Evaluator& evaluator) {
  const Symbol& function = evaluator.program.symbols[site.call.symbol];
  if (std::max({outer.size, outer.count, outer.string, outer.longest}) > std::ssize(function.parameters))
    return std::nullopt;
  TermList parameters;
  for (support::Index number = 0; number < function.parameters.size(); ++number)
    parameters.push_back(evaluator.value({site.call.symbol, number}));
  RootAllocator unaligned = outer;
  unaligned.alignment = 0;
  Terms& terms = evaluator.terms;
  const Term asked = terms.subtract(site.size, site.slack);
  const Term added = evaluator.with_sizes(terms.subtract(asked, evaluator.request(unaligned, parameters)));
  const bool is_header = added->is_constant() && as_signed(added->value, added->bits) >= 0;
  return is_header ? std::optional(static_cast<Bytes>(added->value)) : std::nullopt;
}

}  // namespace

AllocatorRoutes::AllocatorRoutes(Analysis& analysis, const std::vector<bool>& linked) {
  for (support::Index index = 0; index < analysis.program.symbols.size(); ++index) {
    const Symbol& symbol = analysis.program.symbols[index];
    if (!symbol.is_read() || symbol.linkage == Linkage::model || !linked[index]) continue;
    const RootAllocator* root = analysis.roots.of_function(symbol, symbol.parameters.size());
    if (root != nullptr && root->allocates()) definitions_.try_emplace(root->name, index);
  }
  std::vector<const RootAllocator*> pending;
  for (const Site& site : analysis.sites.all) {
    if (linked[site.call.symbol]) pending.push_back(site.root);
  }
  while (!pending.empty()) {
    const RootAllocator* root = pending.back();
    pending.pop_back();
    if (!in_use_.try_emplace(root->name, root).second) continue;
    const std::optional<Next> found = find_next(*root, analysis);
    // A ring, as between malloc() and a wrapper that is listed, leads nowhere.
    if (!found || source_of(*found->root).name == root->name) continue;
    next_[root->name] = *found;
    pending.push_back(found->root);
  }
}

std::optional<AllocatorRoutes::Next> AllocatorRoutes::find_next(const RootAllocator& root,
                                                                Analysis& analysis) const {
  const support::Index function = code_of(root);
  if (function == support::no_index) {
    if (root.from != c_library_heap) return std::nullopt;
    // All of newlib goes through _malloc_r(), and so past a firmware's own malloc(). Only `new` does not.
    const bool is_new = root.name.find("new") != std::string::npos;
    if (!is_new && !definitions_.contains("_malloc_r")) return std::nullopt;
    const RootAllocator* below = analysis.roots.named(is_new ? "malloc" : "_malloc_r", std::nullopt);
    return below != nullptr ? std::optional(Next{below, 0}) : std::nullopt;
  }
  std::optional<Next> found;
  for (const Site& site : analysis.sites.all) {
    if (site.call.symbol != function || !site.size->has(Source::parameter)) continue;
    const Next own = {site.root, added_to_request(site, root, analysis.evaluator)};
    if (found && found->root->from != own.root->from) return std::nullopt;
    if (found && found->added != own.added) found->added.reset();
    if (!found) found = own;
  }
  return found;
}

support::Index AllocatorRoutes::code_of(const RootAllocator& root) const {
  const auto found = definitions_.find(root.name);
  return found == definitions_.end() ? support::no_index : found->second;
}

const AllocatorRoutes::Next* AllocatorRoutes::next(const RootAllocator& root) const {
  const auto found = next_.find(root.name);
  return found == next_.end() ? nullptr : &found->second;
}

std::vector<const RootAllocator*> AllocatorRoutes::route_of(const RootAllocator& root) const {
  std::vector<const RootAllocator*> route = {&root};
  while (const Next* below = next(*route.back())) route.push_back(below->root);
  return route;
}

bool AllocatorRoutes::is_of_c_library(const RootAllocator& root) const {
  const RootAllocator& source = source_of(root);
  return source.from == c_library_heap && code_of(source) == support::no_index;
}

}  // namespace memcontract::code
