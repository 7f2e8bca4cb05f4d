#include "checker/extract/dwarf/names.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace memcontract::extract {
namespace {

std::string function_name(const Die& die) {
  const char* name = dwarf_diename(die.get());  // follows an out-of-line or inlined copy to its origin
  return name == nullptr ? "" : name;
}

std::string with_declarator(std::string base, const std::string& declarator) {
  if (!declarator.empty() && declarator.front() != '[') base += ' ';
  return base + declarator;
}

std::string grouped(const std::string& declarator) {
  return declarator.empty() || declarator.front() == '[' ? declarator : "(" + declarator + ")";
}

/// Zeros in the middle of a unit read as its end, and would hide every type after them.
void require_unit_end(const Die& unit, const unsigned char* last) {
  const Dwarf_Off offset = dwarf_dieoffset(unit.get());
  Dwarf_Off next = 0;
  if (last == nullptr || dwarf_nextcu(dwarf_cu_getdwarf(unit.get()->cu), offset - dwarf_cuoffset(unit.get()),
                                      &next, nullptr, nullptr, nullptr, nullptr) != 0) {
    return;
  }
  const unsigned char* end = static_cast<const unsigned char*>(unit.id()) + (next - offset);
  if (last < end && std::any_of(last, end, std::identity{})) throw DwarfError("a unit is damaged");
}

}  // namespace

std::vector<std::int64_t> array_lengths(const Die& array) {
  std::vector<std::int64_t> lengths;
  array.for_children([&](const Die& range) {
    if (range.tag() != DW_TAG_subrange_type) return;
    const auto count = range.number(DW_AT_count);
    const auto last = range.number(DW_AT_upper_bound);
    // C++ writes the bound of a zero-length array as an unsigned -1.
    const bool empty = last && (*last == -1 || *last == 0xffffffff);
    lengths.push_back(count ? *count : !last ? -1 : empty ? 0 : *last + 1);
  });
  if (lengths.empty()) lengths.push_back(-1);
  return lengths;
}

void TypeNames::add_unit(const Die& unit) {
  const auto language = unit.number(DW_AT_language).value_or(0);
  const bool cxx = language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
                   language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
  cxx_ = cxx_ || cxx;
  walk(unit, {.cxx = cxx});
}

void TypeNames::walk(const Die& parent, const Scope& scope) {
  const DieDepth depth;
  const unsigned char* end = parent.for_children([&](const Die& die) {
    switch (die.tag()) {
      case DW_TAG_structure_type:
      case DW_TAG_union_type:
      case DW_TAG_class_type:
        add_record(die, scope);
        break;
      case DW_TAG_typedef:
        typedefs_.push_back({die, scope.prefix + std::string(die.name())});
        [[fallthrough]];
      case DW_TAG_base_type:
      case DW_TAG_pointer_type:
        saw_types_ = true;
        break;
      case DW_TAG_variable:
        variables_.push_back(die);
        break;
      case DW_TAG_namespace:
        // An anonymous namespace adds nothing to a name, as in source.
        walk(die,
             {.prefix = die.name().empty() ? scope.prefix : fmt::format("{}{}::", scope.prefix, die.name()),
              .cxx = true});
        break;
      case DW_TAG_subprogram:
        if (dwarf_haschildren(die.get()) > 0 && !die.has(DW_AT_declaration))
          walk(die, {"", function_name(die), scope.cxx});
        break;
      case DW_TAG_lexical_block:
        walk(die, scope);
        break;
      default:
        break;
    }
  });
  if (parent.tag() == DW_TAG_compile_unit) require_unit_end(parent, end);
}

void TypeNames::add_record(const Die& die, const Scope& scope) {
  saw_types_ = true;
  const Die declaration = die.follow(DW_AT_specification);
  const Die definition = die.follow(DW_AT_signature);
  std::string name(definition && die.name().empty() ? definition.name() : die.name());
  if (name.starts_with(alignment_marker_prefix)) {
    markers_.push_back(die);
    return;
  }
  if (declaration) {
    name = qualified(declaration);
  } else if (!name.empty()) {
    name.insert(0, scope.prefix);
  }
  if (name.find("::") != std::string::npos) scoped_[die.id()] = name;
  if (die.number(DW_AT_byte_size) && !die.has(DW_AT_declaration)) {
    index_[die.id()] = records_.size();
    records_.push_back({.die = die, .name = name, .function = scope.function, .tagged = !name.empty()});
  }
  // In C only clang puts a type inside another.
  walk(die, {scope.cxx && !name.empty() ? name + "::" : scope.prefix, scope.function, scope.cxx});
}

std::string TypeNames::qualified(const Die& die) const {
  const auto found = scoped_.find(die.id());
  return found == scoped_.end() ? std::string(die.name()) : found->second;
}

const NamedRecord* TypeNames::find(const Die& record) const {
  const auto found = index_.find(record.id());
  return found == index_.end() ? nullptr : &records_[found->second];
}

NamedRecord* TypeNames::entry(const Die& record) {
  return const_cast<NamedRecord*>(find(record));
}

