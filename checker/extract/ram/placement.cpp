#include "checker/extract/ram/placement.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <regex>

namespace memcontract::extract {
namespace {

/// These addresses are RAM on their architecture.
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

/// The least that a linker may leave between two sections that it puts one after the other.
constexpr Bytes usual_slack = 64;

/// The two addresses of one byte of RAM are a multiple of this apart.
constexpr Bytes mirror_step = 64 << 10;

bool is_named(const ImageSection& section, const std::regex& name) {
  constexpr std::size_t longest_name = 100;
  return section.name.size() <= longest_name && std::regex_search(section.name, name);
}

/// ESP-IDF maps these from flash, at addresses that are RAM on others of its chips.
bool is_mapped_from_flash(const ImageSection& section) {
  static const std::regex name(R"(^\.flash\.(text|rodata|appdesc|init_array|tdata|tbss))");
  return is_named(section, name);
}

bool is_main_code_or_constants(const ImageSection& section) {
  static const std::regex name(R"(^\.?([id]rom\d*\.)?(text|rodata)$)");
  return is_named(section, name);
}

/// Sections with no gap between them, which therefore lie in one kind of memory.
struct Row {
  enum class Memory { unknown, flash, ram };

  std::vector<std::size_t> sections;
  Bytes first = 0;
  Bytes end = 0;
  Memory memory = Memory::unknown;
};

class Placer {
 public:
  Placer(const Image& image, std::span<const contract::RamRange> declared)
      : image_(image), declared_(declared), is_reserve_(image.sections.size()) {
    for (std::size_t i = 0; i < image.sections.size(); ++i)
      is_reserve_[i] = image.sections[i].is_zeroed && !image.symbols.empty();
    for (const ImageSymbol& symbol : image.symbols) {
      if (symbol.section && symbol.size > 0) is_reserve_[*symbol.section] = false;
    }
    find_rows();
  }

  [[nodiscard]] std::vector<Placement> placements() const {
    std::vector<Placement> found(image_.sections.size());
    for (const Row& row : rows_) {
      for (const std::size_t section : row.sections) {
        found[section] = !takes_ram(section, row) ? Placement::flash
                         : is_mirror(section)     ? Placement::mirror
                                                  : Placement::ram;
      }
    }
    return found;
  }

 private:
  void find_rows() {
    std::vector<std::size_t> by_address(image_.sections.size());
    std::iota(by_address.begin(), by_address.end(), 0);
    std::ranges::stable_sort(by_address, {}, [&](std::size_t i) { return image_.sections[i].address; });
    for (const std::size_t i : by_address) {
      const ImageSection& section = image_.sections[i];
      if (rows_.empty() || section.address - rows_.back().end >= std::max(section.align, usual_slack))
        rows_.push_back({.first = section.address});
      rows_.back().sections.push_back(i);
      rows_.back().end = std::max(rows_.back().end, section.end());
    }
    for (Row& row : rows_) row.memory = memory_of(row);
  }

  [[nodiscard]] bool has(const Row& row, const auto& test) const {
    return std::ranges::any_of(row.sections, [&](std::size_t i) { return test(image_.sections[i]); });
  }

  [[nodiscard]] Row::Memory memory_of(const Row& row) const {
    if (has(row, is_mapped_from_flash)) return Row::Memory::flash;
    if (has(row, [&](const ImageSection& section) { return shows_ram(section); })) return Row::Memory::ram;
    return has(row, is_main_code_or_constants) ? Row::Memory::flash : Row::Memory::unknown;
  }

  [[nodiscard]] bool is_declared(const ImageSection& section) const {
    return std::ranges::any_of(declared_, [&](const contract::RamRange& range) {
      return range.address <= section.address && section.address < range.address + range.size;
    });
  }

  [[nodiscard]] bool shows_ram(const ImageSection& section) const {
    static const std::regex name(R"((^|[._])([id]?ram|ramfunc|[id]tcm)\d*($|[._])|^\.rtc\.|^\.s?data$)",
                                 std::regex::icase);
    const bool is_bss = section.is_zeroed && section.name.find("bss") != std::string::npos;
    return section.is_copied || is_bss || is_declared(section) || !known_ram_name(image_, section).empty() ||
           is_named(section, name);
  }

  [[nodiscard]] bool takes_ram(std::size_t index, const Row& row) const {
    const ImageSection& section = image_.sections[index];
    if (is_declared(section) || row.memory == Row::Memory::ram) return true;
    if (row.memory == Row::Memory::unknown)
      return section.is_writable && !section.is_executable && !section.is_run_list;
    // External RAM may follow the flash on one bus.
    return section.is_zeroed && section.is_writable && !is_reserve_[index] && !is_mapped_from_flash(section);
  }

  /// Where one RAM is on two buses, the data begins at the very offset at which the code ends.
  [[nodiscard]] bool is_mirror(std::size_t index) const {
    static const std::regex stack_or_heap("stack|heap", std::regex::icase);
    const ImageSection& section = image_.sections[index];
    if (!is_reserve_[index] || is_named(section, stack_or_heap)) return false;
    return std::ranges::any_of(rows_, [&](const Row& row) {
      const bool is_code_in_ram = row.memory == Row::Memory::ram &&
                                  has(row, [](const ImageSection& each) { return each.is_executable; });
      const bool is_elsewhere = row.end < section.address || section.end() < row.first;
      return is_code_in_ram && is_elsewhere && section.size <= row.end - row.first &&
             (row.end - section.end()) % mirror_step == 0;
    });
  }

  const Image& image_;
  std::span<const contract::RamRange> declared_;
  std::vector<bool> is_reserve_;  ///< for each section, whether it has neither contents nor a variable
  std::vector<Row> rows_;
};

}  // namespace

std::vector<Placement> placements_of(const Image& image, std::span<const contract::RamRange> declared) {
  if (image.is_linked) return Placer(image, declared).placements();
  std::vector<Placement> by_flags;
  by_flags.reserve(image.sections.size());
  for (const ImageSection& section : image.sections)
    by_flags.push_back(section.is_writable && !section.is_executable ? Placement::ram : Placement::flash);
  return by_flags;
}

std::string_view known_ram_name(const Image& image, const ImageSection& section) {
  const auto found = std::ranges::find_if(known_ram, [&](const KnownRam& ram) {
    return ram.architecture == image.architecture && ram.first <= section.address && section.end() <= ram.end;
  });
  return found == known_ram.end() ? "" : found->name;
}

}  // namespace memcontract::extract
