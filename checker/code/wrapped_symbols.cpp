#include <algorithm>
#include <set>

#include "checker/code/link_passes.hpp"

namespace memcontract::code {
namespace {

using support::Index;

constexpr std::string_view wrapper_prefix = "__wrap_";

template <class Test>
bool names_any(const Symbol& user, const Test& test) {
  return std::ranges::any_of(user.instructions,
                             [&](const Instruction& x) { return x.op == Op::address && test(x.value); });
}

void redirect(Symbol& user, Index from, Index to) {
  for (Instruction& x : user.instructions) {
    if (x.op == Op::address && x.value == from) x.value = to;
  }
}

/// The files of memcontract's recorder, whose wrappers only watch.
std::set<std::string> recorder_files(const Program& program) {
  std::set<std::string> files;
  const auto is_of_recorder = [&](Index named) {
    return program.symbols[named].is_function() && program.symbols[named].name.starts_with("memcontract_");
  };
  for (const Symbol& symbol : program.symbols) {
    if (names_any(symbol, is_of_recorder)) files.insert(symbol.file);
  }
  return files;
}

Index find_global(const Program& program, const std::string& link_name) {
  const auto found = std::ranges::find_if(program.symbols, [&](const Symbol& symbol) {
    return symbol.linkage != Linkage::local && symbol.link_name == link_name;
  });
  return found == program.symbols.end() ? support::no_index : found - program.symbols.begin();
}

void follow_wrapper(Program& program, Index wrapper) {
  std::vector<Symbol>& symbols = program.symbols;
  const std::string name = symbols[wrapper].link_name.substr(wrapper_prefix.size());
  const Index real = find_global(program, "__real_" + name);
  const Index wrapped = find_global(program, name);
  const auto rename = [&](Index index) {
    symbols[index].link_name = name;
    symbols[index].name = wrapped != support::no_index ? symbols[wrapped].name : name;
  };
  const bool passes_calls_on =
      real != support::no_index || names_any(symbols[wrapper], [&](Index named) { return named == wrapped; });
  if (wrapped == support::no_index) return rename(passes_calls_on ? real : wrapper);
  // It may be a test's mock in another program, which must hide neither an allocator nor a function's code.
  if (!passes_calls_on && symbols[wrapped].is_defined()) return;
  for (Index index = 0; index < symbols.size(); ++index) {
    // A linker leaves alone the calls inside the file that defines the function.
    const bool is_beside_it = symbols[wrapped].is_defined() && symbols[index].file == symbols[wrapped].file;
    if (index != wrapper && !is_beside_it) redirect(symbols[index], wrapped, wrapper);
    redirect(symbols[index], real, wrapped);
  }
  if (passes_calls_on) return;
  rename(wrapper);
  symbols[wrapped].link_name = symbols[wrapped].name = "__real_" + name;
}

}  // namespace

void follow_wrapped_symbols(Program& program) {
  std::vector<Index> wrappers;
  for (Index index = 0; index < program.symbols.size(); ++index) {
    const Symbol& symbol = program.symbols[index];
    if (symbol.is_read() && symbol.linkage != Linkage::local && symbol.link_name.starts_with(wrapper_prefix))
      wrappers.push_back(index);
  }
  if (wrappers.empty()) return;
  const std::set<std::string> watching = recorder_files(program);
  for (const Index wrapper : wrappers) {
    if (!watching.contains(program.symbols[wrapper].file)) follow_wrapper(program, wrapper);
  }
}

}  // namespace memcontract::code
