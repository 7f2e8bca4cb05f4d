#include "checker/diff/fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace memcontract::diff {
namespace {

FieldChange change_between(const model::Field& was, const model::Field& now) {
  const bool both_arrays = was.element_size != 0 && now.element_size != 0;
  if (was.size_bits != now.size_bits || (both_arrays && was.element_size != now.element_size)) {
    return FieldChange::resized;
  }
  if (was.offset_bits != now.offset_bits) return FieldChange::moved;
  if (was.name != now.name) return FieldChange::renamed;
  return was.type == now.type ? FieldChange::none : FieldChange::retyped;
}

std::string field_label(const model::Field& field) {
  return field.name.empty() ? "unnamed field" : fmt::format("field '{}'", field.name);
}

std::string describe_resize(const model::Field& was, const model::Field& now) {
  const std::string types = was.type == now.type ? now.type : was.type + " to " + now.type;
  if (was.size_bits == now.size_bits) {
    return fmt::format("each element of '{}' ({}) went from {} to {}", now.name, types, was.element_size,
                       support::bytes_text(now.element_size));
  }
  return fmt::format("{} ({}) {} from {} to {}", field_label(now), types,
                     now.size_bits > was.size_bits ? "grew" : "shrank", support::amount_text(was.size_bits),
                     support::amount_text(now.size_bits));
}

}  // namespace

bool FieldPair::grew() const {
  if (change != FieldChange::resized) return change == FieldChange::added;
  return now->size_bits > was->size_bits || (now->flexible && now->element_size > was->element_size);
}

std::vector<FieldPair> match_fields(const model::Type& was, const model::Type& now) {
  std::vector<FieldPair> pairs;
  pairs.reserve(now.fields.size());
  for (const model::Field& field : now.fields) pairs.push_back({nullptr, &field, FieldChange::added});
  std::set<const model::Field*> left;
  for (const model::Field& field : was.fields) left.insert(&field);
  const auto match_by = [&](auto key) {
    std::multimap<decltype(key(model::Field{})), const model::Field*> olds;
    for (const model::Field* field : left) olds.emplace(key(*field), field);
    for (FieldPair& pair : pairs) {
      const auto found = olds.lower_bound(key(*pair.now));
      if (pair.was != nullptr || found == olds.end() || found->first != key(*pair.now)) continue;
      pair = {found->second, pair.now, change_between(*found->second, *pair.now)};
      left.erase(found->second);
      olds.erase(found);
    }
  };
  match_by([](const model::Field& field) { return std::string_view(field.name); });
  match_by([](const model::Field& field) { return std::pair(field.offset_bits, field.size_bits); });
  for (const model::Field* field : left) pairs.push_back({field, nullptr, FieldChange::removed});
  return pairs;
}

bool same_layout(const model::Type& a, const model::Type& b) {
  return a.size == b.size &&
         std::ranges::equal(a.fields, b.fields, [](const model::Field& x, const model::Field& y) {
           return x.offset_bits == y.offset_bits && x.size_bits == y.size_bits &&
                  x.element_size == y.element_size && x.name == y.name;
         });
}

std::string_view change_name(FieldChange change) {
  constexpr std::array<std::string_view, 7> names = {"none",  "added",   "removed", "resized",
                                                     "moved", "renamed", "retyped"};
  return names.at(static_cast<std::size_t>(change));
}

std::string describe(const FieldPair& pair) {
  const auto& [was, now, change] = pair;
  switch (change) {
    case FieldChange::added:
      return fmt::format("new {} ({}) takes {} at offset {}", field_label(*now), now->type,
                         now->flexible ? support::bytes_text(now->element_size) + " an element"
                                       : support::amount_text(now->size_bits),
                         support::offset_text(now->offset_bits));
    case FieldChange::removed:
      return fmt::format("{} ({}, {}) is gone", field_label(*was), was->type,
                         support::amount_text(was->size_bits));
    case FieldChange::resized:
      return describe_resize(*was, *now);
    case FieldChange::moved:
      return fmt::format("{} moved from offset {} to {}", field_label(*now),
                         support::offset_text(was->offset_bits), support::offset_text(now->offset_bits));
    case FieldChange::renamed:
      return fmt::format("{} is now called '{}'", field_label(*was), now->name);
    case FieldChange::retyped:
      return fmt::format("{} went from {} to {}", field_label(*now), was->type, now->type);
    case FieldChange::none:
      break;
  }
  return field_label(*now) + " is unchanged";
}

Tail tail_of(const model::Snapshot& snapshot, const model::Type& type) {
  constexpr int deepest = 64;  // only a damaged file has a type that holds itself
  Bytes offset = 0;
  const model::Type* containing = &type;
  for (int depth = 0; containing != nullptr && !containing->fields.empty() && depth < deepest; ++depth) {
    const model::Field& last = containing->fields.back();
    const model::Field* tail = containing->tail();
    if (tail != nullptr) return {tail, offset + tail->offset_bits / 8, tail->element_size};
    offset += last.offset_bits / 8;
    containing = last.record && last.element_size == 0 ? snapshot.find(*last.record) : nullptr;
  }
  return {};
}

}  // namespace memcontract::diff
