#include "checker/check/release.hpp"

#include <algorithm>

#include "checker/check/groups.hpp"

namespace memcontract::check {

std::optional<Bytes> promise_to(const TypePromise& promise, const std::string& generation) {
  if (promise.generations.empty()) return promise.budget;
  const auto found = promise.generations.find(generation);
  return found == promise.generations.end() ? std::nullopt : std::optional(found->second);
}

Release::Release(const Baseline& frozen, const CurrentBuild& current)
    : baseline(frozen),
      name(baseline.release),
      limits(baseline.limits),
      then(baseline.snapshot, baseline.promises, baseline.heap, baseline.allocators, current.contract),
      now(current),
      types(baseline.snapshot, current.snapshot(),
            [&](const Type& type) { return current.former_names(type); }) {
  then.drop_refuted_models(current.snapshot());
  for (const contract::Rework& group : current.contract.groups) {
    if (is_before_rework(group, then, now)) reworks.push_back(&group);
  }
}

Sites Release::paid_sites_then(const Type& type) const {
  Sites paid = then.sites(type);
  const bool follows_apis = now.contract.scope == contract::Scope::apis && !now.promised(type).is_named();
  std::erase_if(paid, [&](const Allocation* site) {
    const bool is_listed_today = now.allocator(site->allocator) != nullptr;
    return (is_listed_today ? now.is_internal(*site) : then.is_internal(*site)) ||
           (follows_apis && site->beyond_apis);
  });
  return paid;
}

bool Release::spends_padding(const TypePair& pair) const {
  const Promised was = then.promised(*pair.was);
  return was.is_padded_at_allocation() && now.promised(*pair.now).is_padded_at_allocation() &&
         pair.now->size <= *was.budget();
}

bool Release::is_reworked(const Type* was, const Type* today) const {
  const auto lists = [](const auto& counts, const Type* type) {
    return type == nullptr ||
           std::ranges::any_of(counts, [&](const auto& entry) { return type->is_called(entry.first); });
  };
  return std::ranges::any_of(reworks, [&](const contract::Rework* group) {
    return lists(group->was, was) && lists(group->now, today);
  });
}

const model::Heap* Release::heap_then(const model::Heap& heap) const {
  if (const model::Heap* namesake = then.snapshot().find_heap(heap.name)) return namesake;
  const std::vector<model::Heap>& heaps = then.snapshot().heaps;
  const auto renamed = std::ranges::find_if(heaps, [&](const model::Heap& was) {
    return was.source == heap.source && now.snapshot().find_heap(was.name) == nullptr;
  });
  return renamed == heaps.end() ? nullptr : &*renamed;
}

std::vector<const model::Heap*> Release::heaps_left_behind() const {
  std::vector<const model::Heap*> left;
  for (const model::Heap& was : then.snapshot().heaps) {
    const auto succeeds_it = [&](const model::Heap& heap) { return heap_then(heap) == &was; };
    if (std::ranges::count(now.target.heaps, was.name, &contract::HeapPromise::name) == 0 &&
        std::ranges::none_of(now.snapshot().heaps, succeeds_it))
      left.push_back(&was);
  }
  return left;
}

std::vector<const model::Price*> Release::prices_left_behind() const {
  std::vector<const model::Price*> left;
  const std::optional<model::PriceList>& was = then.snapshot().prices;
  const std::optional<model::PriceList>& today = now.snapshot().prices;
  if (!was) return left;
  for (const model::Price& price : was->prices) {
    if (!today || today->find(price.name) == nullptr) left.push_back(&price);
  }
  return left;
}

const AppScan* Release::scan_of(const contract::Workload& workload) const {
  const auto scan = now.input.scans.find(name);
  if (scan == now.input.scans.end() || then.snapshot().find_fit(workload.name) == nullptr) return nullptr;
  const auto app = scan->second.apps.find(workload.name);
  return app == scan->second.apps.end() ? nullptr : &app->second;
}

Judgement Release::never_measured() {
  return {Outcome::not_covered, "the release did not measure it"};
}

Finding Release::finding(const TypePair& pair) const {
  return {.about = ItemKind::type,
          .subject = now.subject(*pair.now),
          .release = name,
          .was = pair.was->size,
          .now = pair.now->size,
          .file = pair.now->file,
          .line = pair.now->line};
}

Measure Release::growth_of(const TypePair& pair) const {
  Measure measure = {
      RuleId::type_grew, now.waiver_subjects(*pair.now), {size_figure(pair.was->size, pair.now->size)}};
  if (pair.was->name != pair.now->name && now.types_called(pair.was->name).empty())
    measure.subjects.push_back(pair.was->name);
  const Bytes element_was = diff::tail_of(then.snapshot(), *pair.was).element_size;
  const Bytes element = diff::tail_of(now.snapshot(), *pair.now).element_size;
  if (element > element_was) {
    measure.figures.push_back(size_figure(element_was, element, "element"));
    measure.figures.emplace_back(size_figure(pair.was->size, pair.now->size + element)).kind =
        Measured::Kind::aside;
  }
  const Promised was = then.promised(*pair.was);
  const Promised is = now.promised(*pair.now);
  if (was.budgeted == nullptr || is.budgeted == nullptr) return measure;
  const std::size_t sizes = measure.figures.size();
  const auto add_promise = [&](Bytes before, std::optional<Bytes> today, const std::string& label) {
    // One that is too small has to rise before the firmware compiles.
    if (today && std::max(*today, pair.now->size) > before)
      measure.figures.emplace_back(size_figure(before, std::max(*today, pair.now->size), label))
          .is_of_sibling = true;
  };
  for (const auto& [generation, size] : was.budgeted->generations)
    add_promise(size, promise_to(*is.budgeted, generation),
                std::string(contract::label::generation) + generation);
  if (was.budgeted->generations.empty()) add_promise(*was.budget(), is.budget(), "budget");
  if (measure.figures.size() == sizes) return measure;
  if (was.is_padded_at_allocation() && is.is_padded_at_allocation()) {
    // Apps pay the promise, whatever the size.
    measure.figures.front().is_implied = true;
    for (Measured& figure : measure.figures) figure.is_of_sibling = false;
  } else {
    measure.figures.back().is_implied =
        measure.figures.back().label == "budget" && is.budget() <= pair.now->size;
  }
  return measure;
}

const WaiverList& Release::waivers_of_size(const TypePair& pair, const Ledger& ledger) const {
  const auto [entry, is_first] = waivers_of_sizes_.try_emplace(pair);
  if (!is_first) return entry->second;
  if (const Waiver* own = ledger.waiver_for(growth_of(pair), name)) return entry->second = {own};
  WaiverList waivers;
  const auto size = types.size_through(pair, [&](const TypePair& member) {
    const WaiverList& found = waivers_of_size(member, ledger);
    for (const Waiver* waiver : found) {
      if (std::ranges::count(waivers, waiver) == 0) waivers.push_back(waiver);
    }
    return !found.empty();
  });
  if (size) entry->second = std::move(waivers);
  return entry->second;
}

WaiverList Release::waivers_of_promises(const TypePair& pair, const Ledger& ledger) const {
  const Measure measure = promises_of(pair);
  if (const Waiver* own = ledger.waiver_for(measure, name)) return {own};
  const bool rises_only_as_needed = std::ranges::all_of(measure.figures, [&](const Measured& figure) {
    return figure.kind == Measured::Kind::aside || contract::number_in(figure.amount) <= pair.now->size;
  });
  return rises_only_as_needed ? waivers_of_size(pair, ledger) : WaiverList();
}

Measure Release::promises_of(const TypePair& pair) const {
  Measure measure = growth_of(pair);
  for (Measured& figure : measure.figures) figure.is_of_sibling = false;
  return measure;
}

}  // namespace memcontract::check
