// A snapshot with the promises that it is judged by, indexed by type: a release, or today's build. Both point
// into their arguments.
#pragma once

#include <set>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "checker/check/vocabulary.hpp"
#include "checker/model/scripts.hpp"
#include "checker/replay/prediction.hpp"

namespace memcontract::check {

/// What a contract says of one type. A tag and a typedef may each have an entry; the stricter word holds.
struct Promised {
  const TypePromise* entry = nullptr;  ///< null: the contract does not name it
  const TypePromise* budgeted = nullptr;
  const TypePromise* padded = nullptr;  ///< with `pad: struct`
  bool frozen = false;
  bool internal = false;

  [[nodiscard]] bool is_named() const { return entry != nullptr; }
  [[nodiscard]] bool is_padded_at_allocation() const {
    return budgeted != nullptr && budgeted->pad == Pad::at_allocation;
  }
  [[nodiscard]] std::optional<Bytes> budget() const {
    return budgeted != nullptr ? budgeted->budget : std::nullopt;
  }
};

/// The outcome of what is in the build and not in its program.
Judgement not_linked();

bool promise_names(const TypePromise& promise, const Type& type);

using Sites = std::vector<const Allocation*>;

class Build {
 public:
  /// `today` says what allocators add to a request, where `allocators` do not.
  Build(const Snapshot& snapshot, const std::vector<TypePromise>& promises, const HeapModel& heap,
        const std::vector<contract::Allocator>& allocators, const Contract& today);

  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] const std::vector<TypePromise>& promises() const { return promises_; }
  [[nodiscard]] const HeapModel& heap() const { return heap_; }

  /// The entries that govern a type, of any snapshot: exact names before patterns, and then the narrowest.
  [[nodiscard]] std::vector<const TypePromise*> entries(const Type& type) const;
  [[nodiscard]] Promised promised(const Type& type) const;
  [[nodiscard]] std::vector<std::string> former_names(const Type& type) const;
  [[nodiscard]] std::span<const Type* const> types_called(std::string_view name) const;

  /// The contract's key for a type, or else its name.
  [[nodiscard]] std::string subject(const Type& type) const;
  /// The subjects that mean this type and no other. The first is the one to propose.
  [[nodiscard]] std::vector<std::string> waiver_subjects(const Type& type) const;

  [[nodiscard]] const Sites& sites(const Type& type) const;
  /// Null unless the contract lists it.
  [[nodiscard]] const contract::Allocator* allocator(std::string_view name) const;
  /// Compares exactly on each allocator that is shown to charge for growth which its model absorbs.
  void drop_refuted_models(const Snapshot& today);
  [[nodiscard]] const HeapModel& heap_of(const Allocation& site) const;
  /// Whether no app pays for it: its allocator is `tier: internal`, or it gives apps a heap.
  [[nodiscard]] bool is_internal(const Allocation& site) const;
  /// Whether its main type is.
  [[nodiscard]] bool is_of_internal_type(const Allocation& site) const;
  /// The sites that apps pay for. A type that the contract names is held at all sites, whatever the `scope`.
  [[nodiscard]] Sites paid_sites(const Type& type) const;
  /// Whether the type is held to releases, by this build's own promises.
  [[nodiscard]] bool covers(const Type& type) const;
  /// Whether a covered struct contains it by value, at any depth, so that its growth shows in that struct's.
  [[nodiscard]] bool is_inside_covered(const Type& type) const;
  /// A call that looks as if it allocates the type, though its function is no known allocator; or null.
  [[nodiscard]] const model::UnlistedAllocation* unlisted_allocation(const Type& type) const;
  /// The outcome of a type that is not covered, with the reason.
  [[nodiscard]] Judgement not_covered(const Type& type) const;
  /// Whether a macro keeps the type to its budget when the firmware is compiled.
  [[nodiscard]] bool asserts(const TypePromise& promise, const Type& type) const;

  [[nodiscard]] bool excludes(const std::string& file) const;
  /// Whether this build would list another build's site, if its code had it.
  [[nodiscard]] bool would_list(const Allocation& site) const;

 private:
  const Snapshot& snapshot_;
  const std::vector<TypePromise>& promises_;
  const HeapModel& heap_;
  std::unordered_map<std::string_view, std::vector<const TypePromise*>> exact_;
  std::vector<const TypePromise*> patterns_;
  std::unordered_map<std::string_view, const contract::Allocator*> allocators_;
  std::map<std::string, HeapModel, std::less<>> prefixed_;  ///< by allocator, its heap with its prefix
  std::vector<Sites> sites_;
  mutable std::unordered_map<std::string_view, std::vector<const Type*>> called_;
  mutable std::optional<std::unordered_set<const Type*>> inside_covered_;
};

/// A release in the baselines folder that has no baseline for some target.
struct OtherRelease {
  std::string name;
  std::vector<std::string> targets;  ///< those that it has one for
};

/// One app with `fit`, run on this build from its safe heap in a release, plus that release's grant.
struct AppScan {
  std::size_t sizes = 0;           ///< 0: the firmware and the app are the release's own, so none was run
  std::optional<Bytes> failed_at;  ///< the largest size that failed
};

struct ReleaseScan {
  std::map<std::string, AppScan> apps;
  Bytes enough_grant = 0;  ///< the least, from the release's own upward, with which none of them failed
};

/// All that was measured and read for one target.
struct TargetInput {
  const Target* target = nullptr;
  Snapshot snapshot;
  std::vector<Baseline> baselines;  ///< of every supported release, oldest first
  std::vector<OtherRelease> other_releases;
  std::map<std::string, std::vector<replay::Prediction>>
      predictions;                                         ///< by the release that the traces are of
  std::map<std::string, ReleaseScan> scans;                ///< by release
  std::map<std::string, model::ScriptComparison> scripts;  ///< by release
  std::vector<model::Problem> notes;                       ///< of the runs
  std::map<std::string, std::string> fit_failures;         ///< by app, why its heap could not be searched
  std::set<std::string> apps_run;  ///< the workloads that were not skipped, with or without a trace
};

/// Today's build of one target.
class CurrentBuild : public Build {
 public:
  CurrentBuild(const Contract& today, const TargetInput& measured);

  /// The contract's workloads that are of this target.
  [[nodiscard]] std::vector<const contract::Workload*> workloads() const;
  /// False if it was skipped, or is another shard's.
  [[nodiscard]] bool has_run(const contract::Workload& workload) const {
    return input.apps_run.contains(workload.name) || snapshot().find_workload(workload.name) != nullptr;
  }

  const Contract& contract;
  const Target& target;
  const TargetInput& input;
  const std::vector<Limit> limits;
};

}  // namespace memcontract::check
