#include "checker/extract/dwarf/container.hpp"

#include <fmt/core.h>
#include <gelf.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <map>
#include <span>

#include "checker/extract/dwarf/relocate.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "checker/support/watch.hpp"

namespace memcontract::extract {
namespace {

using ElfHandle = std::unique_ptr<Elf, decltype(&elf_end)>;

constexpr std::size_t member_header_size = 60;
constexpr std::size_t most_elf_mebibytes = 4096;

[[noreturn]] void refuse_file(const std::string& name, std::string_view cause) {
  throw InputError(fmt::format("{}: {}", name, cause));
}

model::Abi abi_of(const GElf_Ehdr& header) {
  static const std::map<int, std::string> names = {
      {EM_ARM, "arm"},   {EM_AARCH64, "aarch64"}, {EM_RISCV, "riscv"},   {EM_AVR, "avr"},
      {EM_386, "i386"},  {EM_X86_64, "x86-64"},   {EM_XTENSA, "xtensa"}, {EM_MSP430, "msp430"},
      {EM_MIPS, "mips"}, {EM_PPC, "powerpc"},     {EM_68K, "m68k"},      {EM_ARCV2, "arc"}};
  const auto name = names.find(header.e_machine);
  const bool small = header.e_machine == EM_AVR || header.e_machine == EM_MSP430;
  return {name == names.end() ? fmt::format("elf-machine-{}", header.e_machine) : name->second,
          small                                    ? 2
          : header.e_ident[EI_CLASS] == ELFCLASS64 ? 8
                                                   : 4,
          header.e_ident[EI_DATA] == ELFDATA2MSB};
}

std::string_view raw_bytes(Elf* elf) {
  std::size_t size = 0;
  const char* bytes = elf_rawfile(elf, &size);
  return bytes == nullptr ? std::string_view() : std::string_view(bytes, size);
}

GElf_Ehdr whole_header(Elf* elf, const std::string& name) {
  const std::string_view bytes = raw_bytes(elf);
  if (bytes.starts_with("BC\xc0\xde"))
    refuse_file(name, "it is LLVM bitcode; name the linked program instead");
  if (bytes.starts_with("!<thin>")) refuse_file(name, "it is a thin archive; name its object files instead");
  if (!bytes.starts_with(ELFMAG)) refuse_file(name, "it is neither an ELF file nor an archive of them");
  const auto fits = [&](std::uint64_t offset, std::uint64_t size) {
    return offset <= bytes.size() && size <= bytes.size() - offset;
  };
  GElf_Ehdr header;
  bool whole = gelf_getehdr(elf, &header) != nullptr &&
               fits(header.e_shoff, std::uint64_t{header.e_shnum} * header.e_shentsize);
  for (Elf_Scn* section = nullptr; whole && (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr place;
    whole = gelf_getshdr(section, &place) != nullptr &&
            (place.sh_type == SHT_NOBITS || fits(place.sh_offset, place.sh_size));
  }
  if (!whole) refuse_file(name, "the ELF file is cut short or damaged");
  return header;
}

/// Through libdwfl, since plain libdw skips the relocations of an object file.
ElfObject open_object(Elf* elf, const std::string& file, const std::string& member) {
  // No search for separate debug files: that can reach out to a debuginfod server.
  static const Dwfl_Callbacks callbacks{.find_debuginfo = [](auto...) { return -1; },
                                        .section_address = dwfl_offline_section_address};
  const std::string name = member.empty() ? file : fmt::format("{}({})", file, member);
  ElfObject object{.member = member, .abi = abi_of(whole_header(elf, name))};
  object.session.reset(dwfl_begin(&callbacks));
  if (member.empty()) {
    object.module = dwfl_report_offline(object.session.get(), file.c_str(), file.c_str(), -1);
  } else {
    const std::string_view bytes = raw_bytes(elf);
    object.bytes.assign(bytes.begin(), bytes.end());
    object.module = dwfl_report_offline_memory(object.session.get(), name.c_str(), name.c_str(),
                                               object.bytes.data(), object.bytes.size());
  }
  dwfl_report_end(object.session.get(), nullptr, nullptr);
  Dwarf_Addr bias = 0;
  object.elf = dwfl_module_getelf(object.module, &bias);
  if (object.elf == nullptr) refuse_file(name, fmt::format("cannot read it as ELF: {}", dwfl_errmsg(-1)));
  return object;
}

std::vector<ElfObject> open_members(int descriptor, Elf* archive, const std::string& file) {
  std::vector<ElfObject> objects;
  std::size_t end = std::strlen("!<arch>\n");
  for (Elf_Cmd next = ELF_C_READ_MMAP; next != ELF_C_NULL;) {
    const ElfHandle member(elf_begin(descriptor, next, archive), elf_end);
    const Elf_Arhdr* header = elf_getarhdr(member.get());
    if (header == nullptr) break;
    end = elf_getaroff(member.get()) + member_header_size + header->ar_size;
    // The symbol index and the table of long names.
    if (header->ar_name[0] != '/') objects.push_back(open_object(member.get(), file, header->ar_name));
    next = elf_next(member.get());
  }
  std::size_t count = 0;
  const Elf_Arsym* index = elf_getarsym(archive, &count);
  const std::size_t size = raw_bytes(archive).size();
  const auto beyond = [&](const Elf_Arsym& symbol) { return symbol.as_off >= size; };
  if (end + 1 < size || (index != nullptr && std::ranges::any_of(std::span(index, count), beyond))) {
    refuse_file(file, "the archive is cut short or damaged");
  }
  return objects;
}

}  // namespace

std::vector<ElfObject> open_objects(const std::filesystem::path& file) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  if (std::filesystem::exists(support::watched(file)) && !std::filesystem::is_regular_file(file)) {
    refuse_file(file, "it is no regular file, so it is no ELF file");
  }
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(std::fopen(file.c_str(), "rbe"), std::fclose);
  if (!stream)
    refuse_file(file, errno == ENOENT ? "there is no such file; build first" : std::strerror(errno));
  support::require_size(file, std::filesystem::file_size(file), most_elf_mebibytes);
  const ElfHandle elf(elf_begin(fileno(stream.get()), ELF_C_READ_MMAP, nullptr), elf_end);
  if (!elf) refuse_file(file, "the ELF file is cut short or damaged");
  if (elf_kind(elf.get()) == ELF_K_AR) return open_members(fileno(stream.get()), elf.get(), file);
  std::vector<ElfObject> objects;
  objects.push_back(open_object(elf.get(), file, ""));
  return objects;
}

bool holds_compiled_code(const ElfObject& object) {
  // Stripping takes the name of the source file away, and leaves the compiler's signature.
  bool compiled = has_section(object.elf, ".comment");
  bool defines = false;
  for (int i = 0, count = dwfl_module_getsymtab(object.module); i < count; ++i) {
    GElf_Sym symbol;
    const char* name = dwfl_module_getsym(object.module, i, &symbol, nullptr);
    if (name == nullptr) continue;
    const int kind = GELF_ST_TYPE(symbol.st_info);
    compiled =
        compiled || (kind == STT_FILE && std::filesystem::path(name).extension().string().starts_with(".c"));
    defines = defines || ((kind == STT_FUNC || kind == STT_OBJECT) && symbol.st_shndx != SHN_UNDEF);
  }
  return compiled && defines;
}

}  // namespace memcontract::extract
