#include "checker/extract/dwarf/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include "checker/support/watch.hpp"

namespace memcontract::extract {
namespace {

std::string text_attribute(const Die& die, unsigned name) {
  Dwarf_Attribute value;
  const char* text = dwarf_formstring(dwarf_attr(die.get(), name, &value));
  return text == nullptr ? "" : text;
}

/// Clang's LTO and Arm's compiler describe a type once for the whole program.
bool refers_to_other_units(const Die& unit) {
  std::size_t length = 0;
  for (Dwarf_Off offset = 0;; offset += length) {
    Dwarf_Abbrev* abbreviation = dwarf_getabbrev(unit.get(), offset, &length);
    if (abbreviation == nullptr || abbreviation == DWARF_END_ABBREV) return false;
    unsigned name = 0;
    unsigned form = 0;
    for (std::size_t i = 0; dwarf_getabbrevattr(abbreviation, i, &name, &form, nullptr) == 0; ++i) {
      if (name == DW_AT_type && form == DW_FORM_ref_addr) return true;
    }
  }
}

/// A type unit does not say where it was compiled, but shares its line table with a unit that does.
void place_type_units(UnitGroup& group) {
  std::map<std::optional<std::int64_t>, std::string> folders;
  for (const DwarfUnit& unit : group.units) {
    if (!unit.folder.empty()) folders.emplace(unit.die.number(DW_AT_stmt_list), unit.folder);
  }
  for (DwarfUnit& unit : group.units) {
    if (unit.folder.empty()) unit.folder = folders[unit.die.number(DW_AT_stmt_list)];
  }
}

/// The units of split files become groups of their own.
void add_units(Dwarf* dwarf, const std::string& outer_folder, UnitGroup& group,
               std::vector<UnitGroup>* splits) {
  Dwarf_CU* handle = nullptr;
  Dwarf_Die root;
  Dwarf_Die split;
  std::uint8_t kind = 0;
  int status = 0;
  while ((status = dwarf_get_units(dwarf, handle, &handle, nullptr, &kind, &root, &split)) == 0) {
    if (root.addr == nullptr) throw DwarfError("a unit is of an unknown DWARF version");
    DwarfUnit unit{Die(root), outer_folder};
    const int tag = unit.die.tag();
    const bool for_others = tag == DW_TAG_type_unit || tag == DW_TAG_partial_unit;
    if (!for_others && tag != DW_TAG_compile_unit && tag != DW_TAG_skeleton_unit) {
      throw DwarfError("a unit is damaged");
    }
    if (unit.die.has(DW_AT_comp_dir)) unit.folder = joined_path("", text_attribute(unit.die, DW_AT_comp_dir));
    // libdw does not take a skeleton with children, which Clang writes for inlined functions, for one.
    const std::string split_file =
        text_attribute(unit.die, DW_AT_dwo_name) + text_attribute(unit.die, DW_AT_GNU_dwo_name);
    if (splits == nullptr || (kind != DW_UT_skeleton && split_file.empty())) {
      if (!for_others) unit.source = joined_path(unit.folder, std::string(unit.die.name()));
      group.shares_types = group.shares_types || for_others || refers_to_other_units(unit.die);
    } else if (split.addr != nullptr) {
      support::spoil_watch();  // libdw does not say where it found the file
      add_units(dwarf_cu_getdwarf(split.cu), unit.folder, splits->emplace_back(), nullptr);
      continue;
    } else {
      unit.source = joined_path(unit.folder, split_file);
      unit.fault = fmt::format(
          "the split DWARF file {} is missing or out of date (a .dwp package cannot be read, nor can GCC's "
          "split type units)",
          split_file);
    }
    group.units.push_back(std::move(unit));
  }
  if (status < 0) throw DwarfError(dwarf_errmsg(-1));
}

}  // namespace

std::vector<UnitGroup> list_units(Dwarf* dwarf) {
  std::vector<UnitGroup> groups;
  UnitGroup own;
  add_units(dwarf, "", own, &groups);
  if (Dwarf* shared = dwarf_getalt(dwarf)) {
    support::spoil_watch();
    add_units(shared, "", own, &groups);
  }
  if (own.shares_types) place_type_units(own);
  groups.push_back(std::move(own));
  return groups;
}

bool lacks_types(const DwarfUnit& unit) {
  const std::string producer = text_attribute(unit.die, DW_AT_producer) + ' ';
  if (!producer.starts_with("GNU C") || producer.find(" -g1 ") == std::string::npos) return false;
  bool typed = false;
  unit.die.for_children(
      [&](const Die& die) { typed = typed || die.has(DW_AT_type) || die.has(DW_AT_prototyped); });
  return !typed;
}

std::string joined_path(const std::string& folder, std::string file) {
  std::ranges::replace(file, '\\', '/');
  // libdw puts the folder before a path from Windows, which it takes for a relative one.
  const auto drive = file.rfind(":/");
  if (drive == 1 || (drive != std::string::npos && drive > 1 && file[drive - 2] == '/')) {
    return '/' + file.substr(drive - 1);
  }
  // It has also done so already for a file right in the folder, which shows if that is relative.
  return file.starts_with('/') || folder.empty() || file.starts_with(folder + '/') ? file
                                                                                   : folder + '/' + file;
}

}  // namespace memcontract::extract
