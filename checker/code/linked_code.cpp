#include "checker/code/linked_code.hpp"

#include <algorithm>

namespace memcontract::code {
namespace {

bool has_symbol_in(const Symbol& symbol, const model::Link& link) {
  if (!symbol.is_defined() || link.other_sources.contains(symbol.file)) return false;
  // Compilers name constructors as they please, and a wrapper has been given the name that it stands for.
  return symbol.runs_at_start || link.find(symbol.link_name) != nullptr ||
         link.find("__wrap_" + symbol.link_name) != nullptr;
}

bool is_link_of(const Program& program, const model::Link& link) {
  return std::ranges::any_of(program.symbols, [&](const Symbol& symbol) {
    return symbol.is_function() && symbol.linkage > Linkage::model && link.find(symbol.link_name) != nullptr;
  });
}

}  // namespace

std::vector<support::Index> named_from(const Program& program, std::vector<support::Index> entries) {
  std::vector<bool> is_named(program.symbols.size());
  std::vector<support::Index> named;
  const auto add = [&](support::Index symbol) {
    if (!is_named[symbol]) named.push_back(symbol);
    is_named[symbol] = true;
  };
  std::ranges::for_each(entries, add);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows
  for (std::size_t next = 0; next < named.size(); ++next) {
    for (const Instruction& x : program.symbols[named[next]].instructions) {
      if (x.op == Op::address) add(static_cast<support::Index>(x.value));
    }
  }
  return named;
}

std::vector<bool> linked_symbols(const Program& program, const model::Link* link,
                                 const std::vector<support::Index>& apis) {
  const bool is_known = link != nullptr && is_link_of(program, *link);
  std::vector<bool> linked(program.symbols.size(), !is_known);
  if (!is_known) return linked;
  std::vector<support::Index> entries;
  for (support::Index index = 0; index < program.symbols.size(); ++index) {
    if (has_symbol_in(program.symbols[index], *link)) entries.push_back(index);
  }
  // An app has its own copy of an inline API, and link-time optimisation can give it one of any.
  std::ranges::copy_if(apis, std::back_inserter(entries), [&](support::Index api) {
    return program.symbols[api].is_inline || link->is_optimised_as_one;
  });
  for (const support::Index symbol : named_from(program, std::move(entries))) linked[symbol] = true;
  return linked;
}

}  // namespace memcontract::code
