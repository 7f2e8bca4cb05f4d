#include "checker/extract/dwarf/die.hpp"

namespace memcontract::extract {
namespace {

bool is_qualifier(int tag) {
  return tag == DW_TAG_const_type || tag == DW_TAG_volatile_type || tag == DW_TAG_restrict_type ||
         tag == DW_TAG_atomic_type;
}

}  // namespace
namespace {

constexpr int deepest_die = 512;
thread_local int die_depth = 0;

}  // namespace

DieDepth::DieDepth() {
  if (die_depth == deepest_die) throw DwarfError("types nest more than 512 deep");
  ++die_depth;
}

DieDepth::~DieDepth() {
  --die_depth;
}

std::string_view Die::name() const {
  Dwarf_Attribute value;
  if (dwarf_attr(&die_, DW_AT_name, &value) == nullptr) return {};
  const char* text = dwarf_formstring(&value);
  if (text == nullptr) throw DwarfError(dwarf_errmsg(-1));
  return text;
}

std::optional<std::int64_t> Die::number(unsigned attribute) const {
  Dwarf_Attribute value;
  Dwarf_Word number = 0;
  if (dwarf_attr(&die_, attribute, &value) == nullptr || dwarf_formudata(&value, &number) != 0) return {};
  return static_cast<std::int64_t>(number);
}

Die Die::follow(unsigned attribute) const {
  Dwarf_Attribute value;
  if (dwarf_attr(&die_, attribute, &value) == nullptr) return {};
  Die target;
  if (dwarf_formref_die(&value, &target.die_) == nullptr) throw DwarfError(dwarf_errmsg(-1));
  dwarf_tag(&target.die_);
  return attribute != DW_AT_signature && target.has(DW_AT_signature) ? target.follow(DW_AT_signature)
                                                                     : target;
}

Die Die::unqualified() const {
  if (!is_qualifier(tag())) return *this;
  const DieDepth depth;
  return type().unqualified();
}

Die Die::bare() const {
  if (!is_qualifier(tag()) && tag() != DW_TAG_typedef) return *this;
  const DieDepth depth;
  return type().bare();
}

}  // namespace memcontract::extract
