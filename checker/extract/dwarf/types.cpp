#include "checker/extract/dwarf/types.hpp"

#include <algorithm>

namespace memcontract {
namespace {

void add_alias(Type& type, const std::string& alias) {
  const auto place = std::ranges::lower_bound(type.aliases, alias);
  if (place == type.aliases.end() || *place != alias) type.aliases.insert(place, alias);
}

}  // namespace

std::size_t TypeSet::add(const DebugType& added) {
  const Type& type = added.type;
  Hasher layout;
  layout.add(type.name).add(type.file).add(type.line).add(type.function).add(type.size);
  if (type.padding) layout.add(type.padding->key).add(type.padding->budget);
  for (const Field& field : type.fields) {
    layout.add(field.name).add(field.offset_bits).add(field.size_bits).add(field.element_size);
  }
  const auto [entry, is_new] = index_.try_emplace(layout.digest(), types_.size());
  if (is_new) types_.push_back(added);
  for (const std::string& alias : type.aliases) add_alias(types_[entry->second].type, alias);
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

}  // namespace memcontract
