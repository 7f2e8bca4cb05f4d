#include "checker/extract/ram/static_ram.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "checker/extract/ram/placement.hpp"

namespace memcontract::extract {
namespace {

/// Sections that lie further apart than this are taken to be in different regions.
constexpr Bytes widest_gap = 512 << 10;

/// From the first address to the end. They may overlap, as a pool and the heap that it is do.
using AddressRanges = std::multimap<Bytes, Bytes>;

Bytes bytes_within(const AddressRanges& ranges, Bytes first, Bytes end) {
  Bytes bytes = 0;
  for (const auto& [range_first, range_end] : ranges) {
    const Bytes from = std::max(first, range_first);
    const Bytes to = std::min(end, range_end);
    if (from >= to) continue;
    bytes += to - from;
    first = to;
  }
  return bytes;
}

/// Of sections that overlay each other, the largest owns the bytes.
std::vector<std::size_t> largest_first(const Image& image) {
  std::vector<std::size_t> order(image.sections.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) { return image.sections[i].size; });
  return order;
}

/// `size` counts a section as text unless it is writable and holds no code, even for one function in `.data`.
model::RamKind kind_of(const ImageSection& section) {
  if (!section.is_writable || section.is_executable) return model::RamKind::code;
  return section.is_zeroed ? model::RamKind::bss : model::RamKind::data;
}

class RamAdder {
 public:
  RamAdder(std::span<const model::Heap> heaps, std::span<const contract::RamRange> declared)
      : declared_(declared) {
    for (const model::Heap& heap : heaps) {
      if (!heap.address) continue;
      heap_ranges_.emplace(*heap.address, *heap.address + heap.bytes);
      used_.push_back({.address = *heap.address, .size = heap.bytes + heap.stack_reserve.value_or(0)});
    }
  }

  void add(const Image& image) {
    const std::vector<Placement> placements = placements_of(image, declared_);
    std::vector<model::RamSection*> entries(image.sections.size());
    AddressRanges taken = heap_ranges_;
    for (const std::size_t i : largest_first(image)) {
      if (placements[i] == Placement::flash) continue;
      const ImageSection& section = image.sections[i];
      const model::RamKind kind = kind_of(section);
      model::RamSection& entry = sections_[{kind, section.name}];
      entry.size = model::saturated(entry.size + section.size);
      entry.in_place = kind == model::RamKind::code && !section.is_copied;
      entries[i] = &entry;
      if (!image.is_linked) continue;
      entry.address = entry.address.value_or(section.address);
      const Bytes in_heaps = bytes_within(heap_ranges_, section.address, section.end());
      const Bytes counted_elsewhere = placements[i] == Placement::mirror
                                          ? section.size
                                          : bytes_within(taken, section.address, section.end());
      entry.heap_bytes += in_heaps;
      entry.shared_bytes += counted_elsewhere - in_heaps;
      taken.emplace(section.address, section.end());
      used_.push_back({std::string(known_ram_name(image, section)), section.address, section.size});
    }
    add_symbols(image, entries);
  }

  model::StaticRam finish() {
    model::StaticRam ram = {.regions = regions()};
    for (auto& [key, section] : sections_) {
      std::tie(section.kind, section.name) = key;
      std::ranges::sort(section.symbols, [](const model::RamSymbol& a, const model::RamSymbol& b) {
        return std::tie(b.size, a.name, a.file) < std::tie(a.size, b.name, b.file);
      });
      ram.bytes += section.own_bytes();
      ram.data += section.kind == model::RamKind::data ? section.size : 0;
      ram.bss += section.kind == model::RamKind::bss ? section.size : 0;
      ram.sections.push_back(std::move(section));
    }
    std::ranges::stable_sort(ram.sections, std::greater{}, &model::RamSection::size);
    return ram;
  }

 private:
  void add_symbols(const Image& image, const std::vector<model::RamSection*>& entries) {
    std::set<std::pair<std::size_t, Bytes>> taken;  // an alias is no second variable
    for (const ImageSymbol& symbol : image.symbols) {
      if (symbol.is_common) {
        model::RamSection& common = sections_[{model::RamKind::bss, "COMMON"}];
        common.size = model::saturated(common.size + symbol.size);
        common.symbols.push_back({source_name(symbol), "", symbol.size});
        continue;
      }
      model::RamSection* entry = symbol.section ? entries[*symbol.section] : nullptr;
      if (entry == nullptr || symbol.size == 0 || !taken.emplace(*symbol.section, symbol.value).second)
        continue;
      const bool is_heap = image.is_linked && bytes_within(heap_ranges_, symbol.value,
                                                           symbol.value + symbol.size) == symbol.size;
      entry->symbols.push_back({source_name(symbol), symbol.file, symbol.size, is_heap});
    }
  }

  std::vector<model::RamRegion> regions() {
    std::vector<model::RamRegion> declared;
    declared.reserve(declared_.size());
    for (const contract::RamRange& range : declared_)
      declared.push_back({range.name, range.address, range.size});
    std::erase_if(used_, [&](const model::RamRegion& part) {
      return std::ranges::any_of(declared,
                                 [&](const model::RamRegion& region) { return region.holds(part.address); });
    });
    std::ranges::stable_sort(used_, {}, &model::RamRegion::address);
    std::vector<model::RamRegion> found;
    for (const model::RamRegion& part : used_) {
      if (found.empty() || part.address - (found.back().address + found.back().size) > widest_gap)
        found.push_back(part);
      model::RamRegion& region = found.back();
      region.size = std::max(region.size, part.address + part.size - region.address);
      if (region.name.empty()) region.name = part.name;
    }
    for (model::RamRegion& region : found) {
      const bool is_only_one = found.size() + declared.size() == 1;
      if (region.name.empty())
        region.name = is_only_one ? "RAM" : fmt::format("RAM at {:#x}", region.address);
    }
    found.insert(found.end(), declared.begin(), declared.end());
    std::ranges::stable_sort(found, {}, &model::RamRegion::address);
    return found;
  }

  std::span<const contract::RamRange> declared_;
  AddressRanges heap_ranges_;
  std::vector<model::RamRegion> used_;                                            ///< each section and heap
  std::map<std::pair<model::RamKind, std::string>, model::RamSection> sections_;  ///< by kind and name
};

}  // namespace

model::StaticRam static_ram_of(std::span<const Image> images, std::span<const model::Heap> heaps,
                               std::span<const contract::RamRange> declared) {
  RamAdder adder(heaps, declared);
  for (const Image& image : images) adder.add(image);
  return adder.finish();
}

}  // namespace memcontract::extract
