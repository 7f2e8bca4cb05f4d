// Each function applies a family of rules and writes to the ledger. None depends on another's findings.
#pragma once

#include <deque>

#include "checker/check/check.hpp"
#include "checker/check/release.hpp"

namespace memcontract {

using Releases = std::deque<Release>;  ///< oldest first

/// over-budget, type-missing and assert-missing. The releases only help to explain.
void check_budgets(const Build& build, const Releases& releases, Ledger& ledger);

/// padding-missing and padding-moved-field.
void check_padding(const Build& build, Ledger& ledger);

/// type-grew.
void check_growth(const Release& release, Ledger& ledger);

/// The words for a grown type that is the cause of other findings.
std::shared_ptr<const Cause> growth_cause(const Release& release, const TypePair& root, Ledger& ledger);

/// allocation-grew and new-allocation.
void check_sites(const Release& release, Ledger& ledger);

/// api-grew, and budget-raised for an API that left the contract.
void check_api_growth(const Release& release, Ledger& ledger);

/// over-budget and type-missing, for `apis` and `calls`.
void check_api_promises(const Build& build, const std::vector<Limit>& limits, Ledger& ledger);

/// type-missing, for a function that the contract's `key` names.
void report_missing_name(const std::string& name, const char* key, Position position, Ledger& ledger);

/// static-ram-grew and stack-grew.
void check_ram_growth(const Release& release, const Target& target, Ledger& ledger);

/// over-budget and type-missing, for `static_ram` and `stack`.
void check_ram_promises(const Build& build, const Target& target, const Releases& releases,
                        const std::vector<Limit>& limits, Ledger& ledger);

/// Whether a group's `was` describes one build, and its `now` the other.
bool is_before_rework(const Rework& group, const Build& then, const Build& now);

/// group-grew, and type-missing for `groups`.
void check_groups(const Build& build, const Releases& releases, Ledger& ledger);

Room room_of(const Build& build, const Releases& releases, const Type& type);
/// The room of each type with a budget, least first.
std::vector<Room> room_left(const Build& build, const Releases& releases);

/// workload-grew, predicted-growth, and over-budget and budget-raised for workloads.
std::vector<AppSummary> check_workloads(const TargetInput& input, const Releases& releases, Ledger& ledger);

/// reserve-exceeded.
void check_reserve(Ledger& ledger);

/// budget-raised, for things other than types.
void check_limits_kept(const Release& release, const std::vector<Limit>& limits, Ledger& ledger);

/// budget-raised.
void check_promises(const Release& release, Ledger& ledger);

/// A generation whose promise is higher in `now`, or gone; empty if there is none.
std::string raised_generation(const TypePromise& was, const TypePromise& now);

/// raw-allocation.
void check_raw_allocations(const Build& build, Ledger& ledger);

/// budget-raised, for the promises to single generations.
void check_generations(const Release& release, Ledger& ledger);

/// layout-changed.
void check_frozen(const Release& release, Ledger& ledger);

/// new-heap-type, and notes on what only one of the two builds measured.
void check_coverage(const Release& release, Ledger& ledger);

}  // namespace memcontract
