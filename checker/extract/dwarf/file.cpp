#include "checker/extract/dwarf/file.hpp"

#include <elfutils/libdwfl.h>
#include <fmt/core.h>
#include <gelf.h>

#include <map>
#include <memory>

#include "checker/extract/dwarf/layouts.hpp"
#include "checker/extract/dwarf/relocate.hpp"
#include "contract/error.hpp"

namespace memcontract {
namespace {

Abi abi_of(Elf* elf) {
  static const std::map<int, std::string> names = {
      {EM_ARM, "arm"},   {EM_AARCH64, "aarch64"}, {EM_RISCV, "riscv"},   {EM_AVR, "avr"},
      {EM_386, "i386"},  {EM_X86_64, "x86-64"},   {EM_XTENSA, "xtensa"}, {EM_MSP430, "msp430"},
      {EM_MIPS, "mips"}, {EM_PPC, "powerpc"},     {EM_68K, "m68k"},      {EM_ARCV2, "arc"}};
  GElf_Ehdr header;
  if (gelf_getehdr(elf, &header) == nullptr) throw DwarfError(elf_errmsg(-1));
  const auto name = names.find(header.e_machine);
  const bool small = header.e_machine == EM_AVR || header.e_machine == EM_MSP430;
  return {name == names.end() ? fmt::format("elf-machine-{}", header.e_machine) : name->second,
          small                                    ? 2
          : header.e_ident[EI_CLASS] == ELFCLASS64 ? 8
                                                   : 4,
          header.e_ident[EI_DATA] == ELFDATA2MSB};
}

std::string text_attribute(const Die& die, unsigned name) {
  Dwarf_Attribute value;
  const char* text = dwarf_formstring(dwarf_attr(die.get(), name, &value));
  return text == nullptr ? "" : text;
}

struct UnitList {
  std::vector<std::pair<Die, std::string>> compiled;  ///< each with the folder it was compiled in
  bool shares_types = false;                          ///< units refer to types in other units
};

void list_units(Dwarf* dwarf, const std::string& outer_folder, UnitList& list, DebugTypes& found) {
  Dwarf_CU* unit = nullptr;
  Dwarf_Die root;
  Dwarf_Die split;
  std::uint8_t kind = 0;
  int status = 0;
  while ((status = dwarf_get_units(dwarf, unit, &unit, nullptr, &kind, &root, &split)) == 0) {
    if (root.addr == nullptr) throw DwarfError("a unit is of an unknown DWARF version");
    const Die die(root);
    const std::string folder = die.has(DW_AT_comp_dir) ? text_attribute(die, DW_AT_comp_dir) : outer_folder;
    if (kind != DW_UT_skeleton) {
      list.compiled.emplace_back(die, folder);
      list.shares_types = list.shares_types || die.tag() != DW_TAG_compile_unit;
    } else if (split.addr != nullptr) {
      list_units(dwarf_cu_getdwarf(split.cu), folder, list, found);
    } else {
      found.faults.push_back(
          fmt::format("the split DWARF file {} is missing or out of date (a .dwp package cannot be read)",
                      text_attribute(die, die.has(DW_AT_dwo_name) ? DW_AT_dwo_name : DW_AT_GNU_dwo_name)));
    }
  }
  if (status < 0) throw DwarfError(dwarf_errmsg(-1));
}

void read_units(Dwarf* dwarf, SourcePaths& paths, DebugTypes& found) {
  UnitList list;
  list_units(dwarf, "", list, found);
  if (Dwarf* shared = dwarf_getalt(dwarf)) list_units(shared, "", list, found);
  if (!list.shares_types) {
    for (const auto& [unit, folder] : list.compiled) read_layouts({&unit, 1}, folder, paths, found);
    return;
  }
  std::vector<Die> units;
  std::string first_folder;
  for (const auto& [unit, folder] : list.compiled) {
    units.push_back(unit);
    if (first_folder.empty()) first_folder = folder;
  }
  read_layouts(units, first_folder, paths, found);
}

void read_module(Dwfl_Module* module, SourcePaths& paths, DebugTypes& found) {
  Dwarf_Addr bias = 0;
  Elf* elf = dwfl_module_getelf(module, &bias);
  if (elf == nullptr) throw DwarfError(dwfl_errmsg(-1));
  found.abi = abi_of(elf);
  if (!has_debug_info(elf)) return;
  Dwarf* dwarf = dwfl_module_getdwarf(module, &bias);
  if (dwarf == nullptr) throw DwarfError(dwfl_errmsg(-1));
  finish_relocations(dwarf_getelf(dwarf));
  read_units(dwarf, paths, found);
}

}  // namespace

DebugTypes read_debug_file(const std::filesystem::path& file, SourcePaths& paths) {
  // No search for separate debug files: that can reach out to a debuginfod server.
  static const Dwfl_Callbacks callbacks{.find_debuginfo = [](auto...) { return -1; },
                                        .section_address = dwfl_offline_section_address};
  const std::unique_ptr<Dwfl, decltype(&dwfl_end)> session(dwfl_begin(&callbacks), dwfl_end);
  if (dwfl_report_offline(session.get(), file.c_str(), file.c_str(), -1) == nullptr) {
    throw InputError(fmt::format("{}: cannot read it as ELF: {}", file.string(), dwfl_errmsg(-1)));
  }
  dwfl_report_end(session.get(), nullptr, nullptr);
  std::vector<Dwfl_Module*> modules;
  const auto collect = [](Dwfl_Module* module, void**, const char*, Dwarf_Addr, void* list) -> int {
    static_cast<std::vector<Dwfl_Module*>*>(list)->push_back(module);
    return DWARF_CB_OK;
  };
  dwfl_getmodules(session.get(), collect, &modules, 0);

  DebugTypes found;
  for (Dwfl_Module* module : modules) {
    try {
      read_module(module, paths, found);
    } catch (const DwarfError& error) {
      found.faults.push_back(fmt::format("the debug information cannot be read: {}", error.what()));
    }
  }
  return found;
}

}  // namespace memcontract
