#include "checker/extract/dwarf/file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/extract/dwarf/container.hpp"
#include "checker/extract/dwarf/layouts.hpp"
#include "checker/extract/dwarf/relocate.hpp"

namespace memcontract::extract {

struct DebugFile::Content {
  std::vector<ElfObject> objects;
  std::vector<UnitGroup> groups;
  std::vector<std::string> faults;

  void list(const ElfObject& object) {
    const std::string member = object.member.empty() ? "" : object.member + ": ";
    try {
      if (object.abi != objects.front().abi) {
        faults.push_back(fmt::format("{}it is of another ABI than {}", member, objects.front().member));
      } else if (has_debug_info(object.elf)) {
        Dwarf_Addr bias = 0;
        Dwarf* dwarf = dwfl_module_getdwarf(object.module, &bias);
        if (dwarf == nullptr) throw DwarfError(dwfl_errmsg(-1));
        finish_relocations(dwarf_getelf(dwarf));
        std::ranges::move(list_units(dwarf), std::back_inserter(groups));
      } else if (!member.empty() && holds_compiled_code(object)) {
        faults.push_back(member + "it has no debug information; build it with -g");
      }
    } catch (const DwarfError& error) {
      faults.push_back(fmt::format("{}the debug information cannot be read: {}", member, error.what()));
    }
  }
};

DebugFile::DebugFile(const std::filesystem::path& file) : content_(new Content{open_objects(file)}) {
  for (const ElfObject& object : content_->objects) content_->list(object);
}

DebugFile::DebugFile(DebugFile&&) noexcept = default;
DebugFile::~DebugFile() = default;

std::vector<std::string> DebugFile::sources() const {
  std::vector<std::string> files;
  for (const UnitGroup& group : content_->groups) {
    for (const DwarfUnit& unit : group.units) {
      if (!unit.source.empty()) files.push_back(unit.source);
    }
  }
  return files;
}

std::string DebugFile::lack() const {
  const auto has = [&](std::string_view section) {
    return std::ranges::any_of(content_->objects,
                               [&](const ElfObject& o) { return has_section(o.elf, section); });
  };
  if (!content_->groups.empty()) return {};
  if (has(".stab")) return "its debug information is STABS, which cannot be read; build with -gdwarf-4";
  if (!content_->faults.empty()) return content_->faults.front();
  if (has(".gnu_debuglink"))
    return "its debug information was moved to a separate file; name that file instead";
  return "it has no debug information; build with -g, and do not strip it";
}

void DebugFile::read(SourcePaths& paths, DebugTypes& found, const FirmwareReading* firmware) const {
  if (!content_->objects.empty()) found.abi = content_->objects.front().abi;
  found.faults.insert(found.faults.end(), content_->faults.begin(), content_->faults.end());
  const auto is_readable = [&](const DwarfUnit& unit) {
    const std::string& name = paths.find("", unit.source).name;
    if (firmware != nullptr && !unit.source.empty() && !firmware->wants_unit(name)) return false;
    if (!unit.fault.empty()) {
      found.faults.push_back(unit.fault);
    } else if (firmware != nullptr && lacks_types(unit)) {
      found.faults.push_back(name +
                             " was compiled with -g1, which describes no types; use -g, or `exclude` it");
    } else {
      return true;
    }
    return false;
  };
  const auto read_together = [&](std::span<const DwarfUnit> units) {
    try {
      std::vector<const DwarfUnit*> readable;
      for (const DwarfUnit& unit : units) {
        if (is_readable(unit)) readable.push_back(&unit);
      }
      read_layouts(readable, paths, found, firmware != nullptr ? DwarfOrigin::firmware : DwarfOrigin::probe);
    } catch (const DwarfError& error) {
      found.faults.push_back(fmt::format("the debug information cannot be read: {}", error.what()));
    }
  };
  for (const UnitGroup& group : content_->groups) {
    if (group.shares_types) {
      read_together(group.units);
    } else {
      for (const DwarfUnit& unit : group.units) read_together({&unit, 1});
    }
  }
}

DebugTypes read_debug_file(const std::filesystem::path& file, SourcePaths& paths) {
  DebugTypes found;
  DebugFile(file).read(paths, found);
  return found;
}

}  // namespace memcontract::extract
