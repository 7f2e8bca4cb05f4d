#include "checker/extract/dwarf/types.hpp"

#include <algorithm>
#include <map>

namespace memcontract::extract {
namespace {

void add_alias(model::Type& type, const std::string& alias) {
  const auto place = std::ranges::lower_bound(type.aliases, alias);
  if (place == type.aliases.end() || *place != alias) type.aliases.insert(place, alias);
}

bool is_undescribed(const model::Field& field) {
  return field.record && field.record->size == undescribed_size;
}

/// `inner` is null where no unit describes the class; all the room up to the next field is then its own.
void complete_member(model::Type& type, model::Field& field, const model::Type* inner) {
  if (inner == nullptr) {
    std::int64_t end = type.size * 8;
    for (const model::Field& other : type.fields) {
      if (other.offset_bits > field.offset_bits) end = std::min(end, other.offset_bits);
    }
    const std::int64_t count = field.size_bits / 8;
    field.size_bits = count == 0 ? 0 : std::max<std::int64_t>(0, end - field.offset_bits);
    if (count != 0) field.element_size *= field.size_bits / 8 / count;
    field.record.reset();
    type.certified = false;
    return;
  }
  field.size_bits *= field.implicit && inner->fields.empty() && inner->size == 1 ? 0 : inner->size;
  field.element_size *= inner->size;
  field.record = inner->ref();
  if (type.size % inner->align == 0 && field.offset_bits / 8 % inner->align == 0) field.align = inner->align;
  type.align = std::max(type.align, field.align);
}

}  // namespace

std::vector<DebugType> complete_members(TypeSet types) {
  std::vector<DebugType>& all = types.all();
  const auto is_open = [](const DebugType& each) {
    return std::ranges::any_of(each.type.fields, is_undescribed);
  };
  if (std::ranges::none_of(all, is_open)) return std::move(all);
  std::map<std::string_view, const model::Type*> by_name;  // null where namesakes differ
  for (const auto& [type, system] : all) {
    const model::Type*& known = by_name.try_emplace(type.name, &type).first->second;
    if (known != nullptr && known->ref() != type.ref()) known = nullptr;
  }
  TypeSet completed;
  for (DebugType copy : all) {
    for (model::Field& field : copy.type.fields) {
      if (!is_undescribed(field)) continue;
      const auto found = by_name.find(field.record->name);
      complete_member(copy.type, field, found == by_name.end() ? nullptr : found->second);
    }
    completed.add(copy);
  }
  return std::move(completed.all());
}

std::size_t TypeSet::add(const DebugType& added) {
  const model::Type& type = added.type;
  support::Hasher layout;
  layout.add(type.name).add(type.file).add(type.line).add(type.function).add(type.size);
  if (type.padding) layout.add(type.padding->key).add(type.padding->budget);
  for (const model::Field& field : type.fields) {
    layout.add(field.name).add(field.offset_bits).add(field.size_bits).add(field.element_size);
  }
  const auto [entry, is_new] = index_.try_emplace(layout.digest(), types_.size());
  if (is_new) types_.push_back(added);
  model::Type& kept = types_[entry->second].type;
  for (const std::string& alias : type.aliases) add_alias(kept, alias);
  if (!type.seen_in.empty() && type.seen_in < kept.seen_in) kept.seen_in = type.seen_in;
  return entry->second;
}

void add_opaque_aliases(std::vector<DebugType>& types, const OpaqueAliases& aliases) {
  for (auto& [type, system] : types) {
    if (!type.function.empty()) continue;
    for (auto alias = aliases.lower_bound({type.name, ""});
         alias != aliases.end() && alias->first == type.name; ++alias) {
      add_alias(type, alias->second);
    }
  }
}

}  // namespace memcontract::extract
