#include "checker/extract/ram/static_ram.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <regex>
#include <tuple>

namespace memcontract::extract {
namespace {

/// An ELF file does not say which addresses are RAM. These always are, on their architecture.
struct KnownRam {
  std::string_view architecture;
  std::string_view name;
  Bytes first;
  Bytes end;
};

constexpr auto known_ram = std::to_array<KnownRam>({
    {"xtensa", "DRAM", 0x3FFA'E000, 0x4000'0000},  // ESP8266 and ESP32
    {"xtensa", "IRAM", 0x4007'0000, 0x400C'0000},  // ESP32
    {"xtensa", "IRAM", 0x4010'0000, 0x4011'0000},  // ESP8266; an ESP32's flash code begins below it
});

/// Sections that lie further apart than this are taken to be in different regions.
constexpr Bytes widest_gap = 512 << 10;

/// The least that a linker may leave between two sections that it puts one after the other.
constexpr Bytes usual_slack = 64;

const KnownRam* known_ram_of(const Image& image, Bytes first, Bytes end) {
  const auto found = std::ranges::find_if(known_ram, [&](const KnownRam& ram) {
    return ram.architecture == image.architecture && ram.first <= first && end <= ram.end;
  });
  return found == known_ram.end() ? nullptr : &*found;
}

bool is_surely_in_ram(const Image& image, const ImageSection& section,
                      std::span<const contract::RamRange> declared) {
  static const std::regex ram_name(R"((^|[._])([id]?ram|ramfunc|[id]tcm)\d*($|[._]))", std::regex::icase);
  constexpr std::size_t longest_name = 100;
  const auto holds_it = [&](const contract::RamRange& range) {
    return range.address <= section.address && section.address < range.address + range.size;
  };
  return section.is_copied || (section.is_zeroed && section.name.find("bss") != std::string::npos) ||
         std::ranges::any_of(declared, holds_it) ||
         known_ram_of(image, section.address, section.end()) != nullptr ||
         (section.name.size() <= longest_name && std::regex_search(section.name, ram_name));
}

/// For each section, whether it is surely in RAM or is one of an unbroken row with such a section.
std::vector<bool> sections_in_ram(const Image& image, std::span<const contract::RamRange> declared) {
  std::vector<bool> in_ram(image.sections.size());
  if (!image.is_linked) return in_ram;
  std::multimap<Bytes, std::size_t> by_address;
  for (std::size_t i = 0; i < image.sections.size(); ++i) by_address.emplace(image.sections[i].address, i);
  for (auto next = by_address.begin(); next != by_address.end();) {
    const auto first = next;
    bool is_ram = false;
    for (Bytes end = first->first; next != by_address.end(); ++next) {
      const ImageSection& section = image.sections[next->second];
      if (section.address - end >= std::max(section.align, usual_slack)) break;
      end = std::max(end, section.end());
      is_ram = is_ram || is_surely_in_ram(image, section, declared);
    }
    for (auto at = first; at != next; ++at) in_ram[at->second] = is_ram;
  }
  return in_ram;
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
    const std::vector<bool> in_ram = sections_in_ram(image, declared_);
    std::vector<model::RamSection*> entries(image.sections.size());
    for (std::size_t i = 0; i < image.sections.size(); ++i) {
      const ImageSection& section = image.sections[i];
      const model::RamKind kind = kind_of(section);
      if (kind == model::RamKind::code && !in_ram[i]) continue;
      model::RamSection& entry = sections_[{kind, section.name}];
      entry.size = model::saturated(entry.size + section.size);
      entry.in_place = kind == model::RamKind::code && !section.is_copied;
      entries[i] = &entry;
      if (!image.is_linked || (section.is_run_list && !in_ram[i])) continue;
      entry.address = entry.address.value_or(section.address);
      entry.heap_bytes += bytes_in_heaps(section.address, section.end());
      const KnownRam* known = known_ram_of(image, section.address, section.end());
      used_.push_back({known != nullptr ? std::string(known->name) : "", section.address, section.size});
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
      ram.bytes += section.size - section.heap_bytes;
      ram.data += section.kind == model::RamKind::data ? section.size : 0;
      ram.bss += section.kind == model::RamKind::bss ? section.size : 0;
      ram.sections.push_back(std::move(section));
    }
    std::ranges::stable_sort(ram.sections, std::greater{}, &model::RamSection::size);
    return ram;
  }

 private:
  /// Two entries may name the same bytes, as a pool and the heap that it is does.
  [[nodiscard]] Bytes bytes_in_heaps(Bytes first, Bytes end) const {
    Bytes bytes = 0;
    for (const auto& [heap_first, heap_end] : heap_ranges_) {
      const Bytes from = std::max(first, heap_first);
      const Bytes to = std::min(end, heap_end);
      if (from >= to) continue;
      bytes += to - from;
      first = to;
    }
    return bytes;
  }

  void add_symbols(const Image& image, const std::vector<model::RamSection*>& entries) {
    std::set<std::pair<std::size_t, Bytes>> taken;  // an alias is no second variable
    for (const ImageSymbol& symbol : image.symbols) {
      if (symbol.is_common) {
        model::RamSection& common = sections_[{model::RamKind::bss, "COMMON"}];
        common.size = model::saturated(common.size + symbol.size);
        common.symbols.push_back({symbol.name, "", symbol.size});
        continue;
      }
      model::RamSection* entry = symbol.section ? entries[*symbol.section] : nullptr;
      if (entry == nullptr || symbol.size == 0 || !taken.emplace(*symbol.section, symbol.value).second)
        continue;
      const bool is_heap =
          image.is_linked && bytes_in_heaps(symbol.value, symbol.value + symbol.size) == symbol.size;
      entry->symbols.push_back({symbol.name, symbol.file, symbol.size, is_heap});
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
  std::multimap<Bytes, Bytes> heap_ranges_;  ///< from the first address to the end
  std::vector<model::RamRegion> used_;       ///< each section and heap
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
