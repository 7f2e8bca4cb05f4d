#include "checker/report/page_heaps.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

namespace memcontract::report {
namespace {

/// Sections first, since a heap may lie inside one and is drawn over it.
formats::Json region_parts(const model::Snapshot& snapshot, const model::RamRegion& region) {
  formats::Json parts = formats::Json::array();
  const auto add = [&](const char* kind, const std::string& name, Bytes address, Bytes size,
                       Bytes own_bytes) {
    if (size > 0 && region.holds(address))
      parts.push_back(
          {{"kind", kind}, {"name", name}, {"address", address}, {"size", size}, {"bytes", own_bytes}});
  };
  for (const model::RamSection& section : snapshot.static_ram->sections) {
    if (section.address) add("static", section.name, *section.address, section.size, section.own_bytes());
  }
  for (const model::Heap& heap : snapshot.heaps) {
    if (!heap.address) continue;
    add("heap", heap.name, *heap.address, heap.bytes, heap.bytes);
    const Bytes end = *heap.address + heap.bytes;
    const auto is_reserve = [&](const model::RamSection& section) { return section.address == end; };
    if (heap.stack_reserve && std::ranges::none_of(snapshot.static_ram->sections, is_reserve))
      add("stack", "stack", end, *heap.stack_reserve, *heap.stack_reserve);
  }
  return parts;
}

const model::RamRegion* same_region(const model::Snapshot& snapshot, const model::RamRegion& region) {
  if (!snapshot.static_ram) return nullptr;
  const std::vector<model::RamRegion>& regions = snapshot.static_ram->regions;
  const auto found = std::ranges::find_if(regions, [&](const model::RamRegion& other) {
    return other.holds(region.address) || region.holds(other.address);
  });
  return found == regions.end() ? nullptr : &*found;
}

}  // namespace

formats::Json heaps_data(const check::TargetSummary& target) {
  const auto figure = [](const model::Heap& heap) {
    return heap.formula.empty() ? formats::Json(heap.is_pool() ? heap.items() : heap.bytes) : formats::Json();
  };
  formats::Json heaps = formats::Json::array();
  for (const auto& [now, releases] : target.heaps) {
    formats::Json data = {
        {"name", now.name}, {"source", now.source}, {"item", now.item}, {"now", figure(now)}};
    // The release that gave most is the one that binds.
    for (const auto& [release, was] : releases) {
      const bool is_comparable = was.formula.empty() && was.is_pool() == now.is_pool();
      if (is_comparable && (!data.contains("was") || data["was"] <= figure(was)))
        data.update({{"was", figure(was)}, {"release", release}});
    }
    heaps.push_back(std::move(data));
  }
  return heaps;
}

formats::Json regions_data(const explain::BuildHistory& history) {
  const model::Snapshot& now = history.now.snapshot();
  formats::Json regions = formats::Json::array();
  for (const model::RamRegion& region :
       now.static_ram ? now.static_ram->regions : std::vector<model::RamRegion>()) {
    formats::Json past = formats::Json::array();
    for (const explain::PastBuild& then : history.past) {
      const model::RamRegion* was = same_region(then.build.snapshot(), region);
      if (was == nullptr) continue;
      formats::Json parts = region_parts(then.build.snapshot(), *was);
      if (past.empty() || past.back()["parts"] != parts)
        past.push_back({{"releases", formats::Json::array()}, {"parts", std::move(parts)}});
      past.back()["releases"].push_back(then.release);
    }
    regions.push_back({{"name", region.name},
                       {"address", region.address},
                       {"size", region.size},
                       {"parts", region_parts(now, region)},
                       {"past", std::move(past)}});
  }
  return regions;
}

}  // namespace memcontract::report
