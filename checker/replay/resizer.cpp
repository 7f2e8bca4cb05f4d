#include "checker/replay/resizer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checker/diff/requests.hpp"

namespace memcontract::replay {
namespace {

/// The length at which a site asks for `size`, if there is one.
std::optional<std::int64_t> length_at(const model::Allocation& site, Bytes size) {
  if (!site.known) return std::nullopt;
  const std::int64_t length = site.per_item == 0 ? 0 : std::max<Bytes>(0, size - site.fixed) / site.per_item;
  if (support::round_up(site.fixed + length * site.per_item, site.round_to) != size) return std::nullopt;
  return length;
}

Bytes offset_or_size(const model::Type& type, const std::string& member) {
  const auto field = std::ranges::find(type.fields, member, &model::Field::name);
  return member.empty() || field == type.fields.end() ? type.size : field->offset_bits / 8;
}

}  // namespace

Resizer::Resizer(const diff::Comparison& builds) : builds_(builds) {
  for (const model::Allocation& site : builds.was().allocations) sites_was_.emplace(site.function, &site);
  const diff::SiteMatches matches = diff::match_listed_sites(builds);
  successors_.resize(builds.was().allocations.size());
  for (std::size_t now = 0; now < builds.now().allocations.size(); ++now) {
    if (const auto& match = matches.of_now[now]) successors_[match->was] = &builds.now().allocations[now];
  }
  for (const model::Type& type : builds.was().types) {
    types_was_.emplace(type.name, &type);
    for (const std::string& alias : type.aliases) types_was_.emplace(alias, &type);
  }
}

const diff::TypePair* Resizer::pair_of(const model::Type* was) const {
  const auto pairs = was == nullptr ? std::span<const diff::TypePair>() : builds_.pairs_of_was(*was);
  if (pairs.empty()) return nullptr;
  return &*std::ranges::max_element(pairs, {}, [](const diff::TypePair& pair) { return pair.now->size; });
}

const model::Allocation* Resizer::same_site_now(const model::Allocation& was) const {
  const model::Allocation* now = successors_[&was - builds_.was().allocations.data()];
  const bool has_same_form = now != nullptr && now->known && (now->per_item == 0) == (was.per_item == 0);
  return has_same_form ? now : nullptr;
}

std::string Resizer::cause_of(const diff::TypePair& pair) const {
  const diff::TypePair root = builds_.cause_of(pair);
  std::vector<std::string> fields;
  for (const diff::FieldPair& field : diff::match_fields(*root.was, *root.now)) {
    if (field.grew()) fields.push_back(root.now->name + "." + field.now->name);
  }
  return fmt::format("{}", fmt::join(fields, ", "));
}

std::optional<Resized> Resizer::by_site(const model::Allocation& site, Bytes size) const {
  const auto length = length_at(site, size);
  if (!length) return std::nullopt;
  Resized result = {.attributed = true, .subject = site.type.empty() ? site.function + "()" : site.type};
  model::Allocation now = {.fixed = site.fixed, .per_item = site.per_item, .round_to = site.round_to};
  for (const model::TypeUse& use : site.uses) {
    const diff::TypePair* pair = pair_of(builds_.was().find(use.type));
    if (pair == nullptr || use.promised) continue;
    const Bytes growth = offset_or_size(*pair->now, use.member) - offset_or_size(*pair->was, use.member);
    now.fixed += use.fixed * growth;
    now.per_item += use.per_item * growth;
    if (result.cause.empty()) result.cause = cause_of(*pair);
  }
  if (const model::Allocation* same = same_site_now(site)) now = *same;
  result.size = support::round_up(now.fixed + model::saturated(now.per_item, *length), now.round_to);
  if (result.cause.empty()) result.cause = fmt::format("the size that {}() asks for", site.function);
  return result;
}

std::optional<Resized> Resizer::by_type(std::string_view label, Bytes size) const {
  const bool array = label.ends_with("[]");
  if (array) label.remove_suffix(2);
  for (auto [entry, end] = types_was_.equal_range(label); entry != end; ++entry) {
    const diff::TypePair* pair = pair_of(entry->second);
    if (pair == nullptr || pair->was->size == 0) continue;
    const Bytes was = pair->was->size;
    const Bytes now = pair->now->size;
    Resized result = {
        .size = size + now - was, .attributed = true, .subject = pair->now->name, .cause = cause_of(*pair)};
    if (array) {
      result.size = model::saturated(now, size / was) + size % was;
      return result;
    }
    if (size == was) return result;
    // A site of the type knows whether the rest is more of it, a tail, or padding at allocation.
    for (const model::Allocation& site : builds_.was().allocations) {
      if (site.type != pair->was->name) continue;
      if (auto resized = by_site(site, size)) return resized;
    }
    const diff::Tail tail_was = diff::tail_of(builds_.was(), *pair->was);
    const diff::Tail tail_now = diff::tail_of(builds_.now(), *pair->now);
    if (size > was && tail_was.element_size > 0 && tail_now.field != nullptr)
      result.size += (size - was) / tail_was.element_size * (tail_now.element_size - tail_was.element_size);
    if (size > was) return result;
  }
  return std::nullopt;
}

/// Duktape has no C type for these blocks, so its adapter gives them names that no C type can have.
std::optional<Resized> Resizer::by_engine_label(const std::string& label, Bytes size) const {
  if (label == "buffer data") return Resized{.size = size, .attributed = true, .subject = label};
  const Bytes pointer_was = builds_.was().abi.pointer_size;
  const Bytes pointer_now = builds_.now().abi.pointer_size;
  if (pointer_was == 0) return std::nullopt;
  if (label == "string table")
    return Resized{.size = size / pointer_was * pointer_now, .attributed = true, .subject = label};
  const auto value = types_was_.find("duk_propvalue");
  const diff::TypePair* pair = value == types_was_.end() ? nullptr : pair_of(value->second);
  if (label != "property table" || pair == nullptr) return std::nullopt;
  // Each property has a value, a key and a byte of flags. The rest is padding, or a large table's index.
  const Bytes properties = size / (pair->was->size + pointer_was + 1);
  const Bytes growth = pair->now->size - pair->was->size + pointer_now - pointer_was;
  return Resized{
      .size = size + properties * growth, .attributed = true, .subject = label, .cause = cause_of(*pair)};
}

Resized Resizer::resize(const model::BlockGroup& origin, Bytes size) const {
  // The site on the very line comes first; optimised code can blur the line.
  for (const bool any_line : {false, true}) {
    for (auto [entry, end] = sites_was_.equal_range(origin.function); entry != end; ++entry) {
      const model::Allocation& site = *entry->second;
      const bool in_wrapper = site.type.empty() && !origin.type.empty();
      if (in_wrapper || (!any_line && site.line != origin.line)) continue;
      if (auto resized = by_site(site, size)) return *resized;
    }
  }
  if (auto resized = by_type(origin.type, size)) return *resized;
  return by_engine_label(origin.type, size).value_or(Resized{size});
}

}  // namespace memcontract::replay
