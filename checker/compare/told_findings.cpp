// One edit is one finding. What another finding tells of is set apart, and not dropped: once that one is
// waived, whatever it did not accept has to come out.
#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "checker/compare/findings.hpp"

namespace memcontract::compare {
namespace {

/// By file and name, the functions below an API whose growth no type, site or path accounts for. Any change
/// among them may be its cause.
std::map<std::pair<std::string, std::string>, std::string> suspects(const Findings& found) {
  const CodeChanges& changes = found.changes;
  std::set<std::string> explained;
  for (const Told& told : changes.told) {
    if (is_more(told.verdict)) explained.insert(told.teller);
  }
  std::map<std::string, std::vector<support::Index>> apis_by_cause;
  for (std::size_t i = 0; i < changes.apis.size(); ++i) {
    const ApiGrowth& growth = changes.apis[i];
    if (growth.types.empty() && growth.sites.empty() && !explained.contains(growth.responsible.function))
      std::ranges::copy(found.grown_apis[i], std::back_inserter(apis_by_cause[growth.responsible.function]));
  }
  std::map<std::pair<std::string, std::string>, std::string> tellers;
  for (const auto& [cause, apis] : apis_by_cause) {
    for (const support::Index function : found.builds.graph(Side::now).reach(apis)) {
      const code::Symbol& symbol = found.builds.symbol(Side::now, function);
      tellers.try_emplace({symbol.file, symbol.name}, cause);
    }
  }
  return tellers;
}

/// Gives each doubt the digest of its function, and notes the functions that were renamed.
void note_versions(Findings& found) {
  std::map<std::pair<std::string_view, std::string_view>, support::Hasher> versions;
  for (support::Index index = 0; index < found.in_scope.size(); ++index) {
    const code::Symbol& symbol = found.builds.symbol(Side::now, index);
    if (!symbol.is_function() || !symbol.is_defined()) continue;
    versions[{symbol.file, symbol.name}]
        .add(symbol.source_digest)
        .add(symbol.omitted)
        .add(symbol.omitted_definitions);
    const support::Index twin = found.builds.matching.counterpart(Side::now, index);
    if (twin != support::no_index && found.builds.symbol(Side::then, twin).name != symbol.name)
      found.changes.former_names[symbol.name] = found.builds.symbol(Side::then, twin).name;
  }
  for (auto* doubts : {&found.changes.unproved, &found.changes.unread}) {
    for (Unknown& doubt : *doubts) doubt.code = versions[{doubt.place.file, doubt.place.function}].digest();
  }
}

}  // namespace

void Findings::add_doubt(Unknown doubt) {
  if (doubt.effects.empty()) {
    static const std::regex line(R"(line \d+)");
    const support::Digest words = support::digest_of(std::regex_replace(doubt.change, line, ""));
    doubt.effects = {{.label = "doubt",
                      .amount = fmt::format("0x{:04x}", words & 0xffff),
                      .place = doubt.place,
                      .is_sure = false}};
  }
  const auto [entry, is_first] =
      doubted.try_emplace({doubt.place.file, doubt.place.function}, changes.unproved.size());
  if (is_first) return changes.unproved.push_back(std::move(doubt));
  std::vector<Effect>& known = changes.unproved[entry->second].effects;
  std::ranges::copy_if(doubt.effects, std::back_inserter(known), [before = known](const Effect& effect) {
    return std::ranges::count(before, effect.amount, &Effect::amount) == 0;
  });
}

void set_apart_told_doubts(Findings& found) {
  CodeChanges& changes = found.changes;
  note_versions(found);
  std::set<std::string> grown;
  for (const More& path : changes.paths) grown.insert(path.place.function);
  // Each is among the effects of its function.
  std::erase_if(changes.new_sites,
                [&](const model::Allocation& site) { return grown.contains(site.function); });
  for (const ApiGrowth& growth : changes.apis) {
    if (growth.types.empty() && growth.sites.empty()) grown.insert(growth.responsible.function);
  }
  for (const SiteGrowth& growth : changes.sites) grown.insert(growth.now.front().function);
  for (const HeapMove& move : changes.moves) grown.insert(move.place.function);
  const auto tellers = suspects(found);
  std::erase_if(changes.unproved, [&](const Unknown& doubt) {
    const std::string& function = doubt.place.function;
    const auto above = tellers.find({doubt.place.file, function});
    if (!grown.contains(function) && above == tellers.end()) return false;
    changes.told.push_back({doubt, grown.contains(function) ? function : above->second});
    return true;
  });
}

}  // namespace memcontract::compare
