// heap-shrank. It settles every heap. One whose size is worked out at run time is compared as a formula, and
// is never held: the same formula says nothing of its inputs.
#include <algorithm>
#include "checker/check/heap_losses.hpp"
#include "checker/check/rules/catalogue.hpp"
#include "checker/compare/amounts.hpp"

namespace memcontract::check::rules {
namespace {

Judgement judge_run_time_size(const Release& release, const model::Heap& was, const model::Heap& now,
                              Ledger& ledger) {
  const std::string reason = "its size is worked out at run time";
  const bool are_formulas = !was.formula.empty() && !now.formula.empty();
  if (are_formulas && compare::is_within(was.formula, now.formula))
    return {Outcome::not_covered, reason, "heaps: {NAME: {run: [COMMAND], prints: \"heap: {bytes}\"}}"};
  const bool is_less = are_formulas && compare::is_within(now.formula, was.formula);
  const auto size_text = [](const model::Heap& heap) {
    return heap.formula.empty() ? std::to_string(heap.bytes) : heap.formula;
  };
  Finding finding =
      finding_at({now.file, now.line,
                  fmt::format("heap '{}' has {} bytes, and had {}; that {} less than in release {}", now.name,
                              size_text(now), size_text(was), is_less ? "is" : "may be", release.name)},
                 now.name);
  finding.about = ItemKind::heap;
  finding.release = release.name;
  if (is_less) {
    ledger.report(std::move(finding),
                  {{RuleId::heap_shrank, {now.name}, {mark_figure("size", now.formula)}}});
    return {Outcome::grew, "it gives less"};
  }
  finding.details = {{.message = reason + ", so only a heap with `run` and `prints` can hold it"}};
  ledger.report(std::move(finding),
                {{RuleId::unproved_change, {now.name}, {mark_figure("size", size_text(now))}}});
  return {Outcome::unproved, reason};
}

/// The two figures by which a heap is judged. Unset if its size is a formula and no part of it shrank.
std::optional<compare::Both<Bytes>> figures_of(const model::Heap& was, const model::Heap& now) {
  const bool has_sizes = was.formula.empty() && now.formula.empty();
  if (has_sizes && was.is_pool() && now.is_pool()) return compare::Both<Bytes>{was.items(), now.items()};
  if (has_sizes && now.bytes < was.bytes) return compare::Both<Bytes>{was.bytes, now.bytes};
  // A call that is new gives less than none did, so the largest are paired.
  for (auto before = was.parts.rbegin(), after = now.parts.rbegin();
       before != was.parts.rend() && after != now.parts.rend(); ++before, ++after) {
    if (*after < *before) return compare::Both<Bytes>{*before, *after};
  }
  return has_sizes ? std::optional(compare::Both<Bytes>{was.bytes, now.bytes}) : std::nullopt;
}

/// A heap with no known end loses what its start moves up.
Judgement judge_start(const Release& release, const contract::HeapPromise& promise, const model::Heap& was,
                      const model::Heap& now, Ledger& ledger) {
  const Bytes lost = *now.address - *was.address;
  if (lost <= promise.margin.bytes) return {lost == 0 ? Basis::unchanged : Basis::proved};
  Finding finding = finding_at(
      ledger.at(
          promise.position,
          fmt::format("heap '{}' shrank by {} since release {}: it starts at {:#x}, and started at {:#x}",
                      now.name, bytes_text(lost), release.name, *now.address, *was.address)),
      now.name);
  finding.about = ItemKind::heap;
  finding.release = release.name;
  model::Heap before = was;
  before.bytes = now.bytes + lost;
  finding.details = where_bytes_went(release, before, now);
  ledger.report(std::move(finding), {{RuleId::heap_shrank, {now.name}, {rise_figure(lost, "less")}}});
  return {Outcome::grew, "it gives less"};
}

Judgement judge_heap(const Release& release, const contract::HeapPromise& promise, const model::Heap& was,
                     const model::Heap& now, Ledger& ledger) {
  if (now.is_open_ended && was.address) return judge_start(release, promise, was, now, ledger);
  const std::optional<compare::Both<Bytes>> figures = figures_of(was, now);
  if (!figures) return judge_run_time_size(release, was, now, ledger);
  const bool counts_items = was.is_pool() && now.is_pool();
  const auto [before, after] = *figures;
  const Bytes margin = promise.margin.of(before);
  if (after >= before) return {model::basis_of_figures(before, after)};
  if (before - after <= margin) return {Basis::proved, "it shrank within its margin"};

  const std::string change =
      counts_items ? fmt::format("pool '{}' holds {} of '{}', and held {} in release {}", now.name, after,
                                 now.item, before, release.name)
                   : fmt::format("heap '{}' shrank by {}, from {} to {}, since release {}", now.name,
                                 bytes_text(before - after), before, after, release.name);
  const std::string message = change + (margin > 0 ? fmt::format("; its margin is {}", margin) : "");
  Finding finding = finding_at(
      now.file.empty() ? ledger.at(promise.position, message) : Remark{now.file, now.line, message},
      now.name);
  finding.about = ItemKind::heap;
  finding.release = release.name;
  finding.was = before;
  finding.now = after;
  finding.details = where_bytes_went(release, was, now);
  if (was.source != now.source)
    finding.details.push_back({.message = fmt::format("it is {}, and was {}", now.source, was.source)});
  std::ranges::copy(apps_left_short(release, promise, was, now), std::back_inserter(finding.details));
  Measured left = size_figure(before, after, "left");
  left.kind = Measured::Kind::floor;
  ledger.report(std::move(finding), {{RuleId::heap_shrank, {now.name}, {left}}});
  return {Outcome::grew, "it gives less"};
}

void compare_heaps(const Release& release, Ledger& ledger) {
  std::vector<std::string> never_measured;
  for (const contract::HeapPromise& promise : release.now.target.heaps) {
    const model::Heap* now = release.now.snapshot().find_heap(promise.name);
    const model::Heap* was = now == nullptr ? nullptr : release.heap_then(*now);
    if (now == nullptr) {
      ledger.settle(&promise, {Outcome::not_covered, "it was not measured"});
    } else if (was == nullptr) {
      never_measured.push_back(fmt::format("heap '{}'", promise.name));
      ledger.settle(&promise, Release::never_measured());
    } else {
      ledger.settle(&promise, judge_heap(release, promise, *was, *now, ledger));
    }
  }
  if (!never_measured.empty()) {
    ledger.note({.message = fmt::format("not covered, because release {} did not measure it: {}",
                                        release.name, fmt::join(never_measured, ", "))});
  }
  for (const model::Heap* heap : release.heaps_left_behind()) {
    ledger.settle(heap, {Outcome::gone, "the contract no longer lists it"});
    ledger.note(
        {.message = fmt::format("release {} had a heap '{}' of {}, which the contract no longer lists",
                                release.name, heap->name, bytes_text(heap->bytes))});
  }
}

}  // namespace

const Rule heap_shrank = {
    .id = RuleId::heap_shrank,
    .name = "heap-shrank",
    .severity = Severity::error,
    .summary = "A heap gives apps less than in a supported release, past its margin.",
    .details = R"(
The finding lists what grew in the heap's RAM region. An app with `fit` "no longer fits" if its safe heap is
larger than what is left. Another "may no longer fit" if its high water or estimated need is.
)",
    .why = "An app that just fitted needs every byte that the release gave it.",
    .example = {.change = R"(
@@ main.c
-char app_heap[64 * 1024];
+char app_heap[63 * 1024];
@@ memcontract.yaml
 heaps: {apps: {symbol: app_heap}}
)",
                .message = "heap 'apps' shrank by 1024 bytes, from 65536 to 64512, since release 1.0"},
    .advice =
        "The finding names what took the bytes: move that to flash or to other RAM, or free as much\n"
        "elsewhere. A pool holds as many again if it grows with its item.",
    .compare_release = compare_heaps};

}  // namespace memcontract::check::rules
