// `heap report`: one trace's figures, in each format that was asked for. The trace is read once, so it can be
// a pipe.
#include <unistd.h>

#include <algorithm>

#include "checker/cli/reports.hpp"
#include "checker/cli/traces.hpp"
#include "checker/report/heap.hpp"
#include "checker/report/html.hpp"
#include "checker/support/error.hpp"

namespace memcontract::cli {

Exit run_heap_report(const HeapReportOptions& options) {
  const auto asked_for = [&](std::string_view format) {
    return options.output.format == format ||
           std::ranges::any_of(options.output.reports,
                               [&](const ReportFile& report) { return report.format == format; });
  };
  const bool binary = options.output.format == "perfetto" || options.output.format == "pprof";
  if (binary && options.output.file.empty() && isatty(STDOUT_FILENO) != 0) {
    throw InputError("--format " + options.output.format + " is binary; name a file with -o");
  }
  constexpr std::size_t points_to_zoom_into = 65536;
  constexpr std::size_t points_across_a_page = 1024;
  const std::size_t points = asked_for("perfetto") ? points_to_zoom_into
                             : asked_for("html")   ? points_across_a_page
                                                   : heap::AnalysisOptions().timeline_points;
  const heap::HeapReport report = read_traces(options.reading, {options.trace}, points)[0];
  emit_reports(options.output, "text",
               {{"text", [&](report::Colour) { return report::heap_text(report); }},
                {"json", [&](report::Colour) { return report::heap_json(report); }},
                {"html", [&](report::Colour) { return report::heap_html(report, options.trace); }},
                {"perfetto", [&](report::Colour) { return report::heap_perfetto(report); }},
                {"pprof", [&](report::Colour) { return report::heap_pprof(report); }}});
  if (binary) tell_incomplete(options.trace, report.summary);
  return report.summary.complete ? Exit::ok : Exit::inconclusive;
}

}  // namespace memcontract::cli
