#include "checker/check/ram_details.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "checker/check/advice.hpp"

namespace memcontract::check {
namespace {

/// By what a message calls each symbol, and each section's bytes that belong to none.
std::map<std::string, Bytes> sizes_by_name(const model::StaticRam& ram) {
  std::map<std::string, Bytes> sizes;
  for (const model::RamSection& section : ram.sections) {
    if (section.shared_bytes == section.size) continue;
    Bytes rest = section.own_bytes();
    for (const model::RamSymbol& symbol : section.symbols) {
      if (symbol.is_heap) continue;
      sizes[fmt::format("'{}'{}", symbol.name, symbol.file.empty() ? "" : " of " + symbol.file)] +=
          symbol.size;
      rest -= symbol.size;
    }
    sizes["what no symbol covers in " + section.name] += std::max(rest, Bytes{0});
  }
  return sizes;
}

}  // namespace

GrowthList ram_growth(const model::StaticRam& was, const model::StaticRam& now) {
  std::map<std::string, Bytes> before = sizes_by_name(was);
  GrowthList by_growth;
  for (const auto& [what, size] : sizes_by_name(now)) {
    const Bytes old = before[what];
    if (size <= old) continue;
    const std::string history = old > 0                ? fmt::format(", and took {}", old)
                                : was.sections.empty() ? ""
                                                       : ", and is new";
    by_growth.emplace(size - old, fmt::format("{} takes {}{}", what, bytes_text(size), history));
  }
  return by_growth;
}

std::vector<Remark> growth_remarks(const GrowthList& growth) {
  std::vector<Remark> details;
  details.reserve(growth.size());
  for (const auto& [bytes, text] : growth) details.push_back({.message = text});
  shorten(details);
  return details;
}

std::vector<Remark> ram_details(const model::StaticRam& was, const model::StaticRam& now) {
  return growth_remarks(ram_growth(was, now));
}

Finding stack_finding(const model::Stack& stack, Bytes was) {
  Finding finding = {.about = ItemKind::stack,
                     .subject = stack.name,
                     .was = was,
                     .now = stack.bytes,
                     .file = stack.path.front().file,
                     .line = stack.path.front().line};
  for (const model::StackFrame& frame : stack.path) {
    finding.details.push_back({frame.file, frame.line,
                               fmt::format("{}() takes {}{}", frame.function, bytes_text(frame.bytes),
                                           frame.file.empty() ? ", as `library_stack` says" : "")});
  }
  return finding;
}

std::vector<Remark> unbounded_causes(const model::Stack& stack) {
  constexpr std::size_t most = 5;
  std::vector<Remark> causes;
  for (const model::Problem& cause : std::span(stack.unbounded).first(std::min(most, stack.unbounded.size())))
    causes.push_back({cause.file, cause.line, cause.message});
  if (!stack.unknown.empty()) {
    causes.push_back({.message = fmt::format(
                          "the build has no source for {}; give the stack of each under `library_stack`",
                          fmt::join(stack.unknown, ", "))});
  }
  return causes;
}

}  // namespace memcontract::check
