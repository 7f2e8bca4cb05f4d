#include "checker/cli/console.hpp"
#include "checker/cli/traces.hpp"
#include "checker/report/heap.hpp"
#include "contract/error.hpp"

namespace memcontract {

Exit run_heap_diff(const Options& options) {
  if (options.old_file == "-" && options.new_file == "-")
    throw InputError("only one trace can be standard input");
  const std::vector<HeapReport> reports = read_traces(options, {options.old_file, options.new_file});
  const HeapSummary& was = reports[0].summary;
  const HeapSummary& now = reports[1].summary;
  const std::vector<PeakPart> parts = explain_peak(was, now);
  emit(options, options.format == "json" ? heap_diff_json(was, now, parts) : heap_diff_text(was, now, parts));
  return was.complete && now.complete ? Exit::ok : Exit::inconclusive;
}

}  // namespace memcontract
