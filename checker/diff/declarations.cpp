#include "checker/diff/declarations.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "checker/diff/fields.hpp"

namespace memcontract::diff {
namespace {

// A file that sees several layouts, such as a header with an inline function, maps to null.
std::map<std::string_view, const model::Type*> layout_by_file(const Declaration& declaration) {
  std::map<std::string_view, const model::Type*> layouts;
  for (const auto& [type, files] : declaration.layouts) {
    for (const std::string_view file : files) {
      const auto [entry, added] = layouts.emplace(file, type);
      if (entry->second != type) entry->second = nullptr;
    }
  }
  return layouts;
}

std::vector<const model::Type*> layouts_outside(const Declaration& declaration,
                                                const std::set<const model::Type*>& paired) {
  std::vector<const model::Type*> left;
  for (const auto& layout : declaration.layouts) {
    if (!paired.contains(layout.type)) left.push_back(layout.type);
  }
  return left;
}

}  // namespace

std::vector<const model::Type*> types_used(const model::Snapshot& snapshot, const model::Allocation& site,
                                           const model::TypeUse& use) {
  const auto place = [](const model::Type& type) { return std::tie(type.name, type.file); };
  std::vector<const model::Type*> found;
  for (const model::Type& type :
       std::ranges::equal_range(snapshot.types, std::tie(use.type.name, use.type.file), {}, place)) {
    if (type.size == use.type.size) found.push_back(&type);
  }
  const auto local = [&](const model::Type* type) { return type->function == site.function; };
  if (std::ranges::any_of(found, local)) std::erase_if(found, std::not_fn(local));
  return found;
}

std::vector<Declaration> declarations_of(const model::Snapshot& snapshot) {
  const auto index_of = [&](const model::Type* type) {
    return static_cast<std::size_t>(type - snapshot.types.data());
  };
  std::vector<std::vector<const model::Allocation*>> sites(snapshot.types.size());
  for (const model::Allocation& site : snapshot.allocations) {
    for (const model::TypeUse& use : site.uses) {
      for (const model::Type* type : types_used(snapshot, site, use)) sites[index_of(type)].push_back(&site);
    }
  }
  const auto identity = [](const model::Type* type) {
    return std::tie(type->name, type->file, type->function);
  };
  std::vector<const model::Type*> types;
  types.reserve(snapshot.types.size());
  for (const model::Type& type : snapshot.types) types.push_back(&type);
  std::ranges::stable_sort(types, {}, [](const model::Type* type) {
    return std::tie(type->name, type->file, type->function, type->size);
  });

  std::vector<Declaration> declarations;
  for (const model::Type* type : types) {
    if (declarations.empty() || identity(&declarations.back().type()) != identity(type)) {
      declarations.emplace_back();
    }
    Declaration::Layout& layout = declarations.back().layouts.emplace_back(Declaration::Layout{type});
    if (!type->seen_in.empty()) layout.seen_in.emplace_back(type->seen_in);
    layout.seen_in.insert(layout.seen_in.end(), type->objects.begin(), type->objects.end());
    for (const model::Allocation* site : sites[index_of(type)]) {
      layout.seen_in.emplace_back(site->file);
      declarations.back().allocators.insert(site->function);
    }
  }
  return declarations;
}

void pair_layouts(const Declaration& was, const Declaration& now, std::vector<TypePair>& pairs) {
  if (was.layouts.size() == 1 && now.layouts.size() == 1) {
    pairs.push_back({&was.type(), &now.type()});
    return;
  }
  std::set<const model::Type*> paired_was;
  std::set<const model::Type*> paired_now;
  const auto pair = [&](const model::Type* old_type, const model::Type* new_type) {
    pairs.push_back({old_type, new_type});
    paired_was.insert(old_type);
    paired_now.insert(new_type);
  };
  const auto old_files = layout_by_file(was);
  for (const auto& [file, type] : layout_by_file(now)) {
    const auto found = old_files.find(file);
    if (type != nullptr && found != old_files.end() && found->second != nullptr) pair(found->second, type);
  }
  for (const auto& old_layout : was.layouts) {
    for (const auto& new_layout : now.layouts) {
      if (paired_was.contains(old_layout.type) && paired_now.contains(new_layout.type)) continue;
      if (same_layout(*old_layout.type, *new_layout.type)) pair(old_layout.type, new_layout.type);
    }
  }
  const auto old_left = layouts_outside(was, paired_was);
  const auto new_left = layouts_outside(now, paired_now);
  if (old_left.size() == new_left.size()) {
    for (std::size_t i = 0; i < old_left.size(); ++i) pair(old_left[i], new_left[i]);
    return;
  }
  // Nothing says which became which, so take the largest growth that is possible.
  for (const model::Type* type : new_left) pair(old_left.empty() ? &was.type() : old_left.front(), type);
  for (const model::Type* type : old_left)
    pair(type, new_left.empty() ? now.layouts.back().type : new_left.back());
}

}  // namespace memcontract::diff
