#include "checker/extract/dwarf/symbols.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <fmt/format.h>
#include <gelf.h>

#include <cstdlib>
#include <span>

#include "checker/extract/dwarf/container.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"

namespace memcontract::extract {
namespace {

template <class T>
using Malloced = std::unique_ptr<T, decltype([](void* block) { std::free(block); })>;

/// Without the parameters, or the suffix of a function that the compiler cloned.
std::string plain_function_name(const char* symbol) {
  const Malloced<char> readable(std::string_view(symbol).starts_with("_Z")
                                    ? abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr)
                                    : nullptr);
  std::string name = readable ? readable.get() : symbol;
  if (!readable) return name.substr(0, name.find('.'));
  int depth = 0;
  for (std::size_t at = name.rfind(')'); at < name.size(); --at) {
    depth += name[at] == ')' ? 1 : name[at] == '(' ? -1 : 0;
    if (depth == 0) return name.substr(0, at);
  }
  return name;
}

/// Not by .debug_aranges, which Clang leaves out. A function that the linker dropped still claims address 0.
bool unit_holds(Dwarf_Die& unit, Dwarf_Addr address) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t at = 0; (at = dwarf_ranges(&unit, at, &base, &start, &end)) > 0;) {
    if (start > 1 && start <= address && address < end) return true;
  }
  return false;
}

/// The innermost function around an address, among an entry's descendants.
void find_function(Dwarf_Die& parent, Dwarf_Addr address, std::string& name, int depth = 0) {
  constexpr int deepest = 256;
  Dwarf_Die entry;
  for (int done = dwarf_child(&parent, &entry); done == 0 && depth < deepest;
       done = dwarf_siblingof(&entry, &entry)) {
    const int tag = dwarf_tag(&entry);
    if (tag == DW_TAG_namespace) find_function(entry, address, name, depth + 1);
    const bool function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
    if ((!function && tag != DW_TAG_lexical_block) || !unit_holds(entry, address)) continue;
    Dwarf_Attribute attribute;
    const char* symbol = dwarf_formstring(dwarf_attr_integrate(&entry, DW_AT_linkage_name, &attribute));
    if (symbol == nullptr) symbol = dwarf_diename(&entry);
    if (function && symbol != nullptr) name = plain_function_name(symbol);
    return find_function(entry, address, name, depth + 1);
  }
}

}  // namespace

std::vector<std::string> symbol_names(const std::filesystem::path& file) {
  std::vector<std::string> names;
  for (const ElfObject& object : open_objects(file)) {
    for (int index = 1; index < dwfl_module_getsymtab(object.module); ++index) {
      GElf_Sym symbol;
      if (const char* name = dwfl_module_getsym(object.module, index, &symbol, nullptr))
        names.emplace_back(name);
    }
  }
  return names;
}

struct ProgramSymbols::Content {
  std::filesystem::path file;
  std::filesystem::path root;
  std::vector<ElfObject> objects;
  std::string build_id;
};

ProgramSymbols::ProgramSymbols(const std::filesystem::path& file, std::filesystem::path root)
    : content_(new Content{file, std::move(root), open_objects(file)}) {
  GElf_Ehdr header;
  if (content_->objects.size() != 1 || gelf_getehdr(content_->objects[0].elf, &header) == nullptr ||
      header.e_type == ET_REL) {
    throw InputError(
        fmt::format("{}: call sites need the linked program, not an object or archive", file.string()));
  }
  const unsigned char* id = nullptr;
  GElf_Addr ignored = 0;
  const int length = dwfl_module_build_id(content_->objects[0].module, &id, &ignored);
  if (length > 0) content_->build_id = fmt::format("{:02x}", fmt::join(std::span(id, length), ""));
}

ProgramSymbols::~ProgramSymbols() = default;

const std::filesystem::path& ProgramSymbols::file() const {
  return content_->file;
}

const std::string& ProgramSymbols::build_id() const {
  return content_->build_id;
}

CodePlace ProgramSymbols::caller_at(std::uint64_t address) const {
  const ElfObject& object = content_->objects[0];
  // A Thumb address has its lowest bit set. The instruction before the return address is the call.
  const Dwarf_Addr call = (object.abi.architecture == "arm" ? address & ~std::uint64_t{1} : address) - 1;
  CodePlace place;
  Dwarf_Addr bias = 0;
  dwfl_module_getelf(object.module, &bias);
  if (const char* symbol = dwfl_module_addrname(object.module, call + bias))
    place.function = plain_function_name(symbol);

  Dwarf* dwarf = dwfl_module_getdwarf(object.module, &bias);
  Dwarf_Die unit;
  for (Dwarf_CU* at = nullptr;
       dwarf != nullptr && dwarf_get_units(dwarf, at, &at, nullptr, nullptr, &unit, nullptr) == 0;) {
    if (!unit_holds(unit, call)) continue;
    find_function(unit, call, place.function);
    Dwarf_Line* line = dwarf_getsrc_die(&unit, call);
    const char* source = line == nullptr ? nullptr : dwarf_linesrc(line, nullptr, nullptr);
    if (source == nullptr || place.function.empty()) break;
    Dwarf_Attribute attribute;
    const char* folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
    place.file = support::project_path(
        (fs::path(folder == nullptr ? "" : folder) / source).lexically_normal(), content_->root);
    dwarf_lineno(line, &place.line);
    break;
  }
  return place;
}

}  // namespace memcontract::extract
