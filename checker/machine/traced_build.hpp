// One of two builds that are traced on the same inputs, with what makes a thing the same in both: a function
// or a variable lies at one address, and a field is one input wherever each layout puts it.
#pragma once

#include <functional>
#include <optional>
#include <unordered_map>

#include "checker/code/call_graph.hpp"
#include "checker/machine/address_space.hpp"
#include "checker/machine/image.hpp"
#include "checker/machine/library.hpp"

namespace memcontract::machine {

struct SymbolIdentity {
  std::uint64_t number = 0;            ///< that it shares with its twin and with nothing else
  const code::Symbol* twin = nullptr;  ///< in the other build
  bool is_changed = false;
};

struct PlaceIdentity {
  support::Digest number = 0;
  /// From its offset to the release's; unset if the other build has no such place.
  std::optional<std::int64_t> shift = 0;
};

class TracedBuild {
 public:
  /// The identities are by the symbols and places of the graph's program. What that calls of the C library
  /// is taken from `library`, and comes after them.
  TracedBuild(const code::CallGraph& calls, const code::Program& library, std::vector<SymbolIdentity> symbols,
              std::vector<PlaceIdentity> places);

  [[nodiscard]] const code::Symbol& symbol(support::Index index) const {
    return image.program.symbols[index];
  }
  [[nodiscard]] const SymbolIdentity& identity(support::Index symbol) const { return symbols_[symbol]; }
  [[nodiscard]] const PlaceIdentity& place_identity(support::Index place) const { return places_[place]; }
  [[nodiscard]] Service service(support::Index function) const { return services_[function]; }
  /// Whether the graph has it as it is here, which it has not for the machine's C library.
  [[nodiscard]] bool is_in_graph(support::Index symbol) const;
  /// Whether a variable always has its initial value.
  [[nodiscard]] bool is_fixed(support::Index variable) const;
  /// Whether a function can take from a heap or give to one.
  [[nodiscard]] bool touches_heap(support::Index function) const;
  /// Whether a function of the firmware's own calls setjmp(), or catches exceptions.
  [[nodiscard]] bool has_handler(support::Index function) const { return has_handler_[function]; }

  const code::CallGraph& graph;
  const Image image;
  const AddressSpace space;

 private:
  std::vector<SymbolIdentity> symbols_;
  std::vector<PlaceIdentity> places_;
  std::vector<Service> services_;
  std::vector<bool> has_handler_;
};

/// Gives addresses to the symbols of both builds as runs come to them, since 16 bits have no room for all.
class SymbolAddresses {
 public:
  /// Throws Stop if there is no room.
  Word of(const TracedBuild& build, support::Index symbol);

 private:
  std::unordered_map<std::uint64_t, Word> by_identity_;
  Word taken_ = 0;
};

}  // namespace memcontract::machine
