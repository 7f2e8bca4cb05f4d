#include "checker/pad/sizes.hpp"

#include <algorithm>

#include "checker/support/sorting.hpp"

namespace memcontract::pad {
namespace {

bool is_of_fixed_size(const Allocation& site) {
  return site.known && site.per_item == 0;
}

/// A size that could not be reduced is taken to count its main type once.
std::int64_t times_counted(const Allocation& site, const model::TypeUse& use) {
  if (use.promised) return 0;
  return site.known ? use.fixed + use.per_item : use.type.name == site.type ? 1 : 0;
}

Bytes value_or_0(const std::map<const Type*, Bytes>& values, const Type& type) {
  const auto found = values.find(&type);
  return found == values.end() ? 0 : found->second;
}

}  // namespace

Sizes::Sizes(const check::Build& measured)
    : build(measured), holders_(build.snapshot().types.size()), sites_(holders_.size()) {
  for (const Type& type : build.snapshot().types) {
    for (const model::Field& field : type.fields) {
      if (const Type* member = held_type(field)) holders_[index_of(*member)].push_back(&type);
    }
    std::ranges::copy_if(
        build.paid_sites(type), std::back_inserter(sites_[index_of(type)]), [&](const Allocation* site) {
          return !site->unlinked && std::ranges::any_of(site->uses, [&](const model::TypeUse& use) {
            return use.type == type.ref() && times_counted(*site, use) != 0;
          });
        });
  }
  for (std::vector<const Type*>& holders : holders_) support::sort_distinct(holders);
}

const Type* Sizes::held_type(const model::Field& field) const {
  return field.record ? build.snapshot().find(*field.record) : nullptr;
}

std::vector<const Type*> Sizes::enlarged_by(const Type& type) const {
  std::vector<const Type*> found = {&type};
  std::set<const Type*> seen = {&type};
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const Type* holder : holders(*found[next])) {
      if (seen.insert(holder).second) found.push_back(holder);
    }
  }
  return found;
}

int Sizes::depth_of(const Type& type) const {
  int depth = 0;
  for (const model::Field& field : type.fields) {
    if (const Type* member = held_type(field)) depth = std::max(depth, depth_of(*member) + 1);
  }
  return depth;
}

std::vector<const Type*> Sizes::inner_first(std::vector<const Type*> types) const {
  std::ranges::sort(types, {}, [&](const Type* type) { return std::pair(depth_of(*type), type); });
  return types;
}

check::Sites Sizes::enlarged_sites(const Type& type) const {
  check::Sites all;
  for (const Type* each : enlarged_by(type)) std::ranges::copy(sites(*each), std::back_inserter(all));
  support::sort_distinct(all);
  return all;
}

Bytes Sizes::used(const Type& type, const Sizing& sizing) const {
  const bool is_union = type.kind == model::TypeKind::union_type;
  Bytes end = 0;
  Bytes shift = 0;
  for (const model::Field& field : type.fields) {
    const Type* member = held_type(field);
    const Bytes count = member == nullptr || member->size == 0 ? 0 : field.size_bits / 8 / member->size;
    shift = (is_union ? 0 : shift) + (count == 0 ? 0 : count * (size(*member, sizing) - member->size));
    end = std::max(end, (field.offset_bits + field.size_bits + 7) / 8 + shift);
  }
  return std::max(type.size, support::round_up(end + value_or_0(sizing.growth, type), type.align));
}

Bytes Sizes::size(const Type& type, const Sizing& sizing) const {
  return std::max(value_or_0(sizing.budgets, type), used(type, sizing) + value_or_0(sizing.rooms, type));
}

Bytes Sizes::step(const Type& type) const {
  constexpr Bytes strictest_alignment = 8;
  const bool is_followed = std::ranges::any_of(enlarged_sites(type), [&](const Allocation* site) {
    return !is_of_fixed_size(*site) || site->fixed != type.size;
  });
  const Bytes alignment_of_end = std::min(type.size & -type.size, strictest_alignment);
  return is_followed ? std::max(type.align, alignment_of_end) : type.align;
}

Bytes Sizes::price(const Allocation& site, const Sizing& sizing) const {
  Bytes growth = 0;
  for (const model::TypeUse& use : site.uses) {
    const std::int64_t times = times_counted(site, use);
    const Type* type = times == 0 ? nullptr : build.snapshot().find(use.type);
    if (type == nullptr) continue;
    const model::Field* tail = type->tail();
    const bool ends_at_padded_tail = tail != nullptr && tail->name == use.member && sizing.pads(*type);
    growth += times * (size(*type, sizing) - (ends_at_padded_tail ? tail->offset_bits / 8 : type->size));
  }
  if (!is_of_fixed_size(site)) return growth;
  const contract::HeapModel& heap = build.heap_of(site);
  return heap.cost(support::round_up(site.fixed + growth, site.round_to)) -
         heap.cost(support::round_up(site.fixed, site.round_to));
}

}  // namespace memcontract::pad
