#include "checker/extract/link.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include <array>
#include <utility>
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "checker/support/watch.hpp"

namespace memcontract::extract {
namespace {

enum class Agreement {
  unbuilt,
  unrelated,  ///< the program has none of its symbols, or they cannot be read
  differs,
  agrees,
};

using SymbolSizes = std::set<std::pair<std::string_view, Bytes>>;

/// The symbols that only its object file can give a program, with their sizes.
std::map<std::string, Bytes> strong_symbols_of(const Compilation& entry) {
  std::map<std::string, Bytes> symbols;
  for (const Image& object : entry.link_time ? std::vector<Image>() : images_if_readable(entry.object)) {
    for (const ImageSymbol& symbol : object.symbols) {
      if (symbol.size != 0 && !symbol.is_weak && symbol.file.empty()) symbols[symbol.name] = symbol.size;
    }
  }
  return symbols;
}

Agreement agreement_of(const Compilation& entry, const SymbolSizes& linked) {
  std::error_code unreadable;
  if (!fs::is_regular_file(support::watched(entry.object), unreadable)) return Agreement::unbuilt;
  Agreement agreement = Agreement::unrelated;
  for (const auto& [name, size] : strong_symbols_of(entry)) {
    const auto namesake = linked.lower_bound({name, 0});
    if (namesake == linked.end() || namesake->first != name) continue;
    if (!linked.contains({name, size})) return Agreement::differs;
    agreement = Agreement::agrees;
  }
  return agreement;
}

/// Those that no entry with a named source accounts for. An archive that was stripped gives such symbols.
SymbolSizes unexplained_symbols(SymbolSizes linked, std::span<const Compilation> entries,
                                const std::multiset<std::string>& named) {
  for (const Compilation& entry : entries) {
    if (!named.contains(fs::path(entry.file).filename())) continue;
    for (const auto& [name, size] : strong_symbols_of(entry)) linked.erase({name, size});
  }
  return linked;
}

bool is_executable(const fs::path& file) {
  std::array<char, sizeof(Elf32_Ehdr)> header{};
  std::ifstream(support::watched(file), std::ios::binary).read(header.data(), header.size());
  const std::size_t type = offsetof(Elf32_Ehdr, e_type) + (header[EI_DATA] == ELFDATA2MSB ? 1 : 0);
  return std::memcmp(header.data(), ELFMAG, SELFMAG) == 0 && header[type] == ET_EXEC;
}

}  // namespace

std::vector<Image> images_if_readable(const fs::path& file) try {
  return read_images({file});
} catch (const InputError&) {
  return {};
}

model::Link symbols_of(std::span<const Image> images) {
  model::Link link;
  support::Hasher hasher;
  for (const Image& image : images) {
    for (const ImageSymbol& symbol : image.symbols) {
      if (symbol.name.starts_with('$')) continue;  // Arm and RISC-V mark code and data so
      const std::string name = symbol.name.substr(0, symbol.name.find('.', 1));
      if (symbol.file.empty() || !link.symbols.contains(name))
        link.symbols[name] = {symbol.value, symbol.size};
      hasher.add(name).add(symbol.is_function ? 0 : symbol.value).add(symbol.is_function ? 0 : symbol.size);
    }
  }
  link.digest = hasher.digest();
  return link;
}

std::optional<model::Link> link_of(std::span<const Image> images) {
  const auto is_program = [](const Image& image) {
    return image.is_linked && std::ranges::any_of(image.symbols, &ImageSymbol::is_function);
  };
  return !images.empty() && std::ranges::all_of(images, is_program) ? std::optional(symbols_of(images))
                                                                    : std::nullopt;
}

std::vector<const Compilation*> entries_of_other_programs(std::span<const Compilation> entries,
                                                          std::span<const Image> images,
                                                          std::optional<fs::file_time_type> stale_since) {
  std::multiset<std::string> named;
  SymbolSizes sizes;
  for (const Image& image : images) {
    if (image.sources.empty()) return {};
    named.insert(image.sources.begin(), image.sources.end());
    for (const ImageSymbol& symbol : image.symbols) sizes.emplace(symbol.name, symbol.size);
  }
  std::map<std::string, std::vector<const Compilation*>> by_name;
  for (const Compilation& entry : entries) by_name[fs::path(entry.file).filename()].push_back(&entry);

  std::optional<SymbolSizes> unexplained;
  std::vector<const Compilation*> others;
  for (const auto& [name, namesakes] : by_name) {
    const std::size_t wanted = named.count(name);
    if (namesakes.size() <= wanted) continue;
    std::map<const Compilation*, Agreement> agreements;
    std::set<std::string_view> built_files;
    std::size_t agreeing = 0;
    for (const Compilation* entry : namesakes) {
      Agreement& agreement = agreements[entry] = agreement_of(*entry, sizes);
      if (agreement == Agreement::agrees && wanted == 0) {
        if (!unexplained) unexplained = unexplained_symbols(sizes, entries, named);
        agreement = agreement_of(*entry, *unexplained);
      }
      if (agreement != Agreement::unbuilt) built_files.insert(entry->file);
      agreeing += agreement == Agreement::agrees ? 1 : 0;
    }
    std::ranges::copy_if(namesakes, std::back_inserter(others), [&](const Compilation* entry) {
      const Agreement agreement = agreements[entry];
      const bool is_unbuilt = agreement == Agreement::unbuilt;
      // Link-time optimisation leaves no names of files.
      if (entry->link_time) return is_unbuilt && built_files.contains(entry->file);
      const bool is_too_new =
          wanted == 0 && is_unbuilt && stale_since && support::written_at(entry->file) > *stale_since;
      return agreement != Agreement::agrees && agreeing >= wanted && !is_too_new;
    });
  }
  return others;
}

std::vector<fs::path> programs_in(const fs::path& folder, int depth) {
  std::vector<fs::path> programs;
  std::vector<fs::path> level = {folder};
  for (; depth >= 0 && !level.empty(); --depth) {
    std::set<fs::path> found;
    for (const fs::path& parent : std::exchange(level, {})) {
      std::error_code unreadable;
      for (const fs::directory_entry& entry :
           fs::directory_iterator(support::watched_listing(parent), unreadable)) {
        const fs::path& path = entry.path();
        if (entry.is_symlink() || path.filename().native().starts_with('.') ||
            path.filename() == "CMakeFiles")
          continue;
        if (entry.is_directory()) level.push_back(path);
        const bool may_be_program = !path.has_extension() || path.extension() == ".elf" ||
                                    path.extension() == ".out" || path.extension() == ".axf";
        if (entry.is_regular_file() && may_be_program && is_executable(path)) found.insert(path);
      }
    }
    programs.insert(programs.end(), found.begin(), found.end());
  }
  return programs;
}

}  // namespace memcontract::extract
