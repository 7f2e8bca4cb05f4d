#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "checker/model/snapshot.hpp"
#include "contract/contract.hpp"

namespace memcontract {

/// What a contract says of one type. A tag and a typedef may each have an entry; the stricter word holds.
struct Terms {
  const TypePromise* entry = nullptr;  ///< null: the contract does not name it
  const TypePromise* budgeted = nullptr;
  const TypePromise* padded = nullptr;
  bool frozen = false;
  bool internal = false;

  [[nodiscard]] std::optional<Bytes> budget() const {
    return budgeted != nullptr ? budgeted->budget : std::nullopt;
  }
};

bool promise_names(const TypePromise& promise, const Type& type);

/// A snapshot with the terms that it is judged by, indexed by type: today's build, or a release. It points
/// into its arguments.
class Build {
 public:
  Build(const Snapshot& snapshot, const std::vector<TypePromise>& promises, const HeapModel& heap,
        const std::vector<Allocator>& allocators);

  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] const std::vector<TypePromise>& promises() const { return promises_; }
  [[nodiscard]] const HeapModel& heap() const { return heap_; }

  /// The entries that govern a type, of any snapshot: exact names before patterns, and then the narrowest.
  [[nodiscard]] std::vector<const TypePromise*> entries(const Type& type) const;
  [[nodiscard]] Terms terms(const Type& type) const;
  [[nodiscard]] std::vector<std::string> former_names(const Type& type) const;
  [[nodiscard]] std::span<const Type* const> types_called(std::string_view name) const;

  /// The contract's key for a type, or else its name.
  [[nodiscard]] std::string subject(const Type& type) const;
  /// The subjects that mean this type and no other. The first is the one to propose.
  [[nodiscard]] std::vector<std::string> waiver_subjects(const Type& type) const;

  [[nodiscard]] const std::vector<const Allocation*>& sites(const Type& type) const;
  /// Null unless the contract lists it.
  [[nodiscard]] const Allocator* allocator(std::string_view name) const;
  [[nodiscard]] const HeapModel& heap_of(const Allocation& site) const;
  [[nodiscard]] bool is_internal(const Allocation& site) const;
  /// The sites that apps pay for.
  [[nodiscard]] std::vector<const Allocation*> paid_sites(const Type& type) const;
  /// Whether the rule holds for the type by this build's own terms.
  [[nodiscard]] bool covers(const Type& type) const;
  [[nodiscard]] bool excludes(const std::string& file) const;
  /// Whether this build would list another build's site, if its code had it.
  [[nodiscard]] bool would_list(const Allocation& site) const;

 private:
  const Snapshot& snapshot_;
  const std::vector<TypePromise>& promises_;
  const HeapModel& heap_;
  std::unordered_map<std::string_view, std::vector<const TypePromise*>> exact_;
  std::vector<const TypePromise*> patterns_;
  std::unordered_map<std::string_view, const Allocator*> allocators_;
  std::vector<std::vector<const Allocation*>> sites_;
  mutable std::unordered_map<std::string_view, std::vector<const Type*>> called_;
};

}  // namespace memcontract
