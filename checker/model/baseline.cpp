#include "checker/model/baseline.hpp"

#include <cctype>
#include <cstring>

namespace memcontract::model {
namespace {

/// The version's numbers, and what follows a hyphen that comes between a digit and a letter.
std::pair<std::string, std::string> split_version(std::string_view name) {
  const auto digit = [&](std::size_t i) { return std::isdigit(static_cast<unsigned char>(name[i])) != 0; };
  if (name.size() > 1 && (name[0] == 'v' || name[0] == 'V') && digit(1)) name.remove_prefix(1);
  for (std::size_t i = 1; i + 1 < name.size(); ++i) {
    if (name[i] == '-' && digit(i - 1) && !digit(i + 1)) {
      return {std::string(name.substr(0, i)), std::string(name.substr(i))};
    }
  }
  return {std::string(name), ""};
}

}  // namespace

Baseline freeze(const contract::Contract& contract, const contract::Target& target, Snapshot snapshot) {
  return {.target = target.name,
          .heap = target.heap,
          .allocators = contract.allocators,
          .promises = target.types,
          .limits = limits_of(contract, target, snapshot),
          .snapshot = std::move(snapshot)};
}

bool release_before(std::string_view a, std::string_view b) {
  const auto [a_version, a_preview] = split_version(a);
  const auto [b_version, b_preview] = split_version(b);
  if (const int order = strverscmp(a_version.c_str(), b_version.c_str())) return order < 0;
  if (a_preview.empty() != b_preview.empty()) return b_preview.empty();
  if (const int order = strverscmp(a_preview.c_str(), b_preview.c_str())) return order < 0;
  return a < b;
}

}  // namespace memcontract::model
