#include "checker/diff/diff.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace memcontract::diff {
namespace {

std::optional<TypeChange> change_of(const Comparison& comparison, const TypePair& pair) {
  const model::Type& was = *pair.was;
  const model::Type& now = *pair.now;
  const bool same_kind = comparison.same_kind();
  TypeChange change = {.was = &was, .now = &now, .fields = match_fields(was, now)};
  std::erase_if(change.fields, [&](const FieldPair& field) {
    if (!(was.certified && now.certified) && field.change == FieldChange::resized && was.size == now.size) {
      return field.was->offset_bits == field.now->offset_bits && field.was->type == field.now->type;
    }
    return same_kind ? field.change == FieldChange::none : !field.changes_layout();
  });
  // Readers of different kinds may call one type by its tag and by its typedef.
  const bool is_renamed =
      was.name != now.name && (same_kind || (!was.is_called(now.name) && !now.is_called(was.name)));
  if (now.size > was.size) {
    change.change = Change::grew;
    const TypePair cause = comparison.cause_of(pair);
    if (cause != pair) change.cause = cause.now;
  } else if (now.size < was.size) {
    change.change = Change::shrank;
  } else if (is_renamed) {
    change.change = Change::renamed;
  } else if (change.fields.empty() && (!same_kind || was.align == now.align)) {
    return {};
  }
  return change;
}

}  // namespace

std::vector<TypeChange> diff_types(const model::Snapshot& was, const model::Snapshot& now,
                                   const FormerNames& former_names) {
  const Comparison comparison(was, now, former_names);
  std::vector<TypeChange> changes;
  for (const TypePair& pair : comparison.pairs()) {
    if (auto change = change_of(comparison, pair)) changes.push_back(std::move(*change));
  }
  if (comparison.same_kind()) {
    const Change only_now = was.problems.empty() ? Change::added : Change::not_compared;
    const Change only_then = now.problems.empty() ? Change::removed : Change::not_compared;
    for (const model::Type& type : now.types) {
      if (comparison.pairs_of_now(type).empty()) changes.push_back({.change = only_now, .now = &type});
    }
    for (const model::Type& type : was.types) {
      if (comparison.pairs_of_was(type).empty()) changes.push_back({.change = only_then, .was = &type});
    }
  }
  std::ranges::stable_sort(changes, {}, [](const TypeChange& change) {
    const auto size = [](const model::Type* type) { return type != nullptr ? type->size : 0; };
    return std::pair(change.change, -std::abs(size(change.now) - size(change.was)));
  });
  return changes;
}

std::string_view change_name(Change change) {
  constexpr std::array<std::string_view, 7> names = {"grew",  "shrank",  "changed",     "renamed",
                                                     "added", "removed", "not compared"};
  return names.at(static_cast<std::size_t>(change));
}

}  // namespace memcontract::diff
