#include "contract/rules.hpp"

#include <algorithm>
#include <array>

namespace memcontract::contract {
namespace {

constexpr auto known_rules = std::to_array<Rule>({
    // id, severity, sized, waivable, summary
    {"over-budget", Severity::error, true, true, "Something is above its budget."},
    {"type-grew", Severity::error, true, true, "A type costs more than in a supported release."},
    {"api-grew", Severity::error, true, true,
     "On some input, an API takes more heap than in a supported release."},
    {"group-grew", Severity::error, true, true, "The types of a rework cost more than those they replace."},
    {"workload-grew", Severity::error, true, true, "An app needs more heap than on a supported release."},
    {"reserve-exceeded", Severity::error, true, true, "A grant is larger than the reserve."},
    {"allocation-grew", Severity::error, true, true,
     "A site asks for more than in a supported release, though no type grew."},
    {"budget-raised", Severity::error, true, true,
     "A promise that a release recorded is higher now, or gone."},
    {"layout-changed", Severity::error, false, true, "An offset or size changed in a frozen type."},
    {"type-missing", Severity::error, false, true, "A name in the contract matches nothing in the build."},
    {"padding-missing", Severity::error, false, false, "A file sees a padded type without its padding."},
    {"padding-moved-field", Severity::error, false, true,
     "Padding changed an offset, or overlaps a flexible tail."},
    {"raw-allocation", Severity::error, false, true,
     "A `pad: allocation` type is allocated with plain sizeof."},
    {"contract-loosened", Severity::error, false, true,
     "The contract or its baselines guard less than at the ref that --against names."},
    {"assert-missing", Severity::warning, false, true,
     "No macro holds a type to its budget at compile time."},
    {"new-heap-type", Severity::warning, false, true, "A type is allocated that a release did not allocate."},
    {"new-allocation", Severity::warning, false, true,
     "A function allocates something that it did not in a release."},
    {"unproved-change", Severity::warning, false, true,
     "A change may cost more heap, and neither that nor the opposite could be shown."},
    {"static-ram-grew", Severity::warning, true, true, "Static RAM is larger than in a supported release."},
    {"stack-grew", Severity::warning, true, true,
     "An entry point can take more stack than in a supported release."},
    {"predicted-growth", Severity::warning, true, true,
     "By an estimate from its field trace, an app would no longer fit its heap."},
    {"waiver-unused", Severity::warning, false, true, "A waiver covers no finding."},
});

}  // namespace

std::span<const Rule> all_rules() {
  return known_rules;
}

const Rule* find_rule(std::string_view id) {
  const auto found = std::ranges::find(known_rules, id, &Rule::id);
  return found == known_rules.end() ? nullptr : &*found;
}

std::string_view severity_name(Severity severity) {
  constexpr std::array<std::string_view, 4> names = {"off", "note", "warning", "error"};
  return names.at(static_cast<std::size_t>(severity));
}

}  // namespace memcontract::contract
