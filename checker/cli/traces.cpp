#include "checker/cli/traces.hpp"

#include <fmt/format.h>

#include "checker/cli/console.hpp"
#include "checker/report/words.hpp"
#include "checker/support/error.hpp"
#include "checker/trace/reader.hpp"
#include "checker/trace/relay.hpp"
#include "contract/values.hpp"

namespace memcontract::cli {
namespace {

std::string mismatch_text(const extract::ProgramSymbols& program, const trace::TraceInfo& trace) {
  if (trace.format == trace::TraceInfo::Format::mtrace)
    return "the mtrace log names no file that is called so";
  if (program.build_id().empty()) return "it has no build id; link it with -Wl,--build-id";
  if (trace.build_id.empty())
    return "the trace has no build id to match; set `build_id` in memcontract_config";
  return fmt::format("its build id is {}, but the trace was made by build {}", program.build_id(),
                     trace.build_id);
}

}  // namespace

contract::HeapModel chosen_heap_model(const std::string& name) {
  const auto model = contract::find_heap_model(name.empty() ? "exact" : name);
  if (model) return *model;
  throw InputError(fmt::format("there is no heap model '{}'; there are {}", report::printable(name),
                               fmt::join(contract::heap_model_names(), ", ")));
}

std::vector<heap::HeapReport> read_traces(const TraceFlags& flags, const std::vector<std::string>& files,
                                          std::size_t timeline_points) {
  const contract::HeapModel model = chosen_heap_model(flags.heap_model);
  const heap::Programs programs =
      heap::open_programs({flags.elf.begin(), flags.elf.end()}, std::filesystem::current_path());
  heap::Programs unused = programs;
  std::vector<heap::HeapReport> reports;
  for (const std::string& file : files) {
    const std::string name = file == "-" ? "standard input" : file;
    heap::HeapAnalysis analysis({model, timeline_points});
    trace::Relay relay(analysis);
    trace::TraceReader reader(name, relay);
    trace::read_trace_file(file, reader);
    const trace::TraceInfo& trace = reader.finish();
    relay.catch_up(trace);
    if (trace.format == trace::TraceInfo::Format::none) {
      throw InputError(name + ": it holds no frame of the recorder, and is no mtrace log");
    }
    std::erase_if(unused, [&](const auto& program) { return heap::made_trace(*program, trace); });
    if (&file == &files.back() && !unused.empty()) {
      throw InputError(fmt::format("{}: {}", unused[0]->file().string(), mismatch_text(*unused[0], trace)));
    }
    reports.push_back(analysis.report(trace, heap::site_namer(trace, programs)));
  }
  return reports;
}

Bytes size_flag(const char* flag, const std::string& text) {
  return text.empty() ? 0 : contract::read_size_text(flag, text);
}

void tell_incomplete(const std::string& file, const model::HeapSummary& summary) {
  for (const std::string& problem : summary.problems) {
    tell(report::printable(fmt::format("{}: inconclusive: the trace is not complete: {}\n", file, problem)));
  }
}

}  // namespace memcontract::cli
