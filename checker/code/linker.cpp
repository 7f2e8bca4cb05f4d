#include "checker/code/linker.hpp"

#include <algorithm>

namespace memcontract::code {

Linker::Linker(Program linked) : program_(std::move(linked)) {
  for (support::Index i = 0; i < program_.symbols.size(); ++i) {
    const Symbol& symbol = program_.symbols[i];
    if (symbol.linkage != Linkage::local) by_link_name_.try_emplace(symbol.link_name, i);
  }
  for (support::Index i = 0; i < program_.places.size(); ++i) places_.try_emplace(program_.places[i], i);
  for (support::Index i = 0; i < program_.sizes.size(); ++i) sizes_.try_emplace(program_.sizes[i], i);
}

std::pair<support::Index, bool> Linker::resolve(const Symbol& symbol) {
  const auto fresh = static_cast<support::Index>(program_.symbols.size());
  if (symbol.linkage != Linkage::local) {
    const auto [entry, added] = by_link_name_.try_emplace(symbol.link_name, fresh);
    if (!added) {
      const Linkage known = program_.symbols[entry->second].linkage;
      const bool of_another_program = known == Linkage::external && symbol.linkage == Linkage::external;
      if (!of_another_program) return {entry->second, symbol.linkage > known};
    }
  }
  program_.symbols.emplace_back();
  return {fresh, true};
}

support::Index Linker::add_place(const Place& place) {
  const auto [entry, added] = places_.try_emplace(place, program_.places.size());
  if (added) program_.places.push_back(place);
  return entry->second;
}

support::Index Linker::add_size(const TypeSize& size) {
  const auto [entry, added] = sizes_.try_emplace(size, program_.sizes.size());
  if (added) program_.sizes.push_back(size);
  return entry->second;
}

void Linker::add(Program unit) {
  if (program_.symbols.empty()) {
    program_.pointer_bits = unit.pointer_bits;
    program_.target = unit.target;
  }
  std::vector<std::pair<support::Index, bool>> resolved;
  resolved.reserve(unit.symbols.size());
  for (const Symbol& symbol : unit.symbols) resolved.push_back(resolve(symbol));
  std::vector<support::Index> places(unit.places.size());
  std::ranges::transform(unit.places, places.begin(), [&](const Place& place) { return add_place(place); });
  std::vector<support::Index> sizes(unit.sizes.size());
  std::ranges::transform(unit.sizes, sizes.begin(), [&](const TypeSize& size) { return add_size(size); });

  for (support::Index i = 0; i < unit.symbols.size(); ++i) {
    const auto [index, is_chosen] = resolved[i];
    if (!is_chosen) continue;
    Symbol& symbol = program_.symbols[index] = std::move(unit.symbols[i]);
    symbol.place = places[symbol.place];
    for (ComputedValue& part : symbol.computed) part.place = places[part.place];
    for (Instruction& x : symbol.instructions) {
      if (x.op == Op::address) x.value = resolved[x.value].first;
      if (x.op == Op::type_size) x.value = sizes[x.value];
      if (x.op == Op::load || x.op == Op::store) x.value = places[x.value];
    }
  }
}

void Linker::add_models(const Program& library) {
  const auto known_linkage = [&](const Symbol& symbol) -> std::optional<Linkage> {
    const auto found = by_link_name_.find(symbol.link_name);
    if (found == by_link_name_.end() || symbol.linkage == Linkage::local) return std::nullopt;
    return program_.symbols[found->second].linkage;
  };
  Program needed{.pointer_bits = library.pointer_bits, .places = library.places, .sizes = library.sizes};
  std::map<support::Index, support::Index> renumbered;
  const auto need = [&](support::Index index) {
    const auto [entry, added] = renumbered.try_emplace(index, needed.symbols.size());
    if (!added) return entry->second;
    const Symbol& symbol = library.symbols[index];
    const bool has_source = known_linkage(symbol) > Linkage::declared;
    Symbol& copy = needed.symbols.emplace_back(has_source ? Symbol{.link_name = symbol.link_name} : symbol);
    copy.in_library = true;
    if (copy.linkage == Linkage::external) copy.linkage = Linkage::model;
    // The program's own name for it is the qualified one.
    if (known_linkage(symbol)) copy.name = program_.symbols[by_link_name_.at(symbol.link_name)].name;
    return entry->second;
  };
  for (support::Index i = 0; i < library.symbols.size(); ++i) {
    if (library.symbols[i].is_defined() && known_linkage(library.symbols[i]) == Linkage::declared) need(i);
  }
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows
  for (std::size_t next = 0; next < needed.symbols.size(); ++next) {
    std::vector<Instruction> instructions = std::move(needed.symbols[next].instructions);
    for (Instruction& x : instructions) {
      if (x.op == Op::address) x.value = need(static_cast<support::Index>(x.value));
    }
    needed.symbols[next].instructions = std::move(instructions);
  }
  if (!needed.symbols.empty()) add(std::move(needed));
}

Program with_models(Program program, const Program& library) {
  Program models = library;
  for (Symbol& symbol : models.symbols) {
    if (symbol.file.starts_with(added_folder))
      symbol = {.kind = symbol.kind, .link_name = symbol.link_name, .name = symbol.name};
  }
  Linker linker(std::move(program));
  linker.add_models(models);
  return linker.finish();
}

}  // namespace memcontract::code
