#include "checker/check/block_causes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/check/causes.hpp"
#include "checker/check/price_rises.hpp"
#include "checker/check/script_costs.hpp"
#include "checker/check/site_growth.hpp"
#include "checker/check/type_verdict.hpp"
#include "checker/heap/difference.hpp"
#include "checker/heap/site_types.hpp"
#include "contract/prices.hpp"

namespace memcontract::check {
namespace {

/// `label` is a trace's name for a type or a function.
std::shared_ptr<const Cause> cause_of_label(const Release& release, std::string label) {
  const bool is_function = label.ends_with("()");
  if (is_function || label.ends_with("[]")) label.resize(label.size() - 2);
  std::vector<std::string> types = {label};
  if (is_function) {
    if (auto cause = cause_of_larger_request(release, label)) return cause;
    types.clear();
    for (const Allocation& site : release.now.snapshot().allocations) {
      if (site.function == label) types.push_back(site.type);
    }
  }
  for (const std::string& name : types) {
    for (const Type* type : release.now.types_called(name)) {
      if (auto cause = cause_of_dearer_type(release, *type)) return cause;
    }
  }
  return nullptr;
}

/// An app's peak may come during the start or after it, so either of the start's figures can be what it
/// feels.
Bytes growth_of_start(const Release& release) {
  const auto start_of = [](const Snapshot& snapshot) {
    return snapshot.prices ? snapshot.prices->find(contract::start_price) : nullptr;
  };
  const model::Price* was = start_of(release.then.snapshot());
  const model::Price* now = start_of(release.now.snapshot());
  if (was == nullptr || now == nullptr) return 0;
  return now->first_use.bytes - was->first_use.bytes +
         std::max<Bytes>(now->transient.bytes - was->transient.bytes, 0);
}

/// Whether it is enough of the growth for that to be listed under the cause.
bool explains_most(Bytes explained, Bytes growth) {
  return 4 * explained >= 3 * growth;
}

}  // namespace

std::vector<CauseShare> causes_of_blocks(const Release& release, const model::HeapSummary& was,
                                         const model::HeapSummary& now) {
  std::vector<CauseShare> shares;
  for (const heap::PeakPart& part : heap::explain_peak(was, now)) {
    const auto cause =
        part.kind == heap::PeakPart::Kind::resized ? cause_of_label(release, part.subject) : nullptr;
    if (!cause) continue;
    auto share =
        std::ranges::find(shares, cause->key, [](const CauseShare& each) { return each.cause->key; });
    if (share == shares.end()) share = shares.insert(share, {cause});
    share->bytes += part.bytes;
  }
  std::ranges::stable_sort(shares, std::greater{}, &CauseShare::bytes);
  return shares;
}

std::shared_ptr<const Cause> cause_of_app_growth(const Release& release, const Ledger& ledger,
                                                 const std::string& app) {
  const model::WorkloadRun* was = release.then.snapshot().find_workload(app);
  const model::WorkloadRun* now = release.now.snapshot().find_workload(app);
  if (was == nullptr || now == nullptr || was->heap.model != now->heap.model) return nullptr;
  const Bytes growth = now->heap.live_peak - was->heap.live_peak;
  if (growth <= 0) return nullptr;
  const std::vector<CauseShare> shares = causes_of_blocks(release, was->heap, now->heap);
  if (!shares.empty() && explains_most(shares.front().bytes, growth)) return shares.front().cause;
  if (auto scripts = cause_of_dearer_scripts(release, ledger)) return scripts;
  if (!explains_most(growth_of_start(release), growth)) return nullptr;
  for (auto& [finding, cover] : risen_prices(release, ledger)) {
    if (finding.subject != contract::start_price) continue;
    return finding.cause ? finding.cause : own_cause(finding, &cover.own);
  }
  return nullptr;
}

std::vector<Remark> block_details(const Release& release, const model::HeapSummary& was,
                                  const model::HeapSummary& now) {
  const std::vector<heap::PeakPart> parts =
      heap::explain_peak(heap::typed_by_sites(was, release.then.snapshot().allocations),
                         heap::typed_by_sites(now, release.now.snapshot().allocations));
  const std::size_t most = parts.size() > 7 ? 6 : 7;
  std::vector<Remark> details;
  Bytes rest = now.live_peak - was.live_peak;
  for (const heap::PeakPart& part : std::span(parts).first(std::min(most, parts.size()))) {
    details.push_back({.message = heap::part_text(part)});
    rest -= part.bytes;
  }
  if (parts.size() > most) {
    details.push_back({.message = fmt::format("{} smaller changes = {}", parts.size() - most,
                                              support::signed_number(rest))});
  }
  return details;
}

}  // namespace memcontract::check
