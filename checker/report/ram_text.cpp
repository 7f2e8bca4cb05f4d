// `explain` as text for RAM outside the heap: static RAM by section and symbol, and the deepest path of a
// stack.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "checker/report/text.hpp"
#include "checker/report/words.hpp"

namespace memcontract::report {

std::string static_ram_text(const model::StaticRam& ram) {
  constexpr std::size_t most = 12;
  std::string text = fmt::format("Static RAM: {} (data {}, bss {}", support::count_text(ram.bytes, "byte"),
                                 ram.data, ram.bss);
  Bytes in_heaps = 0;
  Bytes shared = 0;
  for (const model::RamSection& section : ram.sections) {
    in_heaps += section.heap_bytes;
    shared += section.shared_bytes;
  }
  if (const Bytes code = ram.bytes + in_heaps + shared - ram.data - ram.bss; code > 0)
    text += fmt::format(", and {} that `size` counts as text", code);
  if (in_heaps > 0) text += fmt::format(", less {} of heaps", in_heaps);
  if (shared > 0) text += fmt::format(", less {} of overlays and mirrors", shared);
  text += ")\n";
  for (const model::RamRegion& region :
       ram.regions.size() > 1 ? ram.regions : std::vector<model::RamRegion>()) {
    Bytes bytes = 0;
    for (const model::RamSection& section : ram.sections)
      bytes += section.address && region.holds(*section.address) ? section.own_bytes() : 0;
    text += fmt::format("  {} in {}\n", support::bytes_text(bytes), region.name);
  }
  for (const model::RamSection& section : ram.sections) {
    text += fmt::format("{:>9}  {}{}\n", section.size, section.name,
                        section.shared_bytes > 0
                            ? fmt::format(", of which {} are another section's", section.shared_bytes)
                            : "");
    Bytes rest = section.size;
    for (const model::RamSymbol& symbol :
         std::span(section.symbols).first(std::min(most, section.symbols.size()))) {
      text +=
          fmt::format("{:>13}  {}{}{}\n", symbol.size, symbol.name,
                      symbol.file.empty() ? "" : " (" + symbol.file + ")", symbol.is_heap ? ", a heap" : "");
      rest -= symbol.size;
    }
    if (rest <= 0) continue;
    text +=
        fmt::format("{:>13}  ({})\n", rest,
                    section.symbols.size() > most
                        ? support::count_text(section.symbols.size() - most, "smaller symbol") + ", and gaps"
                        : "no symbol");
  }
  return printable(text);
}

std::string heap_line(const model::Heap& heap) {
  if (!heap.formula.empty())
    return fmt::format("heap '{}': {} bytes, {}\n", heap.name, heap.formula, heap.source);
  const std::string items = heap.is_pool() ? fmt::format("{} of '{}' in ", heap.items(), heap.item) : "";
  return fmt::format("heap '{}': {}{}, {}\n", heap.name, items, support::bytes_text(heap.bytes), heap.source);
}

std::string stack_text(const model::Stack& stack) {
  std::string text = fmt::format("Stack of {}(): {} {}, on this path:\n", stack.name,
                                 stack.bounded ? "at most" : "unbounded; at least",
                                 support::count_text(stack.bytes, "byte"));
  for (const model::StackFrame& frame : stack.path) {
    text += fmt::format("{:>9}  {}() ({})\n", frame.bytes, frame.function,
                        frame.file.empty() ? "library_stack" : fmt::format("{}:{}", frame.file, frame.line));
  }
  if (!stack.bounded) text += "Unbounded because:\n";
  for (const model::Problem& cause : stack.unbounded)
    text += fmt::format("  {}{}\n", place_text(cause.file, cause.line), cause.message);
  if (!stack.unknown.empty())
    text += fmt::format("  the build has no source, and `library_stack` no size, for {}\n",
                        fmt::join(stack.unknown, ", "));
  return printable(text);
}

}  // namespace memcontract::report
