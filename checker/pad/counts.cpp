#include "checker/pad/counts.hpp"

#include <algorithm>
#include <cmath>

namespace memcontract::pad {
namespace {

/// Keeps the sites that pass a test, if any does.
void prefer(check::Sites& sites, const std::function<bool(const Allocation*)>& test) {
  if (std::ranges::any_of(sites, test)) std::erase_if(sites, std::not_fn(test));
}

}  // namespace

Counts::Counts(const Sizes& sizes) : sizes_(sizes) {
  for (const Allocation& site : sizes.build.snapshot().allocations)
    by_function_.emplace(site.function, &site);
}

check::Sites Counts::sites_of(const model::BlockGroup& group, const Sizing& sizing) const {
  const auto has_size = [&](const Allocation* site) {
    const Bytes cost = sizes_.build.heap_of(*site).cost(site->fixed) + sizes_.price(*site, sizing);
    return site->known && site->per_item == 0 &&
           (site->fixed == group.size || cost * group.blocks == group.bytes);
  };
  check::Sites sites;
  for (auto [entry, end] = by_function_.equal_range(group.function); entry != end; ++entry)
    sites.push_back(entry->second);
  if (sites.empty()) {
    for (const Type* type : sizes_.build.types_called(group.type)) sites = sizes_.sites(*type);
  }
  // A trace without names or call sites has only its sizes to tell blocks apart.
  if (group.function.empty() && group.type.empty()) {
    for (const Allocation& site : sizes_.build.snapshot().allocations) {
      if (!site.type.empty() && site.known && site.per_item == 0 && site.fixed == group.size)
        sites.push_back(&site);
    }
  }
  prefer(sites, [&](const Allocation* site) { return site->line == group.line; });
  prefer(sites,
         [&](const Allocation* site) { return has_size(site) || !site->known || site->per_item != 0; });
  prefer(sites, has_size);
  std::set<std::string> types;
  std::erase_if(sites, [&](const Allocation* site) { return !types.insert(site->type).second; });
  return sites;
}

void Counts::add_app(const Peak& peak) {
  peaks_.push_back(peak.bytes);
  add_moment(peaks_.size() - 1, peak, {});
}

void Counts::add_moment(std::size_t app, const Peak& peak, const Sizing& sizing) {
  Moment moment = {app, static_cast<double>(peak.bytes)};
  for (const model::BlockGroup& group : peak.blocks) {
    const check::Sites sites = sites_of(group, sizing);
    for (const Allocation* site : sites) {
      if (site->uses.empty()) continue;
      const auto all = static_cast<double>(group.blocks);
      const double share = all / static_cast<double>(sites.size());
      Blocks& blocks = blocks_[site][moments_.size()];
      blocks.count += share;
      if (sites.size() > 1) blocks.most += all;
      moment.live -= share * static_cast<double>(sizes_.price(*site, sizing));
    }
  }
  moments_.push_back(moment);
}

double Counts::shift_open_counts(std::size_t moment, const Sizing& sizing, double bytes) {
  std::vector<std::pair<Blocks*, double>> open;  // with how far each can move
  double reach = 0;
  for (auto& [site, held] : blocks_) {
    const auto found = held.find(moment);
    if (found == held.end() || found->second.most == 0) continue;
    Blocks& blocks = found->second;
    const auto price = static_cast<double>(sizes_.price(*site, sizing));
    if (price <= 0) continue;
    open.emplace_back(&blocks, bytes > 0 ? std::max(blocks.most - blocks.count, 0.0) : -blocks.count);
    reach += open.back().second * price;
  }
  const double share = reach == 0 ? 0 : std::min(bytes / reach, 1.0);
  for (const auto& [blocks, range] : open) blocks->count += share * range;
  return share * reach;
}

void Counts::correct(const Sizing& sizing, const std::vector<const Peak*>& peaks) {
  const std::vector<double> rise = rises(sizing);
  std::vector<double> highest(peaks_.size());
  for (std::size_t moment = 0; moment < moments_.size(); ++moment) {
    const auto [app, live] = moments_[moment];
    if (peaks[app] == nullptr) continue;
    const double excess = live + rise[moment] - static_cast<double>(peaks[app]->bytes);
    const double shift = excess > 0 ? shift_open_counts(moment, sizing, -excess) : 0;
    highest[app] = std::max(highest[app], live + rise[moment] + shift);
  }
  for (std::size_t app = 0; app < peaks_.size(); ++app) {
    if (peaks[app] == nullptr || peaks[app]->bytes <= std::llround(highest[app])) continue;
    add_moment(app, *peaks[app], sizing);
    // Without padding, no moment was above the peak.
    double& live = moments_.back().live;
    if (const double excess = live - static_cast<double>(peaks_[app]); excess > 0)
      live -= shift_open_counts(moments_.size() - 1, sizing, excess);
  }
}

std::map<std::size_t, double> Counts::rises(const check::Sites& sites, const Sizing& from,
                                            const Sizing& to) const {
  std::map<std::size_t, double> rises;
  for (const Allocation* site : sites) {
    const auto held = blocks_.find(site);
    if (held == blocks_.end()) continue;
    const auto rise = static_cast<double>(sizes_.price(*site, to) - sizes_.price(*site, from));
    if (rise == 0) continue;
    for (const auto& [moment, blocks] : held->second) rises[moment] += blocks.count * rise;
  }
  return rises;
}

std::vector<double> Counts::rises(const Sizing& sizing) const {
  std::vector<double> rises(moments_.size());
  for (const auto& [site, held] : blocks_) {
    const auto rise = static_cast<double>(sizes_.price(*site, sizing));
    if (rise == 0) continue;
    for (const auto& [moment, blocks] : held) rises[moment] += blocks.count * rise;
  }
  return rises;
}

std::vector<std::size_t> Counts::peak_moments(const Sizing& sizing) const {
  const std::vector<double> rise = rises(sizing);
  std::vector<std::size_t> highest(peaks_.size(), moments_.size());
  const auto live = [&](std::size_t moment) { return moments_[moment].live + rise[moment]; };
  for (std::size_t moment = 0; moment < moments_.size(); ++moment) {
    std::size_t& best = highest[moments_[moment].app];
    if (best == moments_.size() || live(moment) >= live(best)) best = moment;
  }
  return highest;
}

std::vector<Bytes> Counts::prices(const Sizing& sizing) const {
  const std::vector<double> rise = rises(sizing);
  std::vector<Bytes> prices(peaks_.size());
  for (std::size_t moment = 0; moment < moments_.size(); ++moment) {
    const auto [app, live] = moments_[moment];
    prices[app] = std::max<Bytes>(prices[app], std::llround(live + rise[moment]) - peaks_[app]);
  }
  return prices;
}

}  // namespace memcontract::pad
