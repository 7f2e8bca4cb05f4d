#include "checker/diff/comparison.hpp"

#include <algorithm>
#include <set>

namespace memcontract::diff {
namespace {

/// A field of the old type, and where it would be with some members grown. In bits.
struct Replayed {
  const model::Field* old_field;
  std::int64_t size;
  Bytes align;
  std::int64_t offset = 0;
};

// Each field is pushed by those that ended before it began, which holds in unions as well.
std::int64_t replay(std::vector<Replayed>& fields) {
  std::ranges::stable_sort(fields, {}, [](const Replayed& field) { return field.old_field->offset_bits; });
  std::multimap<std::int64_t, std::int64_t> open;  // old end to new end
  std::int64_t floor = 0;
  std::int64_t end = 0;
  for (Replayed& field : fields) {
    const model::Field& old = *field.old_field;
    for (; !open.empty() && open.begin()->first <= old.offset_bits; open.erase(open.begin())) {
      floor = std::max(floor, open.begin()->second);
    }
    const bool packed = old.bit_field || old.offset_bits % (std::max<Bytes>(old.align, 1) * 8) != 0;
    field.offset = support::round_up(std::max(floor, old.offset_bits), packed ? 1 : field.align * 8);
    open.emplace(old.offset_bits + old.size_bits, field.offset + field.size);
    end = std::max(end, field.offset + field.size);
  }
  return end;
}

/// The nodes of libstdc++'s containers keep their value in an array of bytes.
bool is_raw_storage(const model::TypeRef& type) {
  return type.name.starts_with("__gnu_cxx::__aligned_membuf<") ||
         type.name.starts_with("__gnu_cxx::__aligned_buffer<");
}

bool has_template_argument(std::string_view instance, std::string_view type) {
  constexpr std::string_view separators = "<>, ";
  for (auto at = instance.find(type, 1); at != std::string_view::npos; at = instance.find(type, at + 1)) {
    const std::size_t end = at + type.size();
    if (end < instance.size() && separators.find(instance[at - 1]) != std::string_view::npos &&
        separators.find(instance[end]) != std::string_view::npos)
      return true;
  }
  return false;
}

}  // namespace

Comparison::Comparison(const model::Snapshot& was, const model::Snapshot& now,
                       const FormerNames& former_names)
    : was_(was), now_(now), pairs_(match_types(was, now, former_names)), by_was_(pairs_) {
  std::ranges::sort(by_was_);
}

std::span<const TypePair> Comparison::pairs_of_now(const model::Type& type) const {
  return std::ranges::equal_range(pairs_, &type, {}, &TypePair::now);
}

std::span<const TypePair> Comparison::pairs_of_was(const model::Type& type) const {
  return std::ranges::equal_range(by_was_, &type, {}, &TypePair::was);
}

std::optional<TypePair> Comparison::only_grown_type_in(const std::string& instance) const {
  std::vector<TypePair> grown;
  std::ranges::copy_if(pairs_, std::back_inserter(grown), [&](const TypePair& pair) {
    return pair.now->size > pair.was->size && has_template_argument(instance, pair.now->name);
  });
  if (grown.empty()) return {};
  const TypePair outermost =
      std::ranges::max(grown, {}, [](const TypePair& pair) { return pair.now->name.size(); });
  const auto is_part_of_it = [&](const TypePair& pair) {
    return pair == outermost || has_template_argument(outermost.now->name, pair.now->name);
  };
  return std::ranges::all_of(grown, is_part_of_it) ? std::optional(outermost) : std::nullopt;
}

std::optional<TypePair> Comparison::grown_member(const FieldPair& field) const {
  if (field.was == nullptr || field.now == nullptr || !field.was->record || !field.now->record) return {};
  if (is_raw_storage(*field.now->record) && field.grew()) return only_grown_type_in(field.now->record->name);
  const TypePair member = {was_.find(*field.was->record), now_.find(*field.now->record)};
  if (!std::ranges::binary_search(by_was_, member) || member.was->size <= 0) return {};
  const bool same_count =
      field.was->size_bits / member.was->size == field.now->size_bits / std::max<Bytes>(member.now->size, 1);
  const Tail old_tail = tail_of(was_, *member.was);
  const Tail new_tail = tail_of(now_, *member.now);
  const bool grew = member.now->size > member.was->size || new_tail.offset > old_tail.offset ||
                    new_tail.element_size > old_tail.element_size;
  return same_count && grew ? std::optional(member) : std::nullopt;
}

std::optional<Bytes> Comparison::size_through(const TypePair& pair,
                                              const std::function<bool(const TypePair&)>& accepted) const {
  std::vector<Replayed> fields;
  std::map<const model::Field*, const model::Field*> successors;
  Bytes align = pair.was->align;
  bool any = false;
  const Tail tail = tail_of(now_, *pair.now);
  // The flexible array itself, or the last member, which contains it.
  const model::Field* const tail_field = tail.field == nullptr         ? nullptr
                                         : pair.now->tail() != nullptr ? pair.now->tail()
                                                                       : &pair.now->fields.back();
  for (const FieldPair& field : match_fields(*pair.was, *pair.now)) {
    const auto member = grown_member(field);
    const bool grows = member && accepted(*member);
    const bool holds_tail = tail_field != nullptr && field.now == tail_field;
    const bool grew_otherwise = !grows && (member || field.grew());
    if (holds_tail && grew_otherwise) return {};
    if (field.was == nullptr) continue;
    const model::Field& sized = grows ? *field.now : *field.was;
    fields.push_back({field.was, sized.size_bits, sized.align});
    successors[field.was] = field.now;
    if (grows) align = std::max(align, sized.align);
    any = any || grows;
  }
  const Bytes size =
      std::max(pair.was->size, support::round_up(support::round_up(replay(fields), 8) / 8, align));
  const bool tail_kept = std::ranges::none_of(fields, [&](const Replayed& field) {
    return tail_field != nullptr && successors[field.old_field] == tail_field &&
           tail_field->offset_bits > field.offset;
  });
  return any && tail_kept && pair.now->size <= size ? std::optional(size) : std::nullopt;
}

TypePair Comparison::cause_of(const TypePair& pair) const {
  const auto [entry, added] = causes_.emplace(pair, pair);
  if (!added) return entry->second;
  std::set<TypePair> roots;
  for (const FieldPair& field : match_fields(*pair.was, *pair.now)) {
    if (const auto member = grown_member(field)) roots.insert(cause_of(*member));
  }
  for (const TypePair& root : roots) {
    if (size_through(pair, [&](const TypePair& member) { return cause_of(member) == root; })) {
      return entry->second = root;
    }
  }
  return pair;
}

}  // namespace memcontract::diff
