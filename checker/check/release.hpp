// One supported release beside today's build, with their types and their code already compared. It is what
// the rules about growth read.
#pragma once

#include <map>

#include "checker/check/build.hpp"
#include "checker/check/ledger.hpp"
#include "checker/compare/changes.hpp"
#include "checker/diff/comparison.hpp"

namespace memcontract::check {

struct Release {
  Release(const Baseline& frozen, const CurrentBuild& current);
  Release(const Release&) = delete;
  Release& operator=(const Release&) = delete;

  /// The sites of a type of the release that apps paid for. Today's word on an allocator's tier holds.
  [[nodiscard]] Sites paid_sites_then(const Type& type) const;

  /// A finding about a pair, with its subject, place, release and sizes.
  [[nodiscard]] Finding finding(const TypePair& pair) const;

  /// What a `type-grew` waiver records: the type's sizes, and the promises that have to rise with them.
  [[nodiscard]] Measure growth_of(const TypePair& pair) const;
  /// The same, for a finding that answers for those promises.
  [[nodiscard]] Measure promises_of(const TypePair& pair) const;

  /// The `type-grew` waivers that accept a type's size: its own, or those of the types that it contains.
  [[nodiscard]] const WaiverList& waivers_of_size(const TypePair& pair, const Ledger& ledger) const;
  /// Those that accept its promises too.
  [[nodiscard]] WaiverList waivers_of_promises(const TypePair& pair, const Ledger& ledger) const;

  /// Whether the type is padded at allocation, and still within the least that the release's apps paid for
  /// it.
  [[nodiscard]] bool spends_padding(const TypePair& pair) const;

  /// Whether a group counts the type among the release's, today's, or both. Either may be null.
  [[nodiscard]] bool is_reworked(const Type* was, const Type* today) const;

  /// The release's heap of the same name, or else one that was renamed and is measured alike. May be null.
  [[nodiscard]] const model::Heap* heap_then(const model::Heap& heap) const;
  /// The release's heaps that the contract no longer lists.
  [[nodiscard]] std::vector<const model::Heap*> heaps_left_behind() const;

  /// The release's prices that this build has none for.
  [[nodiscard]] std::vector<const model::Price*> prices_left_behind() const;
  /// Null unless the app was scanned from its safe heap in this release.
  [[nodiscard]] const AppScan* scan_of(const contract::Workload& workload) const;

  /// Null unless the scripts were compared.
  [[nodiscard]] const model::ScriptComparison* scripts() const {
    const auto found = now.input.scripts.find(name);
    return found != now.input.scripts.end() && found->second.failure.empty() ? &found->second : nullptr;
  }

  /// Whether neither build's `exclude` leaves the file out.
  [[nodiscard]] bool both_read(const std::string& file) const {
    return !then.excludes(file) && !now.excludes(file);
  }
  /// Whether both were frozen with their code, so that inputs can be compared.
  [[nodiscard]] bool has_code() const { return then.snapshot().code && now.snapshot().code; }

  [[nodiscard]] bool has_other_reader() const { return baseline.has_other_reader(); }

  /// The outcome of something that this build measures and the release did not.
  [[nodiscard]] static Judgement never_measured();

  const Baseline& baseline;
  const std::string& name;
  const std::vector<Limit>& limits;
  Build then;
  const CurrentBuild& now;
  diff::Comparison types;
  std::vector<const contract::Rework*> reworks;  ///< the groups that this release is older than
  compare::CodeChanges changes;                  ///< filled in by compare_code()
  std::vector<model::EnginePlace> untried;  ///< the engine's changed functions that scripts did not settle

  // What growth_cause(), cause_of_dearer_type() and dearer_scripts() have worked out.
  mutable std::map<TypePair, std::shared_ptr<const Cause>> type_causes;
  mutable std::map<const Type*, std::shared_ptr<const Cause>> dearer_types;
  mutable std::optional<std::vector<Report>> script_reports;

 private:
  mutable std::map<TypePair, WaiverList> waivers_of_sizes_;
};

/// The size that a generation is promised; unset if it lacks the type.
std::optional<Bytes> promise_to(const TypePromise& promise, const std::string& generation);

}  // namespace memcontract::check
