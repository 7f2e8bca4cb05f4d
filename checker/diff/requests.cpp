#include "checker/diff/requests.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "checker/support/hash.hpp"

namespace memcontract::diff {
namespace {

using model::Allocation;

/// Of a flexible tail, or of a last array that is allocated longer than it is declared.
Bytes last_element_size(const model::Snapshot& snapshot, const model::Type& type) {
  const Tail tail = tail_of(snapshot, type);
  return tail.field != nullptr || type.fields.empty() ? tail.element_size : type.fields.back().element_size;
}

support::Digest size_digest(const Allocation& request) {
  support::Hasher hasher;
  hasher.add(request.known).add(request.fixed).add(request.per_item).add(request.round_to);
  for (const Bytes stride : request.strides) hasher.add(stride);
  return hasher.digest();
}

/// Rounding can at most double a size, so a type accounts for no more than twice its own share of growth.
bool can_account_for(const std::vector<TypePair>& types, const Allocation& was, const Allocation& now) {
  if (!was.known || !now.known) return true;
  double ratio = 2;
  for (const TypePair& pair : types)
    ratio *= static_cast<double>(pair.now->size) / static_cast<double>(std::max<Bytes>(pair.was->size, 1));
  const bool is_promised = std::ranges::any_of(now.uses, &model::TypeUse::promised);
  return is_promised ||
         static_cast<double>(size_with_one_item(now)) <= ratio * static_cast<double>(size_with_one_item(was));
}

/// Whether grown types account for all that `now` asks beyond `was`.
bool grew_through_types(const Comparison& types, const Allocation& was, const Allocation& now) {
  const UngrownRequest ungrown = without_type_growth(types, now);
  return !ungrown.types.empty() && (!asks_for_more(was, ungrown.request) ||
                                    (ungrown.is_inexact && can_account_for(ungrown.types, was, now)));
}

/// The name that the main type of one of the release's requests has today.
std::string type_name_now(const Comparison& types, const Allocation& was) {
  for (const model::TypeUse& use : was.uses) {
    const model::Type* type = use.type.name == was.type ? types.was().find(use.type) : nullptr;
    if (type == nullptr) continue;
    const auto pairs = types.pairs_of_was(*type);
    const auto has_same_name = [&](const TypePair& pair) { return pair.now->name == was.type; };
    if (!pairs.empty() && std::ranges::none_of(pairs, has_same_name)) return pairs.front().now->name;
  }
  return was.type;
}

class ListedSizes final : public SiteSizes {
 public:
  explicit ListedSizes(const Comparison& types)
      : types_(types), was_(types.was().allocations), now_(types.now().allocations) {
    for (const Allocation& request : was_) {
      traits_was.push_back(traits_of(request, request, type_name_now(types, request)));
      functions_was_.insert(request.function);
    }
    for (const Allocation& request : now_) {
      traits_now.push_back(traits_of(request, without_type_growth(types, request).request, request.type));
      functions_now_.insert(request.function);
    }
  }

  Bytes typical_was(Index was) override { return typical(was_[was]); }
  Bytes typical_now(Index now) override { return typical(now_[now]); }

  bool costs_no_more(Index was, Index now) override {
    const Allocation& before = was_[was];
    const Allocation& after = now_[now];
    const bool takes_unknown_for_known = !before.known && after.known && before.function != after.function;
    return !takes_unknown_for_known &&
           (!asks_for_more(before, after) || grew_through_types(types_, before, after));
  }

  Kinship kinship(Index was, Index now) override {
    const Allocation& before = was_[was];
    const Allocation& after = now_[now];
    if (traits_was[was].type != after.type) return Kinship::none;
    // A function that was renamed or split off is in one build only.
    const bool is_one_sided =
        !functions_now_.contains(before.function) || !functions_was_.contains(after.function);
    const bool is_next_door =
        !after.type.empty() && before.known && before.file == after.file && is_one_sided;
    return is_next_door ? Kinship::next_door : Kinship::same_kind;
  }

  std::vector<SiteTraits> traits_was;
  std::vector<SiteTraits> traits_now;

 private:
  static SiteTraits traits_of(const Allocation& request, const Allocation& ungrown, std::string type) {
    return {.function = support::digest_of(request.function),
            .size = size_digest(ungrown),
            .wrapper = support::digest_of(request.via),
            .type = std::move(type)};
  }

