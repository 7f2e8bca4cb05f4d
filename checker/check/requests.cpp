#include "checker/check/requests.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/check/rules.hpp"
#include "checker/check/site_costs.hpp"
#include "checker/diff/declarations.hpp"
#include "checker/diff/fields.hpp"

namespace memcontract::check {
namespace {

/// Of a flexible tail, or of a last array that is allocated longer than it is declared.
Bytes last_element_size(const Build& build, const model::Type& type) {
  const diff::Tail tail = diff::tail_of(build.snapshot(), type);
  return tail.field != nullptr || type.fields.empty() ? tail.element_size : type.fields.back().element_size;
}

/// If so, budget-raised answers for what the type's promised sizes add.
bool promise_changed(const Release& release, const diff::TypePair& pair) {
  const contract::TypePromise* was = release.then.terms(*pair.was).budgeted;
  const contract::TypePromise* now = release.now.terms(*pair.now).budgeted;
  return was != nullptr && now != nullptr &&
         (now->budget > was->budget || !raised_generation(*was, *now).empty());
}

}  // namespace

Price price_of(const model::Allocation& request, const contract::HeapModel& heap) {
  return request.known ? Price::of(request, heap) : Price{heap, 0, 1};
}

bool asks_for_more(const Release& release, const model::Allocation& was, const model::Allocation& now) {
  if (!was.known) return false;
  const contract::HeapModel& heap = release.now.heap_of(now);
  const auto price = [&](const model::Allocation& request) {
    Price own = price_of(request, heap);
    own.fixed -= request.known ? request.overhead : 0;
    return own;
  };
  if (costlier_length(price(was), price(now))) return true;
  // With several lengths, one step can grow while their common divisor stays.
  return was.strides.size() == now.strides.size() &&
         !std::ranges::equal(now.strides, was.strides, std::less_equal{});
}

std::string request_text(const model::Allocation& request) {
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

std::string for_type(const model::Allocation& request) {
  return request.type.empty() ? "" : fmt::format(" for '{}'", request.type);
}

Bytes size_with_one_item(const model::Allocation& request) {
  return request.fixed + (request.strides.empty() ? request.per_item : request.strides.back());
}

bool is_of_internal_type(const Build& build, const model::Allocation& request) {
  return std::ranges::any_of(request.uses, [&](const model::TypeUse& use) {
    const model::Type* type = use.type.name == request.type ? build.snapshot().find(use.type) : nullptr;
    return type != nullptr && build.terms(*type).internal;
  });
}

std::string type_name_now(const Release& release, const model::Allocation& was) {
  for (const model::TypeUse& use : was.uses) {
    const model::Type* type = use.type.name == was.type ? release.then.snapshot().find(use.type) : nullptr;
    if (type == nullptr) continue;
    const auto pairs = release.types.pairs_of_was(*type);
    const auto same_name = [&](const diff::TypePair& pair) { return pair.now->name == was.type; };
    if (!pairs.empty() && std::ranges::none_of(pairs, same_name)) return pairs.front().now->name;
  }
  return was.type;
}

Ungrown without_type_growth(const Release& release, const model::Allocation& now) {
  Ungrown result{{.allocator = now.allocator,
                  .fixed = now.fixed - now.overhead,
                  .per_item = now.per_item,
                  .round_to = now.round_to,
                  .strides = now.strides,
                  .known = now.known}};
  auto& [without, grown, incalculable] = result;
  for (const model::TypeUse& use : now.uses) {
    const model::Type* type = release.now.snapshot().find(use.type);
    const auto pairs =
        type == nullptr ? std::span<const diff::TypePair>() : release.types.pairs_of_now(*type);
    if (pairs.empty()) continue;
    const diff::TypePair& pair =
        *std::ranges::min_element(pairs, {}, [](const diff::TypePair& p) { return p.was->size; });
    const Bytes growth =
        extent(*pair.now, use.member).value_or(0) - extent(*pair.was, use.member).value_or(0);
    const Bytes element = last_element_size(release.now, *pair.now);
    const Bytes wider =
        element == now.per_item && use.fixed != 0 ? element - last_element_size(release.then, *pair.was) : 0;
    if ((growth <= 0 && wider <= 0) || (use.promised && !promise_changed(release, pair))) continue;
    if (std::ranges::count(grown, pair) == 0) grown.push_back(pair);
    without.fixed -= use.fixed * growth;
    without.per_item -= use.per_item * growth + std::max<Bytes>(wider, 0);
    const bool uncounted =
        use.fixed == 0 && use.per_item == 0 && (now.per_item == 0 || use.type.name == now.type);
    incalculable = incalculable || uncounted || use.promised || (use.per_item != 0 && !now.strides.empty());
  }
  return result;
}

std::vector<diff::TypePair> grown_types_behind(const Release& release, const model::Allocation& was,
                                               const model::Allocation& now) {
  Ungrown ungrown = without_type_growth(release, now);
  if (!ungrown.incalculable && asks_for_more(release, was, ungrown.request)) ungrown.types.clear();
  return ungrown.types;
}

}  // namespace memcontract::check
