#include "checker/check/build.hpp"

#include <algorithm>

#include "checker/diff/declarations.hpp"
#include "contract/names.hpp"

namespace memcontract::check {

bool promise_names(const contract::TypePromise& promise, const model::Type& type) {
  const auto matches = [&](const std::string& name) { return contract::name_matches(promise.type, name); };
  return (matches(type.name) || std::ranges::any_of(type.aliases, matches)) &&
         (promise.file.empty() || contract::path_matches(promise.file, type.file));
}

Build::Build(const model::Snapshot& snapshot, const std::vector<contract::TypePromise>& promises,
             const contract::HeapModel& heap, const std::vector<contract::Allocator>& allocators)
    : snapshot_(snapshot), promises_(promises), heap_(heap), sites_(snapshot.types.size()) {
  for (const contract::TypePromise& promise : promises) {
    (promise.is_pattern() ? patterns_ : exact_[promise.type]).push_back(&promise);
  }
  for (const contract::Allocator& allocator : allocators) allocators_[allocator.name] = &allocator;
  for (const model::Allocation& site : snapshot.allocations) {
    for (const model::TypeUse& use : site.uses) {
      for (const model::Type* type : diff::types_used(snapshot, site, use)) {
        auto& sites = sites_[type - snapshot.types.data()];
        if (sites.empty() || sites.back() != &site) sites.push_back(&site);
      }
    }
  }
}

std::vector<const contract::TypePromise*> Build::entries(const model::Type& type) const {
  std::vector<const contract::TypePromise*> found;
  const auto add = [&](const std::vector<const contract::TypePromise*>& promises) {
    std::ranges::copy_if(promises, std::back_inserter(found),
                         [&](const contract::TypePromise* promise) { return promise_names(*promise, type); });
  };
  const auto add_exact = [&](const std::string& name) {
    if (const auto entry = exact_.find(name); entry != exact_.end()) add(entry->second);
  };
  add_exact(type.name);
  std::ranges::for_each(type.aliases, add_exact);
  if (found.empty()) add(patterns_);
  if (found.size() > 1) {
    const auto narrowness = [](const contract::TypePromise* promise) {
      const auto letters = std::ssize(promise->type) - std::ranges::count(promise->type, '*');
      return std::pair(!promise->file.empty(), promise->is_pattern() ? letters : 0);
    };
    const auto narrowest = narrowness(std::ranges::max(found, {}, narrowness));
    std::erase_if(found,
                  [&](const contract::TypePromise* promise) { return narrowness(promise) != narrowest; });
  }
  return found;
}

Terms Build::terms(const model::Type& type) const {
  Terms terms;
  for (const contract::TypePromise* promise : entries(type)) {
    terms.internal = promise->internal && (terms.entry == nullptr || terms.internal);
    terms.frozen = terms.frozen || promise->frozen;
    if (terms.entry == nullptr) terms.entry = promise;
    if (promise->budget && (!terms.budget() || promise->budget < terms.budget())) terms.budgeted = promise;
    if (promise->pad == contract::Pad::in_struct) terms.padded = promise;
  }
  return terms;
}

std::vector<std::string> Build::former_names(const model::Type& type) const {
  std::vector<std::string> names;
  for (const contract::TypePromise* promise : entries(type))
    names.insert(names.end(), promise->was.begin(), promise->was.end());
  return names;
}

std::span<const model::Type* const> Build::types_called(std::string_view name) const {
  if (called_.empty()) {
    for (const model::Type& type : snapshot_.types) {
      called_[type.name].push_back(&type);
      for (const std::string& alias : type.aliases) {
        if (alias != type.name) called_[alias].push_back(&type);
      }
    }
  }
  const auto found = called_.find(name);
  return found == called_.end() ? std::span<const model::Type* const>() : found->second;
}

std::string Build::subject(const model::Type& type) const {
  const contract::TypePromise* entry = terms(type).entry;
  return entry != nullptr && !entry->is_pattern() ? entry->key : type.name;
}

std::vector<std::string> Build::waiver_subjects(const model::Type& type) const {
  const auto only_this = [&](const std::string& name, const contract::TypePromise* promise) {
    return std::ranges::all_of(types_called(name), [&](const model::Type* other) {
      return (other->name == type.name && other->file == type.file) ||
             (promise != nullptr && !promise_names(*promise, *other));
    });
  };
  std::vector<std::string> subjects;
  for (const contract::TypePromise* promise : entries(type)) {
    if (!promise->is_pattern() && only_this(promise->type, promise)) subjects.push_back(promise->key);
  }
  if (only_this(type.name, nullptr)) subjects.push_back(type.name);
  std::ranges::copy_if(type.aliases, std::back_inserter(subjects),
                       [&](const std::string& alias) { return only_this(alias, nullptr); });
  subjects.push_back(type.file + ":" + type.name);
  return subjects;
}

const std::vector<const model::Allocation*>& Build::sites(const model::Type& type) const {
  return sites_.at(&type - snapshot_.types.data());
}

const contract::Allocator* Build::allocator(std::string_view name) const {
  const auto found = allocators_.find(name);
  return found == allocators_.end() ? nullptr : found->second;
}

const contract::HeapModel& Build::heap_of(const model::Allocation& site) const {
  const contract::Allocator* listed = allocator(site.allocator);
  return listed != nullptr && listed->heap ? *listed->heap : heap_;
}

bool Build::is_internal(const model::Allocation& site) const {
  const contract::Allocator* listed = allocator(site.allocator);
  return listed != nullptr && listed->internal;
}

std::vector<const model::Allocation*> Build::paid_sites(const model::Type& type) const {
  std::vector<const model::Allocation*> paid = sites(type);
  std::erase_if(paid, [&](const model::Allocation* site) { return is_internal(*site); });
  return paid;
}

bool Build::covers(const model::Type& type) const {
  const Terms said = terms(type);
  return !said.internal && (sites(type).empty() ? said.entry != nullptr : !paid_sites(type).empty());
}

bool Build::would_list(const model::Allocation& site) const {
  const model::Coverage& coverage = snapshot_.coverage;
  return coverage.sources && std::ranges::count(coverage.allocators, site.allocator) != 0 &&
         !excludes(site.file);
}

bool Build::excludes(const std::string& file) const {
  return std::ranges::any_of(snapshot_.coverage.exclude, [&](const std::string& pattern) {
    return contract::path_matches(pattern, file);
  });
}

}  // namespace memcontract::check
