#include "checker/check/engine_doubts.hpp"

#include <algorithm>

namespace memcontract::check {
namespace {

bool lists(const std::vector<model::EnginePlace>& functions, const std::string& name,
           const std::string& file) {
  const auto found = std::ranges::lower_bound(functions, model::EnginePlace{name, file});
  return found != functions.end() && found->name == name && found->file == file;
}

}  // namespace

bool is_left_to_scripts(const Release& release, const std::string& function, const std::string& file) {
  const model::ScriptComparison* runs = release.scripts();
  return runs != nullptr && (lists(runs->functions, function, file) || lists(runs->tried, function, file));
}

void settle_engine_doubts(Release& release) {
  const model::ScriptComparison* runs = release.scripts();
  if (runs == nullptr) return;
  compare::CodeChanges& changes = release.changes;
  const auto judgement_of = [&](const std::string& function, const std::string& file) {
    if (!lists(runs->tried, function, file))
      return Judgement{Outcome::not_covered, "no script runs all of the change with its old result"};
    return runs->dearer.empty() ? Judgement{Basis::tried, "scripts ran the change, and none costs more"}
                                : Judgement{Outcome::unproved, "scripts ran the change, and some cost more"};
  };
  std::map<std::pair<std::string, std::string>, int> untried;
  for (const model::EnginePlace& function : runs->untried) {
    if (lists(runs->functions, function.name, function.file) && release.both_read(function.file))
      untried[{function.name, function.file}] = function.line;
  }
  const auto is_taken_over = [&](const std::string& function, const std::string& file, int line) {
    if (!is_left_to_scripts(release, function, file)) return false;
    if (!lists(runs->tried, function, file) && release.both_read(file))
      untried.try_emplace({function, file}, line);
    return true;
  };
  std::erase_if(changes.unproved, [&](const compare::Unknown& doubt) {
    return is_taken_over(doubt.place.function, doubt.place.file, doubt.place.line);
  });
  std::erase_if(changes.new_sites,
                [&](const Allocation& site) { return is_taken_over(site.function, site.file, site.line); });
  for (auto& [place, judgement] : changes.site_outcomes) {
    if (judgement.outcome == Outcome::unproved && is_left_to_scripts(release, place.function, place.file))
      judgement = judgement_of(place.function, place.file);
  }
  for (auto& [place, judgement] : changes.functions) {
    const bool is_open = judgement.outcome == Outcome::unproved || judgement.outcome == Outcome::not_covered;
    if (is_open && is_left_to_scripts(release, place.function, place.file))
      judgement = judgement_of(place.function, place.file);
  }
  for (auto& [name, judgement] : changes.api_outcomes) {
    const Api* api = release.now.snapshot().find_api(name);
    if (judgement.outcome != Outcome::unproved || api == nullptr ||
        !is_left_to_scripts(release, name, api->file))
      continue;
    judgement = lists(runs->tried, name, api->file)
                    ? judgement_of(name, api->file)
                    : Judgement{Outcome::not_covered, "it is the engine's own, which is judged by scripts"};
  }
  for (const auto& [function, line] : untried)
    release.untried.push_back({function.first, function.second, line});
}

}  // namespace memcontract::check
