#include "checker/machine/traced_build.hpp"

#include <algorithm>

#include "checker/code/linker.hpp"

namespace memcontract::machine {
namespace {

code::Program with_c_library(const code::Program& program, const code::Program& library) {
  code::Linker linker(program);
  linker.add_models(library);
  return linker.finish();
}

}  // namespace

TracedBuild::TracedBuild(const code::CallGraph& calls, const code::Program& library,
                         std::vector<SymbolIdentity> symbols, std::vector<PlaceIdentity> places)
    : graph(calls),
      image(Image::traced(with_c_library(calls.program, library))),
      space(AddressSpace::of(calls.program.pointer_bits)),
      symbols_(std::move(symbols)),
      places_(std::move(places)) {
  const code::Program& program = image.program;
  symbols_.resize(program.symbols.size());
  for (support::Index index = 0; index < symbols_.size(); ++index) {
    const code::Symbol& own = symbol(index);
    // One build may name a part of the library itself, which the other only reaches through another part.
    if (!is_in_graph(index)) symbols_[index] = {.number = support::digest_of(own.link_name), .twin = &own};
    services_.push_back(own.is_function() ? service_of(own) : Service::none);
  }
  has_handler_.resize(symbols_.size());
  for (support::Index index = 0; index < graph.program.symbols.size(); ++index) {
    if (services_[index] != Service::set_jump && symbol(index).link_name != "__cxa_begin_catch") continue;
    for (const code::CodeRef call : graph.callers(index))
      has_handler_[call.symbol] = !symbol(call.symbol).in_library;
  }
  for (const code::Place& place : std::span(program.places).subspan(places_.size()))
    places_.push_back({.number = support::digest_of(place.name)});
}

bool TracedBuild::is_in_graph(support::Index index) const {
  return index < graph.program.symbols.size() &&
         graph.program.symbols[index].linkage == symbol(index).linkage;
}

bool TracedBuild::is_fixed(support::Index variable) const {
  return is_in_graph(variable) ? graph.memory.is_fixed(variable) : symbol(variable).is_constant;
}

bool TracedBuild::touches_heap(support::Index function) const {
  return is_in_graph(function) && (graph.effects(function).allocates || graph.effects(function).frees);
}

Word SymbolAddresses::of(const TracedBuild& build, support::Index symbol) {
  constexpr Word function_spacing = 4;
  const SymbolIdentity& identity = build.identity(symbol);
  if (const auto known = by_identity_.find(identity.number); known != by_identity_.end())
    return known->second;
  const code::Symbol& own = build.symbol(symbol);
  const Word gap = own.is_function() ? function_spacing : build.space.gap;
  const Word start = (taken_ + gap / 2) / gap * gap + gap;
  const Word end = start + std::max(own.size, identity.twin != nullptr ? identity.twin->size : 0) + gap;
  if (!build.space.is_of_symbol(build.space.symbols + end)) throw Stop("has too many variables to lay out");
  taken_ = end;
  return by_identity_[identity.number] = build.space.symbols + start;
}

}  // namespace memcontract::machine