/// The record still without a name that `type` is, holds or points at.
NamedRecord* TypeNames::unnamed_behind(Die type) {
  const DieDepth depth;
  type = type.unqualified();
  if (type.tag() == DW_TAG_array_type || type.tag() == DW_TAG_pointer_type)
    return unnamed_behind(type.type());
  NamedRecord* record = entry(type);
  return record != nullptr && record->name.empty() ? record : nullptr;
}

void TypeNames::name_members_of(const Die& record, const std::string& outer) {
  const DieDepth depth;
  record.for_children([&](const Die& member) {
    NamedRecord* inner = member.tag() == DW_TAG_member ? unnamed_behind(member.type()) : nullptr;
    if (inner == nullptr) return;
    if (!member.name().empty()) inner->name = fmt::format("{}.{}", outer, member.name());
    name_members_of(inner->die, inner->name.empty() ? outer : inner->name);
  });
}

void TypeNames::finish() {
  // Of several typedefs, the one written first names the type.
  std::vector<std::pair<std::int64_t, const Use*>> direct;
  for (const Use& alias : typedefs_) {
    const Die target = alias.die.bare();
    if (NamedRecord* record = entry(target)) {
      record->aliases.push_back(alias.name);
      if (!record->tagged && alias.die.type().unqualified().is_record()) {
        direct.emplace_back(alias.die.number(DW_AT_decl_line).value_or(0) * 4096 +
                                alias.die.number(DW_AT_decl_column).value_or(0),
                            &alias);
      }
    } else if (target.is_record() && !target.name().empty()) {
      opaque_.push_back({alias.die, alias.name, qualified(target)});
    }
  }
  std::ranges::stable_sort(direct, {}, [](const auto& item) { return item.first; });
  for (const auto& [place, alias] : direct) {
    if (NamedRecord* record = unnamed_behind(alias->die.type())) record->name = alias->name;
  }
  if (std::ranges::any_of(records_, [](const NamedRecord& record) { return record.name.empty(); })) {
    for (const Use& alias : typedefs_) {
      if (NamedRecord* record = unnamed_behind(alias.die.type())) record->name = "*" + alias.name;
    }
    for (const Die& variable : variables_) {
      NamedRecord* record = unnamed_behind(variable.type());
      if (record != nullptr && !variable.name().empty())
        record->name = fmt::format("typeof({})", variable.name());
    }
    for (const NamedRecord& record : records_) {
      if (!record.name.empty()) name_members_of(record.die, record.name);
    }
  }
  for (const Die& marker : markers_) {
    NamedRecord* marked = nullptr;
    marker.for_children([&](const Die& member) {
      if (member.name() == "type") marked = entry(member.type().type().bare());
      if (member.name() == "align" && marked != nullptr) marked->marker_array = member.type();
    });
  }
}

std::string TypeNames::spell(const Die& type, const std::string& declarator) const {
  const DieDepth depth;
  const auto qualify = [&](const std::string& word) {
    const int inner = type.type().unqualified().tag();
    if (inner == DW_TAG_pointer_type) return spell(type.type(), with_declarator(word, declarator));
    // GCC qualifies both an array and its elements.
    const std::string rest = spell(type.type(), declarator);
    return rest.starts_with(word + ' ') ? rest : word + ' ' + rest;
  };
  const auto tagged = [&](const std::string& keyword) {
    const std::string name = qualified(type);
    return with_declarator(name.empty() ? keyword + " {...}"
                           : cxx_       ? name
                                        : keyword + ' ' + name,
                           declarator);
  };
  switch (type.tag()) {
    case 0:
      return with_declarator("void", declarator);
    case DW_TAG_const_type:
      return qualify("const");
    case DW_TAG_volatile_type:
      return qualify("volatile");
    case DW_TAG_restrict_type:
    case DW_TAG_atomic_type:  // older DWARF versions have neither, and the spelling must not depend on that
      return spell(type.type(), declarator);
    case DW_TAG_pointer_type:
      return spell(type.type(), "*" + declarator);
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
      return spell(type.type(), "&" + declarator);
    case DW_TAG_ptr_to_member_type:
      return spell(type.type(), spell(type.follow(DW_AT_containing_type)) + "::*" + declarator);
    case DW_TAG_array_type: {
      std::string text = grouped(declarator);
      for (const auto length : array_lengths(type)) text += length < 0 ? "[]" : fmt::format("[{}]", length);
      return spell(type.type(), text);
    }
    case DW_TAG_subroutine_type: {
      std::string list;
      type.for_children([&](const Die& parameter) {
        if (parameter.has(DW_AT_artificial)) return;
        list += (list.empty() ? "" : ", ") + (parameter.has(DW_AT_type) ? spell(parameter.type()) : "...");
      });
      return spell(type.type(), fmt::format("{}({})", grouped(declarator), list.empty() ? "void" : list));
    }
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
      return tagged("struct");
    case DW_TAG_union_type:
      return tagged("union");
    case DW_TAG_enumeration_type:
      return tagged("enum");
    default:
      return with_declarator(std::string(type.name()), declarator);
  }
}

}  // namespace memcontract::extract
