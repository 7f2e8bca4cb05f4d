#include "checker/heap/sites.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/heap/wrappers.hpp"

namespace memcontract::heap {
namespace {

bool is_module(const extract::ProgramSymbols& program, const trace::TraceModule& module,
               const trace::TraceInfo& trace) {
  if (trace.format == trace::TraceInfo::Format::mtrace) return program.file().filename() == module.name;
  return !module.build_id.empty() && program.build_id() == module.build_id;
}

/// The innermost call that is not a wrapper's own, if the wrappers were inlined.
extract::CodePlace real_caller(const std::vector<extract::CodePlace>& calls) {
  const auto caller = std::ranges::find_if_not(calls, is_allocator_wrapper, &extract::CodePlace::function);
  return caller == calls.end() || caller->function.empty() ? calls.front() : *caller;
}

}  // namespace

Programs open_programs(const std::vector<std::filesystem::path>& files, const std::filesystem::path& root) {
  Programs programs;
  for (const std::filesystem::path& file : files)
    programs.push_back(std::make_shared<extract::ProgramSymbols>(file, root));
  return programs;
}

bool made_trace(const extract::ProgramSymbols& program, const trace::TraceInfo& trace) {
  return is_module(program, {.build_id = trace.build_id}, trace) ||
         std::ranges::any_of(trace.modules,
                             [&](const auto& entry) { return is_module(program, entry.second, trace); });
}

SiteNamer site_namer(const trace::TraceInfo& trace, const Programs& programs) {
  return [&trace, programs](trace::Address site, model::BlockGroup& group) {
    trace::TraceModule module{.build_id = trace.build_id};
    trace::Address address = site - trace.load_bias;
    if (const auto below = std::make_reverse_iterator(trace.modules.upper_bound(site));
        below != trace.modules.rend() && site < below->second.end) {
      module = below->second;
      address = site - below->first;
    }
    const auto program =
        std::ranges::find_if(programs, [&](const auto& one) { return is_module(*one, module, trace); });
    if (program != programs.end()) {
      // glibc's log counts from where the program is loaded, which is not 0 unless it can be moved.
      const bool is_offset = trace.format == trace::TraceInfo::Format::mtrace;
      extract::CodePlace place = real_caller(
          (*program)->calls_at(is_offset ? (*program)->code_address(address).value_or(address) : address));
      group.function = std::move(place.function);
      group.file = std::move(place.file);
      group.line = place.line;
    }
    if (const auto name = trace.site_names.find(site);
        group.function.empty() && name != trace.site_names.end()) {
      group.function = name->second;
    }
    if (group.function.empty()) {
      group.address = fmt::format("{}{}{:#x}", module.name, module.name.empty() ? "" : "+", address);
    }
  };
}

}  // namespace memcontract::heap
