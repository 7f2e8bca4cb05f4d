#include "checker/runs/heap_runs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checker/extract/heaps.hpp"
#include "checker/runs/workloads.hpp"
#include "checker/support/files.hpp"
#include "checker/trace/printed_figure.hpp"

namespace memcontract::runs {
namespace {

using MeasuredHeap = std::variant<model::Heap, std::string>;

/// An emulator may pass the console on as either stream, so both are read.
MeasuredHeap printed_heap(const contract::Contract& contract, const contract::Target& target,
                          const contract::HeapPromise& promise) {
  support::Command command = command_for(contract, promise.run, {{"{target}", target.name}});
  command.most_printed_mebibytes = 64;
  const support::Outcome run = support::run_command(command, std::chrono::seconds(promise.timeout));
  const std::string printed = run.output + '\n' + run.errors;
  const std::string last_words = trace::last_line_of(printed);
  if (!run.failure.empty()) {
    return fmt::format("{} {}{}", promise.run.front(), run.failure,
                       last_words.empty() ? "" : " (" + last_words + ")");
  }
  if (const std::optional<Bytes> bytes = trace::least_printed_figure(printed, promise.prints))
    return model::Heap{.bytes = *bytes};
  return fmt::format("{} did not print \"{}\"; {}", promise.run.front(), promise.prints,
                     last_words.empty() ? "it printed nothing" : "its last line is: " + last_words);
}

MeasuredHeap traced_heap(const contract::Contract& contract, const contract::Target& target,
                         const contract::HeapPromise& promise) {
  const std::string name = support::project_path(promise.trace, contract.root);
  if (!fs::exists(promise.trace)) return name + " is missing; record it first";
  trace::IgnoredEvents events;
  trace::TraceReader reader(name, events);
  trace::read_trace_file(promise.trace, reader);
  const trace::TraceInfo& trace = reader.finish();
  if (is_of_another_build(trace, contract, target))
    return name + " was made by another build than the target's `elf`; record it again";
  std::vector<std::string> names;
  const trace::TraceHeap* chosen = nullptr;
  for (const trace::TraceHeap& heap : trace.heaps) {
    if (heap.size == 0) continue;
    if (heap.name == promise.name) return model::Heap{.bytes = heap.size};
    names.push_back(heap.name);
    chosen = &heap;
  }
  if (names.size() == 1) return model::Heap{.bytes = chosen->size};
  if (names.empty()) return name + " gives no heap's size; set `size` in the recorder's memcontract_heap";
  return fmt::format("{} has several heaps, so call the entry after one of them: {}", name,
                     fmt::join(names, ", "));
}

}  // namespace

void measure_heaps_by_running(const contract::Contract& contract, check::TargetInput& input) {
  const contract::Target& target = *input.target;
  for (const contract::HeapPromise& promise : target.heaps) {
    if (!promise.needs_run()) continue;
    const bool is_printed = promise.source == contract::HeapSource::printed;
    extract::add_heap(
        promise,
        is_printed ? printed_heap(contract, target, promise) : traced_heap(contract, target, promise),
        contract.file.string(), input.snapshot);
  }
}

}  // namespace memcontract::runs
