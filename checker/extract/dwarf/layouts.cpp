#include "checker/extract/dwarf/layouts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "checker/extract/dwarf/names.hpp"

namespace memcontract::extract {
namespace {

constexpr std::string_view pad_prefix = "memcontract_pad_";
constexpr Bytes largest_type = Bytes{1} << 48;

/// What a member's type contributes to a layout.
struct Shape {
  Bytes size = 0;
  Bytes align = 1;
  Bytes element_size = 0;
  bool no_length = false;
  const NamedRecord* record = nullptr;
  std::string spelling;
  std::string undescribed;  ///< the name of a class that the unit only declares
};

Bytes checked_size(Bytes count, Bytes each = 1) {
  if (count < 0 || (each > 0 && count > largest_type / each))
    throw DwarfError("a size or offset is impossibly large");
  return count * each;
}

/// The most that an architecture aligns a scalar to inside a struct.
Bytes scalar_alignment_limit(const model::Abi& abi) {
  if (abi.architecture == "avr") return 1;
  if (abi.architecture == "msp430" || abi.architecture == "m68k") return 2;
  return abi.architecture == "i386" || abi.architecture == "arc" ? 4 : 16;
}

/// Compilers declare a few types themselves, such as the one behind va_list.
bool is_compilers_own(std::string_view name) {
  return name.find("__va_list") != std::string_view::npos || name.starts_with("__builtin") ||
         name.starts_with("__NSConstantString");
}

/// Before DWARF 5, file number 0 stands for none.
bool counts_files_from_one(const Die& die) {
  Dwarf_Half version = 0;
  dwarf_cu_info(die.get()->cu, &version, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  return version < 5;
}

/// Nothing for a virtual base, whose place is only known at run time.
std::optional<Bytes> member_offset(const Die& member) {
  Dwarf_Attribute location;
  if (dwarf_attr(member.get(), DW_AT_data_member_location, &location) == nullptr) return 0;
  // The storage unit of an under-aligned bit-field can start before the struct does.
  const auto checked = [](Dwarf_Word offset) { return checked_size(static_cast<Bytes>(offset) + 16) - 16; };
  if (Dwarf_Word offset = 0; dwarf_formudata(&location, &offset) == 0) return checked(offset);
  // DWARF 3 and older. There the four-byte form counts as a pointer to a location list, though it is none.
  if (Dwarf_Sword offset = 0; dwarf_formsdata(&location, &offset) == 0) return checked(offset);
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  if (dwarf_getlocation(&location, &steps, &count) == 0 && count == 1 &&
      (steps->atom == DW_OP_plus_uconst || steps->atom == DW_OP_constu)) {
    return checked(steps->number);
  }
  if (member.tag() == DW_TAG_inheritance) return std::nullopt;
  throw DwarfError(fmt::format("the offset of member '{}' is in a form that cannot be read", member.name()));
}

model::TypeKind record_kind(const Die& record) {
  if (record.tag() == DW_TAG_union_type) return model::TypeKind::union_type;
  return record.tag() == DW_TAG_class_type ? model::TypeKind::class_type : model::TypeKind::struct_type;
}

/// Where the members of an anonymous struct or union lie in the containing type.
struct MemberPlace {
  std::int64_t base_bits = 0;
  bool nested = false;  ///< as in model::Field
};

class LayoutReader {
 public:
  LayoutReader(const TypeNames& names, std::span<const DwarfUnit* const> units, SourcePaths& paths,
               const model::Abi& abi, DwarfOrigin origin)
      : names_(names),
        paths_(paths),
        abi_(abi),
        firmware_(origin == DwarfOrigin::firmware),
        scalar_limit_(scalar_alignment_limit(abi)) {
    for (const DwarfUnit* unit : units) units_[unit->die.get()->cu] = unit;
  }

  const DebugType& layout(const NamedRecord& record) {
    if (const auto found = layouts_.find(&record); found != layouts_.end()) return found->second;
    const DieDepth depth;
    const Die& die = record.die;
    const SourcePath& path = file_of(die);
    model::Type type{.name = record.name,
                     .file = path.name,
                     .line = static_cast<int>(die.number(DW_AT_decl_line).value_or(0)),
                     .size = checked_size(*die.number(DW_AT_byte_size)),
                     .kind = record_kind(die),
                     .function = record.function,
                     .aliases = record.aliases};
    if (firmware_ && !unit_of(die).source.empty()) type.seen_in = paths_.find("", unit_of(die).source).name;
    std::ranges::sort(type.aliases);
    type.aliases.erase(std::unique(type.aliases.begin(), type.aliases.end()), type.aliases.end());
    add_members(type, die, {});
    for (std::size_t i = 0; i < type.fields.size(); ++i) {
      type.fields[i].flexible = type.fields[i].flexible &&
                                (i + 1 == type.fields.size() || type.kind == model::TypeKind::union_type);
    }
    type.align = std::max<Bytes>(1, record.marker_array
                                        ? array_lengths(record.marker_array).front()
                                        : die.number(DW_AT_alignment).value_or(derived_alignment(type)));
    type.align_derived = !record.marker_array && type.size % 2 == 0;
    for (model::Field& field : type.fields) field.align = std::min(field.align, type.align);
    // IAR, armcc 5 and rustc give no type a file. GCC and Clang, which compile the probes, give one to all
    // but their own.
    const bool built_in =
        path.name.ends_with('>') || (path.name.empty() && (!firmware_ || is_compilers_own(type.name)));
    return layouts_[&record] = {std::move(type), path.system || built_in};
  }

  const SourcePath& file_of(const Die& die) {
    static const SourcePath nowhere;
    const auto index = die.number(DW_AT_decl_file);
    if (!index || (*index == 0 && counts_files_from_one(die))) return nowhere;
    const SourcePath*& path = files_[{die.get()->cu, *index}];
    if (path != nullptr) return *path;
    Dwarf_Die unit;
    Dwarf_Files* files = nullptr;
    const char* name = nullptr;
    if (dwarf_diecu(die.get(), &unit, nullptr, nullptr) != nullptr &&
        dwarf_getsrcfiles(&unit, &files, nullptr) == 0) {
      name = dwarf_filesrc(files, *index, nullptr, nullptr);
    }
    if (name == nullptr)
      throw DwarfError(fmt::format("the table of source files cannot be read: {}", dwarf_errmsg(-1)));
    path = &paths_.find("", joined_path(unit_of(die).folder, name));
    return *path;
  }

  std::set<std::string> split_files;  ///< as in DebugTypes

 private:
  [[nodiscard]] const DwarfUnit& unit_of(const Die& die) const { return *units_.at(die.get()->cu); }

  /// The largest alignment of a member, lowered until the offsets and the size allow it: DWARF does not say
  /// "packed".
  static Bytes derived_alignment(const model::Type& type) {
    Bytes align = 1;
    for (const model::Field& field : type.fields) align = std::max(align, field.align);
    const auto allows = [&](const model::Field& f) {
      return f.bit_field || f.offset_bits / 8 % std::min(align, f.align) == 0;
    };
    while (align > 1 && (type.size % align != 0 || !std::ranges::all_of(type.fields, allows))) align /= 2;
    return align;
  }

  Shape& shape(const Die& type) {
    if (const auto found = shapes_.find(type.id()); found != shapes_.end()) return found->second;
    const DieDepth depth;
    Shape result = type ? measure(type) : Shape{};
    result.spelling.clear();
    if (const auto align = type ? type.number(DW_AT_alignment) : std::nullopt)
      result.align = std::max<Bytes>(1, *align);
    return shapes_[type.id()] = std::move(result);
  }

  Shape measure(const Die& type) {
    if (type.bare().id() != type.id()) return shape(type.type());
    if (type.is_record()) {
      const NamedRecord* record = names_.find(type);
      // Compilers describe a C++ class only in the unit that holds its virtual table or constructor.
      if (record == nullptr && firmware_ && !type.name().empty())
        return {.size = 1, .undescribed = names_.qualified(type)};
      if (record == nullptr) return {.size = checked_size(type.number(DW_AT_byte_size).value_or(0))};
      const model::Type& inner = layout(*record).type;
      return {.size = inner.size, .align = inner.align, .record = record};
    }
    if (type.tag() == DW_TAG_array_type) return measure_array(type);
    if (type.tag() == DW_TAG_enumeration_type && !type.has(DW_AT_byte_size)) return shape(type.type());
    const bool method =
        type.tag() == DW_TAG_ptr_to_member_type && type.type().bare().tag() == DW_TAG_subroutine_type;
    const Bytes size =
        checked_size(type.number(DW_AT_byte_size).value_or(abi_.pointer_size * (method ? 2L : 1L)));
    const Bytes part = method || type.number(DW_AT_encoding) == DW_ATE_complex_float ? size / 2 : size;
    return {.size = size, .align = std::clamp<Bytes>(part & -part, 1, scalar_limit_)};
  }

  Shape measure_array(const Die& array) {
    Shape result = shape(array.type());
    const std::vector<std::int64_t> lengths = array_lengths(array);
    for (std::size_t i = 1; i < lengths.size(); ++i)
      result.size = checked_size(std::max<Bytes>(0, lengths[i]), result.size);
    result.element_size = result.size;
    result.no_length = lengths.front() <= 0;
    result.size = checked_size(array.number(DW_AT_byte_size)
                                   .value_or(checked_size(std::max<Bytes>(0, lengths.front()), result.size)));
    if (array.has(DW_AT_GNU_vector)) result.align = std::clamp<Bytes>(result.size, 1, scalar_limit_);
    return result;
  }

  void add_members(model::Type& type, const Die& record, MemberPlace place) {
    const DieDepth depth;
    const std::size_t first = type.fields.size();
    const bool wrapper = holds_padding(record);
    record.for_children([&](const Die& member) {
      const bool base = member.tag() == DW_TAG_inheritance;
      if (!base && member.tag() != DW_TAG_member) return;
      const bool is_static = names_.cxx() && member.has(DW_AT_declaration);
      if (is_static) return;
      const auto offset = member_offset(member);
      if (!offset) return;
      const std::string_view name = member.name();
      const Die member_type = member.type();
      if (name.starts_with(pad_prefix)) {
        type.padding = model::Padding{std::string(name.substr(pad_prefix.size())), shape(member_type).size};
      } else if (const Die inner = member_type.bare(); !base && name.empty() && inner.is_record()) {
        const bool made_by_macros = wrapper || holds_padding(inner);
        add_members(type, inner,
                    {.base_bits = place.base_bits + *offset * 8, .nested = place.nested || !made_by_macros});
      } else if (base || !name.empty()) {
        type.fields.push_back(read_field(member, member_type, *offset));
        type.fields.back().offset_bits += place.base_bits;
        type.fields.back().nested = place.nested;
        if (!firmware_ && type.fields.back().line != 0 && file_of(member).name != type.file)
          split_files.insert({type.file, file_of(member).name});
      }
    });
    if (!wrapper) return;
    if (firmware_ && !place.nested) find_pushed_field(type, first);
    for (std::size_t i = first; i < type.fields.size(); ++i) {
      type.padding->used =
          std::max(type.padding->used, (type.fields[i].offset_bits + type.fields[i].size_bits + 7) / 8);
    }
  }

  /// The padding's union takes the alignment of its strictest field, which can push its first one along. That
  /// much shows without compiling the type again.
  static void find_pushed_field(model::Type& type, std::size_t first) {
    if (first == 0 || first >= type.fields.size() || type.kind == model::TypeKind::union_type) return;
    const model::Field& field = type.fields[first];
    const model::Field& before = type.fields[first - 1];
    const std::int64_t unit = field.align * 8;
    const std::int64_t plain = (before.offset_bits + before.size_bits + unit - 1) / unit * unit;
    const bool sure = !field.bit_field && !field.nested && !before.nested && !before.implicit &&
                      !(before.record && before.record->size == undescribed_size) &&
                      !(field.record && field.record->size == undescribed_size);
    if (sure && plain < field.offset_bits) type.padding->moved.push_back({field.name, plain});
  }

  static bool holds_padding(const Die& record) {
    bool found = false;
    if (record.tag() == DW_TAG_union_type) {
      record.for_children([&](const Die& member) {
        found = found || (member.tag() == DW_TAG_member && member.name().starts_with(pad_prefix));
      });
    }
    return found;
  }

  model::Field read_field(const Die& member, const Die& member_type, Bytes offset) {
    Shape& of = shape(member_type);
    if (of.spelling.empty()) of.spelling = names_.spell(member_type);
    model::Field field{.name = std::string(member.name()),
                       .type = of.spelling,
                       .offset_bits = offset * 8,
                       .size_bits = of.size * 8,
                       .align = std::max<Bytes>(1, member.number(DW_AT_alignment).value_or(of.align)),
                       .line = static_cast<int>(member.number(DW_AT_decl_line).value_or(0)),
                       .flexible = of.no_length,
                       .element_size = of.element_size};
    const model::Type* inner = of.record == nullptr ? nullptr : &layout(*of.record).type;
    if (inner != nullptr && !inner->name.empty()) field.record = inner->ref();
    if (!of.undescribed.empty()) field.record = model::TypeRef{of.undescribed, "", undescribed_size};
    if (member.tag() == DW_TAG_inheritance) {
      field.name = fmt::format("(base {})", field.type);
      field.implicit = true;
      if (inner != nullptr && inner->fields.empty() && inner->size == 1) field.size_bits = 0;
    } else if (field.name.starts_with("_vptr") && member.has(DW_AT_artificial)) {
      field.name = "(vptr)";
      field.type = "void *";
      field.implicit = true;
    } else if (const auto width = member.number(DW_AT_bit_size)) {
      field.bit_field = true;
      field.size_bits = checked_size(*width);
      field.offset_bits = checked_size(bit_position(member, field, of));
    }
    return field;
  }

  /// Before DWARF 5, GCC counts from the most significant bit of a storage unit.
  [[nodiscard]] std::int64_t bit_position(const Die& member, const model::Field& field,
                                          const Shape& of) const {
    if (const auto position = member.number(DW_AT_data_bit_offset)) return *position;
    const auto stated = member.number(DW_AT_bit_offset);
    // A union's members start at 0. GCC counts a packed one from a storage unit whose place it leaves out.
    if (!stated || !member.has(DW_AT_data_member_location)) return field.offset_bits;
    const auto from_top = static_cast<std::int32_t>(*stated);
    if (abi_.big_endian) return field.offset_bits + from_top;
    return field.offset_bits + checked_size(member.number(DW_AT_byte_size).value_or(of.size), 8) - from_top -
           field.size_bits;
  }

  const TypeNames& names_;
  SourcePaths& paths_;
  const model::Abi& abi_;
  bool firmware_;
  Bytes scalar_limit_;
  std::unordered_map<const Dwarf_CU*, const DwarfUnit*> units_;
  std::unordered_map<const NamedRecord*, DebugType> layouts_;
  std::unordered_map<const void*, Shape> shapes_;
  std::map<std::pair<const void*, std::int64_t>, const SourcePath*> files_;
};

}  // namespace

void read_layouts(std::span<const DwarfUnit* const> units, SourcePaths& paths, DebugTypes& found,
                  DwarfOrigin origin) {
  TypeNames names;
  for (const DwarfUnit* unit : units) names.add_unit(unit->die);
  names.finish();
  if (names.saw_types()) found.units += units.size();

  LayoutReader reader(names, units, paths, found.abi, origin);
  for (const NamedRecord& record : names.records()) {
    if (record.name.empty()) continue;
    const DebugType& layout = reader.layout(record);
    const std::size_t known = found.types.all().size();
    const bool is_new = found.types.add(layout) == known;
    const bool has_file_scope_name =
        record.function.empty() && (record.tagged || std::ranges::count(record.aliases, record.name) > 0);
    if (is_new && !layout.system && has_file_scope_name && !record.marker_array) {
      found.spellings.push_back(record.tagged
                                    ? fmt::format("{} {}", model::kind_name(layout.type.kind), record.name)
                                    : record.name);
    }
  }
  found.split_files.merge(reader.split_files);
  for (const auto& [die, alias, tag] : names.opaque()) {
    // Naming a template that nothing has used yet makes the compiler lay it out.
    const bool is_new = found.opaque_aliases.emplace(tag, alias).second;
    if (is_new && tag.ends_with('>') && !reader.file_of(die).system) found.spellings.push_back(alias);
  }
}

}  // namespace memcontract::extract
