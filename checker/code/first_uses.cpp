#include "checker/code/first_uses.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <sstream>

#include "contract/libraries.hpp"

namespace memcontract::code {
namespace {

std::string c_library_of(const Program& program, const contract::HeapModel& heap) {
  if (program.target.find("linux") != std::string::npos) return "glibc";
  if (program.target.starts_with("avr")) return "avr-libc";
  if (heap.name.starts_with("picolibc")) return "picolibc";
  return heap.name == "newlib" ? "newlib" : "newlib-nano";
}

std::set<std::string> words_of(const std::string& line) {
  std::istringstream text(line);
  return {std::istream_iterator<std::string>(text), {}};
}

/// As "%.1f" does, and not "100%%full".
bool converts_real(std::string_view format) {
  for (std::size_t at = format.find('%'); at < format.size(); at = format.find('%', at + 1)) {
    at = format.find_first_not_of("-+#*.0123456789lL", at + 1);
    if (at == std::string_view::npos) break;
    if (std::string_view("aAeEfFgG").find(format[at]) != std::string_view::npos) return true;
  }
  return false;
}

bool passes_real_format(const Program& program, CodeRef call) {
  const Symbol& caller = program.symbols[call.symbol];
  return std::ranges::any_of(caller.arguments(call.instruction), [&](support::Index argument) {
    const Instruction& x = caller.instructions[argument];
    return x.op == Op::address && program.symbols[x.value].is_constant &&
           converts_real(program.symbols[x.value].bytes);
  });
}

/// The calls that give a format for a real number to one of these, or to a variadic function that leads to
/// one.
std::vector<CodeRef> real_formats(const CallGraph& graph, const std::vector<support::Index>& formatters) {
  const std::vector<support::Index> distances = calls_until(graph, formatters);
  std::vector<CodeRef> found;
  for (support::Index function = 0; function < distances.size(); ++function) {
    const bool hands_on =
        distances[function] != support::no_index && graph.program.symbols[function].pushes_arguments;
    if (distances[function] != 0 && !hands_on) continue;
    std::ranges::copy_if(graph.callers(function), std::back_inserter(found),
                         [&](CodeRef call) { return passes_real_format(graph.program, call); });
  }
  return found;
}

std::vector<support::Index> sourceless_functions(const Program& program, const std::set<std::string>& names) {
  std::vector<support::Index> found;
  for (support::Index index = 0; index < program.symbols.size(); ++index) {
    if (!program.symbols[index].is_defined() && names.contains(program.symbols[index].link_name))
      found.push_back(index);
  }
  return found;
}

}  // namespace

std::vector<support::Index> calls_until(const CallGraph& graph, std::vector<support::Index> functions) {
  std::vector<support::Index> distances(graph.program.symbols.size(), support::no_index);
  for (const support::Index function : functions) distances[function] = 0;
  for (std::size_t next = 0; next < functions.size(); ++next) {
    for (const CodeRef caller : graph.callers(functions[next])) {
      if (distances[caller.symbol] != support::no_index) continue;
      distances[caller.symbol] = distances[functions[next]] + 1;
      functions.push_back(caller.symbol);
    }
  }
  return distances;
}

std::vector<LibraryState> library_states(const CallGraph& graph, const contract::HeapModel& heap) {
  const std::string library = c_library_of(graph.program, heap);
  std::vector<LibraryState> states;
  std::istringstream text{std::string(contract::allocation_free_functions())};
  for (std::string heading, names; std::getline(text, heading);) {
    if (!heading.starts_with("#once ") || !std::getline(text, names)) continue;
    const std::size_t colon = heading.find(": ");
    const std::set<std::string> traits = words_of(heading.substr(0, colon));
    if (!traits.contains(library)) continue;
    const std::string name = heading.substr(colon + 2);
    if (states.empty() || states.back().name != name) states.push_back({name, traits.contains("shared")});
    const auto add = std::back_inserter(states.back().uses);
    const std::vector<support::Index> functions = sourceless_functions(graph.program, words_of(names));
    if (traits.contains("reals")) {
      std::ranges::copy(real_formats(graph, functions), add);
    } else {
      for (const support::Index function : functions) std::ranges::copy(graph.callers(function), add);
    }
  }
  return states;
}

}  // namespace memcontract::code
