#include "checker/extract/dwarf/relocate.hpp"

#include <gelf.h>

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "checker/extract/dwarf/die.hpp"

namespace memcontract::extract {
namespace {

struct Section {
  Elf_Scn* handle;
  GElf_Shdr header;
  std::string_view name;
};

std::vector<Section> sections_of(Elf* elf) {
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) throw DwarfError(elf_errmsg(-1));
  std::vector<Section> sections;
  for (Elf_Scn* handle = elf_nextscn(elf, nullptr); handle != nullptr; handle = elf_nextscn(elf, handle)) {
    GElf_Shdr header;
    const char* name =
        gelf_getshdr(handle, &header) == nullptr ? nullptr : elf_strptr(elf, names, header.sh_name);
    if (name == nullptr) throw DwarfError(elf_errmsg(-1));
    sections.push_back({handle, header, name});
  }
  return sections;
}

std::vector<GElf_Rela> relocations_of(const Section& section) {
  std::vector<GElf_Rela> relocations;
  Elf_Data* data = elf_getdata(section.handle, nullptr);
  for (GElf_Rela entry; gelf_getrela(data, static_cast<int>(relocations.size()), &entry) != nullptr;) {
    relocations.push_back(entry);
  }
  return relocations;
}

/// Before version 0.189 elfutils knows only zlib, and takes a section in another form for a missing one.
void require_readable_compression(const Section& section) {
  constexpr GElf_Word zstd = 2;
  GElf_Chdr header;
  const bool is_compressed =
      (section.header.sh_flags & SHF_COMPRESSED) != 0 && gelf_getchdr(section.handle, &header) != nullptr;
  if (!is_compressed || header.ch_type == ELFCOMPRESS_ZLIB || elf_compress(section.handle, 0, 0) >= 0) return;
  throw DwarfError(std::string("it is compressed with ") +
                   (header.ch_type == zstd ? "zstd" : "an unknown method") +
                   "; build with -gz=zlib, or run `objcopy --decompress-debug-sections` on it");
}

}  // namespace

bool has_section(Elf* elf, std::string_view name) {
  try {
    return std::ranges::count(sections_of(elf), name, &Section::name) != 0;
  } catch (const DwarfError&) {
    return false;  // has_debug_info() reports it
  }
}

bool has_debug_info(Elf* elf) {
  bool found = false;
  for (const auto& [handle, header, name] : sections_of(elf)) {
    if (name.starts_with(".debug_")) require_readable_compression({handle, header, name});
    if (!name.ends_with("debug_info") && !name.ends_with("debug_types")) continue;
    if ((header.sh_flags & SHF_GROUP) != 0) {
      throw DwarfError("type units in an object file; link it first, or build without -fdebug-types-section");
    }
    found = found || header.sh_size > 0;
  }
  return found;
}

void finish_relocations(Elf* elf) {
  GElf_Ehdr file;
  if (gelf_getehdr(elf, &file) == nullptr || file.e_type != ET_REL) return;
  const std::vector<Section> sections = sections_of(elf);
  // libdwfl empties each table that it has applied. A unit's first relocation is always the four-byte offset
  // of its abbreviations, which shows the number that this machine gives to the only kind that types need.
  std::optional<GElf_Xword> offset_kind;
  for (const Section& section : sections) {
    if (section.name != ".rela.debug_info" || section.header.sh_size == 0) continue;
    for (const GElf_Rela& relocation : relocations_of(section)) {
      if (relocation.r_offset <= 8) offset_kind = GELF_R_TYPE(relocation.r_info);
    }
  }
  if (!offset_kind) return;

  for (const Section& section : sections) {
    if (section.header.sh_type != SHT_RELA || !section.name.starts_with(".rela.debug_")) continue;
    Elf_Data* symbols = elf_getdata(elf_getscn(elf, section.header.sh_link), nullptr);
    Elf_Data* target = elf_getdata(elf_getscn(elf, section.header.sh_info), nullptr);
    for (const GElf_Rela& relocation : relocations_of(section)) {
      if (GELF_R_TYPE(relocation.r_info) != *offset_kind) continue;
      GElf_Sym symbol;
      const bool has_symbol =
          gelf_getsym(symbols, static_cast<int>(GELF_R_SYM(relocation.r_info)), &symbol) != nullptr;
      const bool is_inside = target != nullptr && target->d_buf != nullptr && target->d_size >= 4 &&
                             relocation.r_offset <= target->d_size - 4;
      if (!has_symbol || !is_inside) {
        throw DwarfError("a relocation points outside its section");
      }
      auto* bytes = static_cast<unsigned char*>(target->d_buf) + relocation.r_offset;
      const auto byte = [&](int i) -> unsigned char& {
        return bytes[file.e_ident[EI_DATA] == ELFDATA2MSB ? 3 - i : i];
      };
      std::uint64_t value = symbol.st_value + relocation.r_addend;
      // Xtensa also adds what the place already holds.
      for (int i = 0; i < 4 && file.e_machine == EM_XTENSA; ++i) value += std::uint64_t{byte(i)} << (8 * i);
      for (int i = 0; i < 4; ++i) byte(i) = value >> (8 * i);
    }
  }
}

}  // namespace memcontract::extract
