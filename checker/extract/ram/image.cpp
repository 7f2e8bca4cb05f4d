#include "checker/extract/ram/image.hpp"

#include <cxxabi.h>
#include <gelf.h>

#include <algorithm>
#include <map>

#include "checker/extract/dwarf/container.hpp"

namespace memcontract::extract {
namespace {

// Both keep a damaged file's numbers within what a snapshot can hold.
Bytes clamped_size(std::uint64_t size) {
  return static_cast<Bytes>(std::min(size, std::uint64_t{1} << 40));
}
Bytes clamped_address(std::uint64_t address) {
  return static_cast<Bytes>(address % (std::uint64_t{1} << 48));
}

bool is_loaded_elsewhere(Elf* elf, const GElf_Shdr& section) {
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(elf, i, &segment) != nullptr; ++i) {
    if (segment.p_type == PT_LOAD && section.sh_addr - segment.p_vaddr < segment.p_memsz)
      return segment.p_paddr != segment.p_vaddr;
  }
  return false;
}

ImageSection section_of(Elf* elf, const GElf_Shdr& header, const char* name) {
  return {.name = name == nullptr ? "" : name,
          .address = clamped_address(header.sh_addr),
          .size = clamped_size(header.sh_size),
          .align = clamped_size(header.sh_addralign),
          .is_writable = (header.sh_flags & SHF_WRITE) != 0,
          .is_executable = (header.sh_flags & SHF_EXECINSTR) != 0,
          .is_zeroed = header.sh_type == SHT_NOBITS,
          .is_copied = is_loaded_elsewhere(elf, header),
          .is_run_list = header.sh_type == SHT_INIT_ARRAY || header.sh_type == SHT_FINI_ARRAY ||
                         header.sh_type == SHT_PREINIT_ARRAY};
}

/// `places` gives the place in Image::sections for a section's index in the file.
void read_symbol_table(Elf* elf, Elf_Scn* table, const std::map<std::size_t, std::size_t>& places,
                       Image& image) {
  GElf_Shdr header;
  gelf_getshdr(table, &header);
  Elf_Data* data = elf_getdata(table, nullptr);
  std::string file;
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
    const char* name = elf_strptr(elf, header.sh_link, symbol.st_name);
    if (name == nullptr || symbol.st_shndx == SHN_UNDEF) continue;
    if (GELF_ST_TYPE(symbol.st_info) == STT_FILE) {
      file = std::filesystem::path(name).filename();
      image.sources.insert(file);
      continue;
    }
    const auto place = places.find(symbol.st_shndx);
    image.symbols.push_back({.name = name,
                             .file = GELF_ST_BIND(symbol.st_info) == STB_LOCAL ? file : "",
                             .value = clamped_address(symbol.st_value),
                             .size = clamped_size(symbol.st_size),
                             .section = place == places.end() ? std::nullopt : std::optional(place->second),
                             .is_common = symbol.st_shndx == SHN_COMMON,
                             .is_function = GELF_ST_TYPE(symbol.st_info) == STT_FUNC,
                             .is_weak = GELF_ST_BIND(symbol.st_info) == STB_WEAK});
  }
}

Image read_image(const ElfObject& object) {
  GElf_Ehdr file_header;
  gelf_getehdr(object.elf, &file_header);
  Image image = {.architecture = object.abi.architecture, .is_linked = file_header.e_type != ET_REL};
  std::size_t names = 0;
  elf_getshdrstrndx(object.elf, &names);
  std::map<std::size_t, std::size_t> places;
  Elf_Scn* symbols = nullptr;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(object.elf, section)) != nullptr;) {
    GElf_Shdr header;
    gelf_getshdr(section, &header);
    if (header.sh_type == SHT_SYMTAB) symbols = section;
    if ((header.sh_flags & SHF_ALLOC) == 0 || header.sh_size == 0) continue;
    places[elf_ndxscn(section)] = image.sections.size();
    image.sections.push_back(section_of(object.elf, header, elf_strptr(object.elf, names, header.sh_name)));
  }
  if (symbols != nullptr) read_symbol_table(object.elf, symbols, places, image);
  return image;
}

}  // namespace

std::vector<Image> read_images(const std::vector<std::filesystem::path>& files) {
  std::vector<Image> images;
  for (const std::filesystem::path& file : files) {
    for (const ElfObject& object : open_objects(file)) images.push_back(read_image(object));
  }
  return images;
}

std::string source_name(const ImageSymbol& symbol) {
  std::string name = symbol.name.substr(0, symbol.name.find('.', 1));
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, decltype(&std::free)> readable(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!readable) return name;
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  name = readable.get();
  if (const std::size_t at = name.find(unnamed); at != std::string::npos) name.erase(at, unnamed.size());
  return name;
}

}  // namespace memcontract::extract
