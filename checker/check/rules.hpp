// Each function applies a family of rules and writes to the ledger. None depends on another's findings.
#pragma once

#include <deque>

#include "checker/check/check.hpp"
#include "checker/check/release.hpp"
#include "checker/prove/comparison.hpp"

namespace memcontract::check {

using Releases = std::deque<Release>;  ///< oldest first

/// over-budget, type-missing and assert-missing. The releases only help to explain.
void check_budgets(const Build& build, const Releases& releases, Ledger& ledger);

/// padding-missing and padding-moved-field.
void check_padding(const Build& build, Ledger& ledger);

/// type-grew.
void check_growth(const Release& release, Ledger& ledger);

/// The words for a grown type that is the cause of other findings.
std::shared_ptr<const Cause> growth_cause(const Release& release, const diff::TypePair& root, Ledger& ledger);

/// Fills in Release::code, which the rules for types, sites and APIs read.
void compare_code(Release& release, prove::CodeComparer& comparer);

/// api-grew, allocation-grew, new-allocation and unproved-change, given Release::code.
void check_code(const Release& release, Ledger& ledger);

/// allocation-grew and new-allocation, for a release without code.
void check_linear_sites(const Release& release, Ledger& ledger);

/// api-grew and unproved-change for the APIs of a release without code.
void check_api_requests(const Release& release, Ledger& ledger);

/// Reports an api-grew finding. `types` are those whose growth accounts for all of it, if any do.
void report_api_growth(const Release& release, Finding finding, const std::vector<diff::TypePair>& types,
                       Ledger& ledger);

void report_new_allocation(const Release& release, const model::Allocation& site, Ledger& ledger);

/// budget-raised for an API that left the contract, and a note on those that a release did not measure.
void check_apis_kept(const Release& release, Ledger& ledger);

/// Null if the snapshot has no API of that name.
const model::Api* find_api(const model::Snapshot& snapshot, const std::string& name);

/// over-budget and type-missing, for `apis` and `calls`.
void check_api_promises(const Build& build, const std::vector<Limit>& limits, Ledger& ledger);

/// type-missing, for a function that the contract's `key` names.
void report_missing_name(const std::string& name, const char* key, contract::Position position,
                         Ledger& ledger);

/// static-ram-grew and stack-grew.
void check_ram_growth(const Release& release, const contract::Target& target, Ledger& ledger);

/// over-budget and type-missing, for `static_ram` and `stack`.
void check_ram_promises(const Build& build, const contract::Target& target, const Releases& releases,
                        const std::vector<Limit>& limits, Ledger& ledger);

/// Whether a group's `was` describes one build, and its `now` the other.
bool is_before_rework(const contract::Rework& group, const Build& then, const Build& now);

/// group-grew, and type-missing for `groups`.
void check_groups(const Build& build, const Releases& releases, Ledger& ledger);

Room room_of(const Build& build, const Releases& releases, const model::Type& type);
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
std::string raised_generation(const contract::TypePromise& was, const contract::TypePromise& now);

/// raw-allocation.
void check_raw_allocations(const Build& build, Ledger& ledger);

/// budget-raised, for the promises to single generations.
void check_generations(const Release& release, Ledger& ledger);

/// layout-changed.
void check_frozen(const Release& release, Ledger& ledger);

/// new-heap-type, and notes on what only one of the two builds measured.
void check_coverage(const Release& release, Ledger& ledger);

}  // namespace memcontract::check
