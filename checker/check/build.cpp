#include "checker/check/build.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/check/advice.hpp"
#include "checker/diff/declarations.hpp"
#include "contract/names.hpp"
#include "contract/platform.hpp"
#include "contract/waivers_file.hpp"

namespace memcontract::check {

Judgement not_linked() {
  return {Outcome::not_covered, "the linker left its code out, so it costs nothing"};
}

bool promise_names(const TypePromise& promise, const Type& type) {
  const auto matches = [&](const std::string& name) { return contract::name_matches(promise.type, name); };
  return (matches(type.name) || std::ranges::any_of(type.aliases, matches)) &&
         (promise.file.empty() || contract::path_matches(promise.file, type.file));
}

Build::Build(const Snapshot& snapshot, const std::vector<TypePromise>& promises, const HeapModel& heap,
             const std::vector<contract::Allocator>& allocators, const Contract& today)
    : snapshot_(snapshot), promises_(promises), heap_(heap), sites_(snapshot.types.size()) {
  for (const TypePromise& promise : promises) {
    (promise.is_pattern() ? patterns_ : exact_[promise.type]).push_back(&promise);
  }
  for (const contract::Allocator& allocator : allocators) allocators_[allocator.name] = &allocator;
  std::vector<contract::Allocator> described = contract::known_allocators(today);
  described.insert(described.end(), allocators.begin(), allocators.end());
  for (contract::Allocator& each : described) {
    // A platform replaces what was known of a function, and a contract adds to it.
    if (each.origin != contract::Allocator::Origin::contract) prefixed_.erase(each.name);
    each.heap = allocator(each.name) != nullptr ? allocator(each.name)->heap : std::nullopt;
    if (each.prices(heap) != each.heap.value_or(heap)) prefixed_[each.name] = each.prices(heap);
  }
  for (const Allocation& site : snapshot.allocations) {
    for (const TypeUse& use : site.uses) {
      for (const Type* type : diff::types_used(snapshot, site, use)) {
        auto& sites = sites_[type - snapshot.types.data()];
        if (sites.empty() || sites.back() != &site) sites.push_back(&site);
      }
    }
  }
}

std::vector<const TypePromise*> Build::entries(const Type& type) const {
  std::vector<const TypePromise*> found;
  const auto add = [&](const std::vector<const TypePromise*>& promises) {
    std::ranges::copy_if(promises, std::back_inserter(found),
                         [&](const TypePromise* promise) { return promise_names(*promise, type); });
  };
  const auto add_exact = [&](const std::string& name) {
    if (const auto entry = exact_.find(name); entry != exact_.end()) add(entry->second);
  };
  add_exact(type.name);
  std::ranges::for_each(type.aliases, add_exact);
  if (found.empty()) add(patterns_);
  if (found.size() > 1) {
    const auto narrowness = [](const TypePromise* promise) {
      const auto letters = std::ssize(promise->type) - std::ranges::count(promise->type, '*');
      return std::pair(!promise->file.empty(), promise->is_pattern() ? letters : 0);
    };
    const auto narrowest = narrowness(std::ranges::max(found, {}, narrowness));
    std::erase_if(found, [&](const TypePromise* promise) { return narrowness(promise) != narrowest; });
  }
  return found;
}

Promised Build::promised(const Type& type) const {
  Promised said;
  for (const TypePromise* promise : entries(type)) {
    said.internal = promise->internal && (said.entry == nullptr || said.internal);
    said.frozen = said.frozen || promise->frozen;
    if (said.entry == nullptr) said.entry = promise;
    if (promise->budget && (!said.budget() || promise->budget < said.budget())) said.budgeted = promise;
    if (promise->pad == Pad::in_struct) said.padded = promise;
  }
  return said;
}

std::vector<std::string> Build::former_names(const Type& type) const {
  std::vector<std::string> names;
  for (const TypePromise* promise : entries(type))
    names.insert(names.end(), promise->was.begin(), promise->was.end());
  return names;
}

std::span<const Type* const> Build::types_called(std::string_view name) const {
  if (called_.empty()) {
    for (const Type& type : snapshot_.types) {
      called_[type.name].push_back(&type);
      for (const std::string& alias : type.aliases) {
        if (alias != type.name) called_[alias].push_back(&type);
      }
    }
  }
  const auto found = called_.find(name);
  return found == called_.end() ? std::span<const Type* const>() : found->second;
}

std::string Build::subject(const Type& type) const {
  const TypePromise* entry = promised(type).entry;
  return entry != nullptr && !entry->is_pattern() ? entry->key : type.name;
}

std::vector<std::string> Build::waiver_subjects(const Type& type) const {
  const auto only_this = [&](const std::string& name, const TypePromise* promise) {
    return std::ranges::all_of(types_called(name), [&](const Type* other) {
      return (other->name == type.name && other->file == type.file) ||
             (promise != nullptr && !promise_names(*promise, *other));
    });
  };
  std::vector<std::string> subjects;
  for (const TypePromise* promise : entries(type)) {
    if (!promise->is_pattern() && only_this(promise->type, promise)) subjects.push_back(promise->key);
  }
  if (only_this(type.name, nullptr)) subjects.push_back(type.name);
  std::ranges::copy_if(type.aliases, std::back_inserter(subjects),
                       [&](const std::string& alias) { return only_this(alias, nullptr); });
  subjects.push_back(type.file + ":" + type.name);
  return subjects;
}

const std::vector<const Allocation*>& Build::sites(const Type& type) const {
  return sites_.at(&type - snapshot_.types.data());
}

const contract::Allocator* Build::allocator(std::string_view name) const {
  const auto found = allocators_.find(name);
  return found == allocators_.end() ? nullptr : found->second;
}

void Build::drop_refuted_models(const Snapshot& today) {
  for (const model::AllocatorInUse& allocator : today.provenance.allocators) {
    if (allocator.refutes_contract) prefixed_[allocator.name] = {};
  }
}

const HeapModel& Build::heap_of(const Allocation& site) const {
  if (const auto found = prefixed_.find(site.allocator); found != prefixed_.end()) return found->second;
  const contract::Allocator* listed = allocator(site.allocator);
  return listed != nullptr && listed->heap ? *listed->heap : heap_;
}

bool Build::is_internal(const Allocation& site) const {
  const contract::Allocator* listed = allocator(site.allocator);
  return !site.arena_of.empty() || (listed != nullptr && listed->internal);
}

bool Build::is_of_internal_type(const Allocation& site) const {
  return std::ranges::any_of(site.uses, [&](const TypeUse& use) {
    const Type* type = use.type.name == site.type ? snapshot_.find(use.type) : nullptr;
    return type != nullptr && promised(*type).internal;
  });
}

Sites Build::paid_sites(const Type& type) const {
  Sites paid = sites(type);
  std::erase_if(paid, [&](const Allocation* site) {
    return is_internal(*site) || (site->is_out_of_scope() && !promised(type).is_named());
  });
  return paid;
}

bool Build::covers(const Type& type) const {
  const Promised said = promised(type);
  return !said.internal && (sites(type).empty() ? said.is_named() : !paid_sites(type).empty());
}

bool Build::is_inside_covered(const Type& type) const {
  if (!inside_covered_) {
    inside_covered_.emplace();
    std::vector<const Type*> pending;
    for (const Type& each : snapshot_.types) {
      if (covers(each)) pending.push_back(&each);
    }
    while (!pending.empty()) {
      const Type& outer = *pending.back();
      pending.pop_back();
      for (const model::Field& field : outer.fields) {
        const Type* inner = field.record ? snapshot_.find(*field.record) : nullptr;
        if (inner != nullptr && inside_covered_->insert(inner).second) pending.push_back(inner);
      }
    }
  }
  return inside_covered_->contains(&type);
}

const model::UnlistedAllocation* Build::unlisted_allocation(const Type& type) const {
  const auto found =
      std::ranges::lower_bound(snapshot_.unlisted, type.ref(), {}, &model::UnlistedAllocation::type);
  return found != snapshot_.unlisted.end() && found->type == type.ref() ? &*found : nullptr;
}

Judgement Build::not_covered(const Type& type) const {
  const auto because = [](std::string reason, std::string remedy = {}) {
    return Judgement{Outcome::not_covered, std::move(reason), std::move(remedy)};
  };
  if (promised(type).internal) return because("`tier: internal` leaves it out");
  if (const model::UnlistedAllocation* call = unlisted_allocation(type)) {
    return because(fmt::format("its size goes to {}, which is not under `allocators`", callee_text(*call)),
                   allocator_entry(*call));
  }
  if (!sites(type).empty() && std::ranges::all_of(sites(type), &Allocation::unlinked)) return not_linked();
  if (std::ranges::any_of(sites(type), [&](const Allocation* site) { return !is_internal(*site); }))
    return because("no API reaches where it is allocated", "scope: all");
  if (!sites(type).empty()) return because("its allocator is `tier: internal`");
  return because(
      snapshot_.coverage.sources ? "no site allocates it" : "an ELF file shows no allocation sites",
      fmt::format("types: {{{}: {{}}}}", contract::yaml_text(type.name)));
}

bool Build::asserts(const TypePromise& promise, const Type& type) const {
  const auto is_sized_by_macro = [&](const Allocation* site) {
    return std::ranges::any_of(site->uses, [&](const TypeUse& use) {
      return (use.promised || use.exact) && use.type == type.ref();
    });
  };
  return std::ranges::binary_search(snapshot_.asserted, promise.key) ||
         std::ranges::any_of(sites(type), is_sized_by_macro);
}

bool Build::would_list(const Allocation& site) const {
  const model::Coverage& coverage = snapshot_.coverage;
  return coverage.sources && std::ranges::count(coverage.allocators, site.allocator) != 0 &&
         !excludes(site.file);
}

bool Build::excludes(const std::string& file) const {
  return std::ranges::any_of(snapshot_.coverage.exclude, [&](const std::string& pattern) {
    return contract::path_matches(pattern, file);
  });
}

CurrentBuild::CurrentBuild(const Contract& today, const TargetInput& measured)
    : Build(measured.snapshot, measured.target->types, measured.target->heap, today.allocators, today),
      contract(today),
      target(*measured.target),
      input(measured),
      limits(model::limits_of(today, target, measured.snapshot)) {
  drop_refuted_models(measured.snapshot);
}

std::vector<const contract::Workload*> CurrentBuild::workloads() const {
  std::vector<const contract::Workload*> own;
  for (const contract::Workload& workload : contract.workloads) {
    if (workload.is_of(target.name)) own.push_back(&workload);
  }
  return own;
}

}  // namespace memcontract::check
