// heap-shrank. It settles every heap. A heap that grew is held, and one whose size is only worked out at run
// time is never an error.
#include "checker/check/heap_losses.hpp"
#include "checker/check/rules/catalogue.hpp"

namespace memcontract::check::rules {
namespace {

Judgement judge_run_time_size(const Release& release, const model::Heap& was, const model::Heap& now,
                              Ledger& ledger) {
  const std::string reason = "its size is worked out at run time";
  if (was.formula == now.formula)
    return {Outcome::not_covered, reason, "heaps: {NAME: {run: [COMMAND], prints: \"heap: {bytes}\"}}"};
  const auto size_text = [](const model::Heap& heap) {
    return heap.formula.empty() ? std::to_string(heap.bytes) : heap.formula;
  };
  Finding finding =
      finding_at({now.file, now.line,
                  fmt::format("heap '{}' has {} bytes, and had {}; that may be less than in release {}",
                              now.name, size_text(now), size_text(was), release.name)},
                 now.name);
  finding.about = ItemKind::heap;
  finding.release = release.name;
  finding.details = {{.message = reason + ", so only a heap with `run` and `prints` can hold it"}};
  ledger.report(std::move(finding),
                {{RuleId::unproved_change, {now.name}, {mark_figure("size", size_text(now))}}});
  return {Outcome::unproved, reason};
}

Judgement judge_heap(const Release& release, const contract::HeapPromise& promise, const model::Heap& was,
                     const model::Heap& now, Ledger& ledger) {
  if (!was.formula.empty() || !now.formula.empty()) return judge_run_time_size(release, was, now, ledger);
  const bool counts_items = was.is_pool() && now.is_pool();
  const Bytes before = counts_items ? was.items() : was.bytes;
  const Bytes after = counts_items ? now.items() : now.bytes;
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

const Rule heap_shrank = {.id = RuleId::heap_shrank,
                          .name = "heap-shrank",
                          .severity = Severity::error,
                          .summary = "A heap gives apps less than in a supported release, past its margin.",
                          .advice =
                              "An app that just fitted that release no longer does. The finding names what "
                              "took the bytes: move that\n"
                              "to flash or to other RAM, or free as much elsewhere. A pool holds as many "
                              "again if it grows with its item.",
                          .compare_release = compare_heaps};

}  // namespace memcontract::check::rules
