// `heap diff`: why the peaks of two traces differ. If either trace is not complete, the result is
// inconclusive.
#include "checker/cli/console.hpp"
#include "checker/cli/traces.hpp"
#include "checker/report/heap.hpp"
#include "checker/support/error.hpp"

namespace memcontract::cli {

Exit run_heap_diff(const HeapDiffOptions& options) {
  if (options.old_trace == "-" && options.new_trace == "-")
    throw InputError("only one trace can be standard input");
  const std::vector<heap::HeapReport> reports =
      read_traces(options.reading, {options.old_trace, options.new_trace});
  const model::HeapSummary& was = reports[0].summary;
  const model::HeapSummary& now = reports[1].summary;
  const std::vector<heap::PeakPart> parts = heap::explain_peak(was, now);
  emit(options.output, options.output.format == "json" ? report::heap_diff_json(was, now, parts)
                                                       : report::heap_diff_text(was, now, parts));
  return was.complete && now.complete ? Exit::ok : Exit::inconclusive;
}

}  // namespace memcontract::cli
