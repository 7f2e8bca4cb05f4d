#include <unistd.h>

#include "checker/cli/console.hpp"
#include "checker/cli/traces.hpp"
#include "checker/report/heap.hpp"
#include "contract/error.hpp"

namespace memcontract {

Exit run_heap_report(const Options& options) {
  const bool perfetto = options.format == "perfetto";
  const bool binary = perfetto || options.format == "pprof";
  if (binary && options.output.empty() && isatty(STDOUT_FILENO) != 0) {
    throw InputError("--format " + options.format + " is binary; name a file with -o");
  }
  constexpr std::size_t points_to_zoom_into = 65536;
  const HeapReport report = read_traces(
      options, {options.old_file}, perfetto ? points_to_zoom_into : AnalysisOptions().timeline_points)[0];
  if (binary) {
    emit(options, perfetto ? heap_perfetto(report) : heap_pprof(report));
    tell_incomplete(options.old_file, report.summary);
  } else {
    emit(options, options.format == "json" ? heap_json(report) : heap_text(report));
  }
  return report.summary.complete ? Exit::ok : Exit::inconclusive;
}

}  // namespace memcontract
