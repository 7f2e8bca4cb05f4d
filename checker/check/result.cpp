#include "checker/check/result.hpp"

#include <array>

namespace memcontract::check {

std::string_view item_kind_name(ItemKind kind) {
  constexpr std::array<std::string_view, 12> names = {"type",  "site",       "api",    "function",
                                                      "heap",  "price",      "script", "app",
                                                      "stack", "static-ram", "file",   "other"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string_view figure_name(ScriptCost::Figure figure) {
  constexpr std::array<std::string_view, 3> names = {"peak", "kept", "leak"};
  return names.at(static_cast<std::size_t>(figure));
}

std::optional<Bytes> Finding::growth() const {
  if (cost_was && cost_now) return *cost_now - *cost_was;
  if (was && now && about == ItemKind::heap) return *was - *now;
  if (was && now) return *now - *was;
  return cost_now;
}

Level level_of(const Finding& finding) {
  if (finding.waiver) return Level::waived;
  if (finding.severity == contract::Severity::error) return Level::error;
  return finding.severity == contract::Severity::warning ? Level::warning : Level::note;
}

}  // namespace memcontract::check
