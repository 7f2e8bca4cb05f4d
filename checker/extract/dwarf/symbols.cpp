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

/// The functions around an address, among an entry's descendants, from the outside in.
void find_functions(Dwarf_Die& parent, Dwarf_Addr address, std::vector<Dwarf_Die>& found, int depth = 0) {
  constexpr int deepest = 256;
  Dwarf_Die entry;
  for (int done = dwarf_child(&parent, &entry); done == 0 && depth < deepest;
       done = dwarf_siblingof(&entry, &entry)) {
    const int tag = dwarf_tag(&entry);
    if (tag == DW_TAG_namespace) find_functions(entry, address, found, depth + 1);
    const bool function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
    if ((!function && tag != DW_TAG_lexical_block) || !unit_holds(entry, address)) continue;
    if (function) found.push_back(entry);
    return find_functions(entry, address, found, depth + 1);
  }
}

std::string function_name(Dwarf_Die& function) {
  Dwarf_Attribute attribute;
  const char* symbol = dwarf_formstring(dwarf_attr_integrate(&function, DW_AT_linkage_name, &attribute));
  if (symbol == nullptr) symbol = dwarf_diename(&function);
  return symbol == nullptr ? "" : plain_function_name(symbol);
}

std::string source_path(Dwarf_Die& unit, const char* source, const fs::path& root) {
  if (source == nullptr) return {};
  Dwarf_Attribute attribute;
  const char* folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
  return support::project_path((fs::path(folder == nullptr ? "" : folder) / source).lexically_normal(), root);
}

/// Where `caller` has the call that was inlined.
CodePlace inlined_call(Dwarf_Die& unit, Dwarf_Die& caller, Dwarf_Die& inlined, const fs::path& root) {
  Dwarf_Attribute attribute;
  Dwarf_Word file = 0;
  Dwarf_Word line = 0;
  Dwarf_Files* files = nullptr;
  if (dwarf_formudata(dwarf_attr(&inlined, DW_AT_call_file, &attribute), &file) != 0 ||
      dwarf_formudata(dwarf_attr(&inlined, DW_AT_call_line, &attribute), &line) != 0 ||
      dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
    return {.function = function_name(caller)};
  }
  return {function_name(caller), source_path(unit, dwarf_filesrc(files, file, nullptr, nullptr), root),
          static_cast<int>(line)};
}

}  // namespace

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

std::optional<std::uint64_t> ProgramSymbols::code_address(std::uint64_t offset) const {
  std::optional<std::uint64_t> start;
  GElf_Phdr segment;
  for (int index = 0; gelf_getphdr(content_->objects[0].elf, index, &segment) != nullptr; ++index) {
    if (segment.p_type != PT_LOAD) continue;
    if (!start) start = segment.p_vaddr - segment.p_offset;
    const bool is_code = (segment.p_flags & PF_X) != 0;
    if (is_code && *start + offset - segment.p_vaddr <= segment.p_memsz) return *start + offset;
  }
  return std::nullopt;
}

std::vector<CodePlace> ProgramSymbols::calls_at(std::uint64_t address) const {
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
    std::vector<Dwarf_Die> functions;
    find_functions(unit, call, functions);
    if (std::string name = functions.empty() ? "" : function_name(functions.back()); !name.empty())
      place.function = std::move(name);
    if (Dwarf_Line* line = dwarf_getsrc_die(&unit, call); line != nullptr && !place.function.empty()) {
      place.file = source_path(unit, dwarf_linesrc(line, nullptr, nullptr), content_->root);
      dwarf_lineno(line, &place.line);
    }
    std::vector<CodePlace> calls = {place};
    for (std::size_t inner = functions.size(); inner-- > 1;)
      calls.push_back(inlined_call(unit, functions[inner - 1], functions[inner], content_->root));
    return calls;
  }
  return {place};
}

}  // namespace memcontract::extract
