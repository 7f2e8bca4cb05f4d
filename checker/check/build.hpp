#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "checker/model/snapshot.hpp"
#include "contract/contract.hpp"

namespace memcontract::check {

/// What a contract says of one type. A tag and a typedef may each have an entry; the stricter word holds.
struct Terms {
  const contract::TypePromise* entry = nullptr;  ///< null: the contract does not name it
  const contract::TypePromise* budgeted = nullptr;
  const contract::TypePromise* padded = nullptr;
  bool frozen = false;
  bool internal = false;

  [[nodiscard]] std::optional<Bytes> budget() const {
    return budgeted != nullptr ? budgeted->budget : std::nullopt;
  }
};

bool promise_names(const contract::TypePromise& promise, const model::Type& type);

/// A snapshot with the terms that it is judged by, indexed by type: today's build, or a release. It points
/// into its arguments.
class Build {
 public:
  Build(const model::Snapshot& snapshot, const std::vector<contract::TypePromise>& promises,
        const contract::HeapModel& heap, const std::vector<contract::Allocator>& allocators);

  [[nodiscard]] const model::Snapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] const std::vector<contract::TypePromise>& promises() const { return promises_; }
  [[nodiscard]] const contract::HeapModel& heap() const { return heap_; }

  /// The entries that govern a type, of any snapshot: exact names before patterns, and then the narrowest.
  [[nodiscard]] std::vector<const contract::TypePromise*> entries(const model::Type& type) const;
  [[nodiscard]] Terms terms(const model::Type& type) const;
  [[nodiscard]] std::vector<std::string> former_names(const model::Type& type) const;
  [[nodiscard]] std::span<const model::Type* const> types_called(std::string_view name) const;

  /// The contract's key for a type, or else its name.
  [[nodiscard]] std::string subject(const model::Type& type) const;
  /// The subjects that mean this type and no other. The first is the one to propose.
  [[nodiscard]] std::vector<std::string> waiver_subjects(const model::Type& type) const;

  [[nodiscard]] const std::vector<const model::Allocation*>& sites(const model::Type& type) const;
  /// Null unless the contract lists it.
  [[nodiscard]] const contract::Allocator* allocator(std::string_view name) const;
  [[nodiscard]] const contract::HeapModel& heap_of(const model::Allocation& site) const;
  [[nodiscard]] bool is_internal(const model::Allocation& site) const;
  /// The sites that apps pay for.
  [[nodiscard]] std::vector<const model::Allocation*> paid_sites(const model::Type& type) const;
  /// Whether the rule holds for the type by this build's own terms.
  [[nodiscard]] bool covers(const model::Type& type) const;
  [[nodiscard]] bool excludes(const std::string& file) const;
  /// Whether this build would list another build's site, if its code had it.
  [[nodiscard]] bool would_list(const model::Allocation& site) const;

 private:
  const model::Snapshot& snapshot_;
  const std::vector<contract::TypePromise>& promises_;
  const contract::HeapModel& heap_;
  std::unordered_map<std::string_view, std::vector<const contract::TypePromise*>> exact_;
  std::vector<const contract::TypePromise*> patterns_;
  std::unordered_map<std::string_view, const contract::Allocator*> allocators_;
  std::vector<std::vector<const model::Allocation*>> sites_;
  mutable std::unordered_map<std::string_view, std::vector<const model::Type*>> called_;
};

}  // namespace memcontract::check
