// reserve-exceeded. One app runs at a time, so each grant alone has to fit the reserve.
#include "checker/check/rules/catalogue.hpp"

namespace memcontract::check::rules {
namespace {

void check_reserve(Ledger& ledger) {
  const Contract& contract = ledger.contract();
  const Bytes total = contract.reserve.total;
  for (const auto& [release, grant] : contract.reserve.grants) {
    if (grant.bytes <= total || contract.retired.contains(release)) continue;
    Finding finding =
        finding_at(ledger.at(grant.position,
                             fmt::format("the grant of {} bytes to release {} does not fit the reserve of {}",
                                         grant.bytes, release, total)),
                   release);
    finding.was = total;
    finding.now = grant.bytes;
    ledger.report(std::move(finding),
                  {{RuleId::reserve_exceeded, {release}, {size_figure(std::nullopt, grant.bytes)}}});
  }
}

}  // namespace

const Rule reserve_exceeded = {
    .id = RuleId::reserve_exceeded,
    .name = "reserve-exceeded",
    .severity = Severity::error,
    .summary = "A grant is larger than the reserve.",
    .why = "The firmware cannot give an app more than it held back.",
    .example = {.change = R"(
@@ main.c
 void* timer_new(void) { return malloc(8); }
@@ memcontract.yaml
 reserve:
   total: 2 KiB
+  grants: {"1.0": 3 KiB}
)",
                .message = "the grant of 3072 bytes to release 1.0 does not fit the reserve of 2048"},
    .advice =
        "The largest grant must fit the reserve's `total`. Remove growth, or retire the release that needs\n"
        "it.",
    .check_contract = check_reserve};

}  // namespace memcontract::check::rules
