#include "checker/code/arenas.hpp"

#include <algorithm>

namespace memcontract::code {
namespace {

using support::Index;
using support::no_index;

/// The site itself or one that it comes from, if that is in the function; otherwise no_index.
Index site_within(const Sites& sites, Index index, const Program& program, const std::string& function) {
  while (index != no_index && program.symbols[sites.all[index].call.symbol].name != function)
    index = sites.all[index].inner;
  return index;
}

/// A size that is worked out at run time outweighs the small ones around it, and gives way to a large one.
Bytes weight_of(const model::Allocation& form) {
  constexpr Bytes run_time_weight = 4096;
  return form.known && form.per_item == 0 ? form.fixed : std::max(form.fixed, run_time_weight);
}

std::optional<CodeRef> largest_call(const Sites& sites, const Program& program, const std::string& function) {
  std::optional<CodeRef> largest;
  Bytes most = 0;
  for (Index index = 0; index < sites.all.size(); ++index) {
    const Index own = site_within(sites, index, program, function);
    if (own == no_index) continue;
    for (const model::Allocation& form : sites.all[index].listed) {
      if (weight_of(form) <= most) continue;
      most = weight_of(form);
      largest = sites.all[own].call;
    }
  }
  return largest;
}

}  // namespace

Sites with_arenas_marked(Sites sites, const Program& program, const std::vector<std::string>& functions) {
  for (const std::string& function : functions) {
    const std::optional<CodeRef> call = largest_call(sites, program, function);
    if (!call) continue;
    sites.arena_calls.insert(*call);
    for (Index index = 0; index < sites.all.size(); ++index) {
      const Index own = site_within(sites, index, program, function);
      if (own == no_index || sites.all[own].call != *call) continue;
      Site& site = sites.all[index];
      site.is_arena = true;
      if (site.is_passed_on) site.listed.clear();
      for (model::Allocation& form : site.listed) form.arena_of = function;
      if (index != own) continue;
      std::vector<CodeRef>& path = sites.arena_paths.emplace_back();
      for (Index at = own; at != no_index; at = sites.all[at].inner) path.push_back(sites.all[at].call);
    }
  }
  return sites;
}

}  // namespace memcontract::code
