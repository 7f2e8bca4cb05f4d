#include "checker/pad/spending.hpp"

#include <algorithm>
#include <queue>

namespace memcontract::pad {
namespace {

/// A type that has grown is taken to be this much likelier to grow again, for each time.
constexpr double weight_of_a_growth = 4;
/// No size class is searched past this.
constexpr Bytes most_free_room = 4096;

class Spender {
 public:
  Spender(const Spending& spending, Sizing kept)
      : spending_(spending),
        sizes_(spending.sizes),
        sizing_(std::move(kept)),
        rises_(spending.counts.rises(sizing_)) {}

  Sizing spend(const std::vector<const Type*>& types) {
    const std::vector<const Type*> ordered = sizes_.inner_first(types);
    for (const Type* type : ordered) {
      const Sizing step = spending_.limits ? with_room(*type, 0) : with_room(*type, wanted_room(*type));
      if (!spending_.limits || is_free(*type, step)) buy(*type, step);
    }
    if (!spending_.limits || spending_.buys_only_free_room) return std::move(sizing_);
    for (const Type* type : ordered) offer(*type);
    while (!offers_.empty()) {
      const Type& type = *offers_.top().second;
      offers_.pop();
      if (buy(type, next_step(type))) offer(type);
    }
    return std::move(sizing_);
  }

 private:
  [[nodiscard]] Bytes pointer_size() const { return sizes_.build.snapshot().abi.pointer_size; }
  [[nodiscard]] Bytes room_in(const Type& type, const Sizing& sizing) const {
    return sizes_.size(type, sizing) - sizes_.used(type, sizing);
  }

  [[nodiscard]] std::vector<Bytes> past_growths(const Type& type) const {
    std::vector<Bytes> growths;
    for (const Update& update : spending_.updates) {
      if (const auto found = update.growth.find(&type); found != update.growth.end())
        growths.push_back(found->second);
    }
    return growths;
  }

  /// More than this is not bought, however cheap: an app that was not measured may hold many.
  [[nodiscard]] Bytes wanted_room(const Type& type) const {
    const Bytes used = sizes_.used(type, sizing_);
    if (spending_.headroom) return (used * *spending_.headroom + 99) / 100;
    Bytes grown = 0;
    for (const Bytes growth : past_growths(type)) grown += growth;
    return std::max({2 * pointer_size(), std::min(used / 4, 16 * pointer_size()), grown});
  }

  [[nodiscard]] bool costs_the_same(const Type& type, const Sizing& a, const Sizing& b) const {
    return std::ranges::all_of(sizes_.enlarged_sites(type), [&](const Allocation* site) {
      return sizes_.price(*site, a) == sizes_.price(*site, b);
    });
  }
  [[nodiscard]] bool is_free(const Type& type, const Sizing& step) const {
    return costs_the_same(type, sizing_, step);
  }

  /// With at least that much, and all that then costs no more.
  [[nodiscard]] Sizing with_room(const Type& type, Bytes least) const {
    Sizing step = sizing_;
    if (const check::Promised promised = sizes_.build.promised(type);
        promised.budget() && !promised.budgeted->is_pattern()) {
      if (*promised.budget() % type.align == 0) step.budgets[&type] = *promised.budget();
      return step;
    }
    const Bytes unit = sizes_.step(type);
    step.rooms[&type] = support::round_up(least, unit);
    for (Sizing larger = step; (larger.rooms[&type] += unit) <= least + most_free_room;) {
      if (!costs_the_same(type, step, larger) || !spending_.candidates.fits_budgets(type, larger)) break;
      step.rooms[&type] = larger.rooms[&type];
    }
    return step;
  }

  [[nodiscard]] Sizing next_step(const Type& type) const {
    return with_room(type, room_in(type, sizing_) + pointer_size());
  }

  bool buy(const Type& type, const Sizing& step) {
    if (room_in(type, step) <= room_in(type, sizing_) || !spending_.candidates.fits_budgets(type, step))
      return false;
    const Counts& counts = spending_.counts;
    const std::map<std::size_t, double> rises = counts.rises(sizes_.enlarged_sites(type), sizing_, step);
    const auto is_too_dear = [&](const std::pair<const std::size_t, double>& rise) {
      const auto [app, live] = counts.moments()[rise.first];
      return live + rises_[rise.first] + rise.second >
             static_cast<double>(counts.peaks()[app] + (*spending_.limits)[app]);
    };
    if (spending_.limits && std::ranges::any_of(rises, is_too_dear)) return false;
    for (const auto& [moment, rise] : rises) rises_[moment] += rise;
    sizing_ = step;
    return true;
  }

  void offer(const Type& type) {
    const Bytes room = room_in(type, sizing_);
    if (room >= wanted_room(type)) return;
    const Sizing step = next_step(type);
    const std::vector<Bytes> growths = past_growths(type);
    const auto usual_growth =
        static_cast<double>(growths.empty() ? pointer_size() : std::ranges::max(growths));
    const auto chance_to_fit = [&](Bytes bytes) {
      return 1 - usual_growth / (usual_growth + static_cast<double>(bytes));
    };
    const double worth = (1 + weight_of_a_growth * static_cast<double>(growths.size())) *
                         (chance_to_fit(room_in(type, step)) - chance_to_fit(room));
    // The share that it takes of the allowance of the app that it burdens most.
    double share = 1e-9;
    for (const auto& [moment, rise] : spending_.counts.rises(sizes_.enlarged_sites(type), sizing_, step)) {
      const Bytes limit = (*spending_.limits)[spending_.counts.moments()[moment].app];
      share = std::max(share, rise / static_cast<double>(limit + 1));
    }
    offers_.emplace(worth / share, &type);
  }

  const Spending& spending_;
  const Sizes& sizes_;
  Sizing sizing_;
  std::vector<double> rises_;  ///< by moment
  std::priority_queue<std::pair<double, const Type*>> offers_;
};

}  // namespace

Sizing spend(const Spending& spending, const std::vector<const Type*>& types, Sizing kept) {
  return Spender(spending, std::move(kept)).spend(types);
}

}  // namespace memcontract::pad
