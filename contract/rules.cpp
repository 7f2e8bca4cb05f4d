#include "contract/rules.hpp"

#include <array>

namespace memcontract::contract {

std::string_view severity_name(Severity severity) {
  constexpr std::array<std::string_view, 4> names = {"off", "note", "warning", "error"};
  return names.at(static_cast<std::size_t>(severity));
}

}  // namespace memcontract::contract
