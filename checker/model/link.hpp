// What the symbol table of the linked program says. It holds for this build alone, and is never stored: a
// release keeps all of its code, and only today's link decides what of it can cost.
#pragma once

#include <map>
#include <set>
#include <string>

#include "checker/support/hash.hpp"
#include "checker/support/units.hpp"

namespace memcontract::model {

struct Link {
  struct Symbol {
    Bytes address = 0;
    Bytes size = 0;  ///< 0 for one that the linker's script defines
  };

  /// By name, without what a compiler adds to that of a copy or a static. Of namesakes, a global one.
  std::map<std::string, Symbol, std::less<>> symbols;
  /// The entries of the database that are not in the program, each as its object file and its source.
  std::set<std::string> other_objects;
  std::set<std::string> other_sources;  ///< those that have no object file in it
  bool is_optimised_as_one = false;     ///< with -flto, so that any function may have been inlined
  support::Digest digest = 0;

  [[nodiscard]] const Symbol* find(std::string_view name) const {
    const auto found = symbols.find(name.substr(0, name.find('.', 1)));
    return found == symbols.end() ? nullptr : &found->second;
  }
};

}  // namespace memcontract::model
