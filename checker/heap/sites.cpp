#include "checker/heap/sites.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace memcontract::heap {
namespace {

bool is_module(const extract::ProgramSymbols& program, const trace::TraceModule& module,
               const trace::TraceInfo& trace) {
  if (trace.format == trace::TraceInfo::Format::mtrace) return program.file().filename() == module.name;
  return !module.build_id.empty() && program.build_id() == module.build_id;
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
      extract::CodePlace place = (*program)->caller_at(address);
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
