#include "checker/extract/dwarf/static_ram.hpp"

#include <gelf.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "checker/extract/dwarf/container.hpp"

namespace memcontract::extract {
namespace {

/// Whether the section runs at another address than the one that it is loaded at.
bool is_copied(Elf* elf, const GElf_Shdr& section) {
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(elf, i, &segment) != nullptr; ++i) {
    if (segment.p_type == PT_LOAD && section.sh_addr - segment.p_vaddr < segment.p_memsz)
      return segment.p_paddr != segment.p_vaddr;
  }
  return false;
}

/// Nothing for a section that takes no RAM. One function in `.data` makes `size` count all of it as text.
std::optional<model::RamKind> ram_kind(Elf* elf, const GElf_Shdr& section) {
  if ((section.sh_flags & SHF_ALLOC) == 0 || section.sh_size == 0) return {};
  if ((section.sh_flags & (SHF_WRITE | SHF_EXECINSTR)) != SHF_WRITE)
    return is_copied(elf, section) ? std::optional(model::RamKind::code) : std::nullopt;
  return section.sh_type == SHT_NOBITS ? model::RamKind::bss : model::RamKind::data;
}

class RamReader {
 public:
  void read(Elf* elf) {
    std::size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    std::map<std::size_t, model::RamSection*> by_index;
    Elf_Scn* symbols = nullptr;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
      GElf_Shdr header;
      gelf_getshdr(section, &header);
      if (header.sh_type == SHT_SYMTAB) symbols = section;
      const auto kind = ram_kind(elf, header);
      if (!kind) continue;
      const char* name = elf_strptr(elf, names, header.sh_name);
      model::RamSection& entry = sections_[{*kind, name == nullptr ? "" : name}];
      entry.size = model::saturated(entry.size + clamped(header.sh_size));
      by_index[elf_ndxscn(section)] = &entry;
    }
    if (symbols != nullptr) read_symbols(elf, symbols, by_index);
  }

  LinkedRam finish() {
    model::StaticRam& ram = result_.ram;
    for (auto& [key, section] : sections_) {
      std::tie(section.kind, section.name) = key;
      std::ranges::sort(section.symbols, [](const model::RamSymbol& a, const model::RamSymbol& b) {
        return std::tie(b.size, a.name, a.file) < std::tie(a.size, b.name, b.file);
      });
      ram.bytes += section.size;
      ram.data += section.kind == model::RamKind::data ? section.size : 0;
      ram.bss += section.kind == model::RamKind::bss ? section.size : 0;
      ram.sections.push_back(std::move(section));
    }
    std::ranges::stable_sort(ram.sections, std::greater{}, &model::RamSection::size);
    return std::move(result_);
  }

 private:
  static Bytes clamped(std::uint64_t size) {
    return static_cast<Bytes>(std::min(size, std::uint64_t{1} << 40));
  }

  void read_symbols(Elf* elf, Elf_Scn* table, const std::map<std::size_t, model::RamSection*>& by_index) {
    GElf_Shdr header;
    gelf_getshdr(table, &header);
    Elf_Data* data = elf_getdata(table, nullptr);
    std::string file;
    std::set<std::pair<std::size_t, GElf_Addr>> taken;  // an alias is no second variable
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
      const char* name = elf_strptr(elf, header.sh_link, symbol.st_name);
      if (name == nullptr) continue;
      if (GELF_ST_TYPE(symbol.st_info) == STT_FILE) {
        file = std::filesystem::path(name).filename();
        result_.sources.insert(file);
      }
      const auto section = by_index.find(symbol.st_shndx);
      if (symbol.st_shndx == SHN_COMMON) {
        // Only in an object file; the linker puts these in .bss.
        model::RamSection& common = sections_[{model::RamKind::bss, "COMMON"}];
        common.size = model::saturated(common.size + clamped(symbol.st_size));
        common.symbols.push_back({name, "", clamped(symbol.st_size)});
      } else if (section != by_index.end() && symbol.st_size != 0 &&
                 taken.emplace(symbol.st_shndx, symbol.st_value).second) {
        const bool local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
        section->second->symbols.push_back({name, local ? file : "", clamped(symbol.st_size)});
      }
    }
  }

  std::map<std::pair<model::RamKind, std::string>, model::RamSection> sections_;  ///< by kind and name
  LinkedRam result_;
};

}  // namespace

LinkedRam read_static_ram(const std::vector<std::filesystem::path>& files) {
  RamReader reader;
  for (const std::filesystem::path& file : files) {
    for (const ElfObject& object : open_objects(file)) reader.read(object.elf);
  }
  return reader.finish();
}

}  // namespace memcontract::extract
