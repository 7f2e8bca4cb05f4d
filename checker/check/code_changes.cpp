#include "checker/check/code_changes.hpp"

#include <algorithm>

namespace memcontract::check {
namespace {

/// What a SIZEOF macro gave in the release, for the generation to which it now gives `size`.
Bytes released_promise(const Release& release, const TypePair& pair, Bytes size) {
  const TypePromise* was = release.then.promised(*pair.was).budgeted;
  const TypePromise* now = release.now.promised(*pair.now).budgeted;
  if (was == nullptr || now == nullptr) return size;
  if (was->generations.empty() || now->generations.empty()) return now->budget == size ? *was->budget : size;
  Bytes least = size;
  for (const auto& [generation, promised] : now->generations) {
    const auto before = was->generations.find(generation);
    if (promised == size && before != was->generations.end()) least = std::min(least, before->second);
  }
  return least;
}

Bytes released_member_size(const TypePair& pair, const code::TypeSize& size) {
  for (const diff::FieldPair& field : diff::match_fields(*pair.was, *pair.now)) {
    if (field.was == nullptr || field.now == nullptr || field.now->name != size.member) continue;
    if (size.sized_by != code::SizedBy::element) return field.was->offset_bits / 8;
    if (field.was->element_size != 0) return field.was->element_size;
  }
  return size.value;
}

/// The growth of a type that type-grew judges is that rule's to report, however many sites feel it.
compare::SizeHistory history_of(const Release& release, const code::TypeSize& size) {
  const Type* type = size.certified ? release.now.snapshot().find(size.type) : nullptr;
  const auto pairs = type == nullptr ? std::span<const TypePair>() : release.types.pairs_of_now(*type);
  if (pairs.empty() || release.now.sites(*type).empty() || size.sized_by == code::SizedBy::cookie)
    return {.released = size.value, .charged = size.value};
  const TypePair& pair =
      *std::ranges::min_element(pairs, {}, [](const TypePair& each) { return each.was->size; });
  if (size.sized_by == code::SizedBy::promise)
    return {.released = released_promise(release, pair, size.value), .charged = size.value};
  if (!size.member.empty()) return {.released = released_member_size(pair, size), .charged = size.value};
  // A SIZEOF macro gives the true size to system code, and to a generation that lacks the type: never to an
  // app.
  const bool is_free = size.sized_by == code::SizedBy::exact && release.spends_padding(pair);
  return {.released = pair.was->size,
          .charged = is_free ? std::min(size.value, pair.was->size) : size.value,
          .had_several = pairs.size() > 1};
}

}  // namespace

compare::Both<HeapModel> heap_history(const Release& release, const Allocation& site) {
  const contract::Allocator* listed = release.now.allocator(site.allocator);
  const bool is_known_only_today =
      listed != nullptr && listed->heap &&
      std::ranges::count(release.then.snapshot().coverage.allocators, site.allocator) == 0;
  const HeapModel& today = release.now.heap_of(site);
  return {is_known_only_today ? today : release.then.heap_of(site), today};
}

compare::CodePlace place_of(const Allocation& site) {
  return {.function = site.function, .file = site.file, .line = site.line};
}

void compare_code(Release& release, compare::CodeComparer& comparer) {
  if (!release.now.snapshot().code) return;
  compare::HeapHistory heaps;
  for (const Snapshot* snapshot : {&release.then.snapshot(), &release.now.snapshot()}) {
    for (const Allocation& site : snapshot->allocations) {
      if (!heaps.contains(site.allocator)) heaps[site.allocator] = heap_history(release, site);
    }
  }
  release.changes = comparer.compare(
      release.then.snapshot(), [&](const code::TypeSize& size) { return history_of(release, size); }, heaps);
}

Sites sites_left_behind(const Release& release) {
  const std::vector<Allocation>& then = release.then.snapshot().allocations;
  const std::vector<Allocation>& now = release.now.snapshot().allocations;
  // Without the release's code, today's sites are not covered, and stand for its own.
  if (!release.has_code() && release.now.snapshot().coverage.sources) return {};
  std::set<compare::CodePlace> kept = release.changes.kept_sites;
  if (release.changes.is_unchanged) {
    // The same code has the same sites, unless the contract looks for other allocators or leaves out files.
    if (then.size() == now.size()) return {};
    for (const Allocation& site : now) kept.insert({.function = site.function});
  }
  Sites left;
  for (const Allocation& site : then) {
    if (!kept.contains(place_of(site)) && !kept.contains({.function = site.function})) left.push_back(&site);
  }
  return left;
}

std::vector<const Api*> apis_left_behind(const Release& release) {
  std::vector<const Api*> left;
  for (const Api& api : release.then.snapshot().apis) {
    if (release.now.snapshot().find_api(api.name) == nullptr && !release.changes.renamed.contains(api.name))
      left.push_back(&api);
  }
  return left;
}

}  // namespace memcontract::check