  static Bytes typical(const Allocation& request) {
    constexpr Bytes any_size = Bytes{1} << 48;
    return request.known ? size_with_one_item(request) : any_size;
  }

  const Comparison& types_;
  const std::vector<Allocation>& was_;
  const std::vector<Allocation>& now_;
  std::set<std::string_view> functions_was_;
  std::set<std::string_view> functions_now_;
};

}  // namespace

std::optional<Bytes> extent(const model::Type& type, const std::string& member) {
  if (member.empty()) return type.size;
  const auto field = std::ranges::find(type.fields, member, &model::Field::name);
  return field == type.fields.end() ? std::nullopt : std::optional(field->offset_bits / 8);
}

bool asks_for_more(const Allocation& was, const Allocation& now) {
  if (!was.known) return false;
  const auto price = [](const Allocation& request) {
    Price own = Price::of(request, {});
    own.fixed -= request.known ? request.overhead : 0;
    return own;
  };
  if (costlier_length(price(was), price(now))) return true;
  // With several lengths, one step can grow while their common divisor stays.
  return was.strides.size() == now.strides.size() &&
         !std::ranges::equal(now.strides, was.strides, std::less_equal{});
}

UngrownRequest without_type_growth(const Comparison& types, const Allocation& now) {
  UngrownRequest result{{.allocator = now.allocator,
                         .fixed = now.fixed - now.overhead,
                         .per_item = now.per_item,
                         .round_to = now.round_to,
                         .strides = now.strides,
                         .known = now.known}};
  for (const model::TypeUse& use : now.uses) {
    const model::Type* type = types.now().find(use.type);
    const auto pairs = type == nullptr ? std::span<const TypePair>() : types.pairs_of_now(*type);
    if (pairs.empty()) continue;
    const TypePair& pair =
        *std::ranges::min_element(pairs, {}, [](const TypePair& p) { return p.was->size; });
    const Bytes growth =
        extent(*pair.now, use.member).value_or(0) - extent(*pair.was, use.member).value_or(0);
    const Bytes element = last_element_size(types.now(), *pair.now);
    const bool adds_tail = element == now.per_item && use.fixed != 0;
    const Bytes wider = adds_tail ? element - last_element_size(types.was(), *pair.was) : 0;
    if ((growth <= 0 && wider <= 0) || use.promised) continue;
    if (std::ranges::count(result.types, pair) == 0) result.types.push_back(pair);
    result.request.fixed -= use.fixed * growth;
    result.request.per_item -= use.per_item * growth + std::max<Bytes>(wider, 0);
    const bool is_no_multiple =
        use.fixed == 0 && use.per_item == 0 && (now.per_item == 0 || use.type.name == now.type);
    const bool is_one_of_several_steps = use.per_item != 0 && !now.strides.empty();
    result.is_inexact = result.is_inexact || is_no_multiple || is_one_of_several_steps;
  }
  return result;
}

SiteMatches match_listed_sites(const Comparison& types) {
  ListedSizes sizes(types);
  return match_sites(sizes.traits_was, sizes.traits_now, sizes);
}

Bytes size_with_one_item(const Allocation& request) {
  return request.fixed + (request.strides.empty() ? request.per_item : request.strides.back());
}

std::string request_text(const Allocation& request) {
  if (!request.known) return "a size known only at run time";
  if (request.per_item == 0) return support::bytes_text(request.fixed);
  std::string text = request.fixed == 0 ? "" : fmt::format("{} + ", request.fixed);
  const std::vector<Bytes> strides =
      request.strides.empty() ? std::vector{request.per_item} : request.strides;
  for (std::size_t i = 0; i < strides.size(); ++i) {
    text += fmt::format("{}n{}{}", i == 0 ? "" : " + ", strides.size() == 1 ? "" : std::to_string(i + 1),
                        strides[i] == 1 ? "" : fmt::format(" * {}", strides[i]));
  }
  return text + " bytes";
}

std::string for_type(const Allocation& request) {
  return request.type.empty() ? "" : fmt::format(" for '{}'", request.type);
}

}  // namespace memcontract::diff
