#include "checker/check/engine_doubts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "checker/check/code_changes.hpp"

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

bool is_tried_by_scripts(const Release& release, const compare::CodePlace& place) {
  return release.scripts() != nullptr && lists(release.scripts()->tried, place.function, place.file);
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
  // An engine's values are tagged words, so one that a run made up can mean another value in each build.
  std::erase_if(changes.apis, [&](const compare::ApiGrowth& growth) {
    if (!growth.types.empty() || !growth.sites.empty() || growth.witness.inputs.empty() ||
        !is_left_to_scripts(release, growth.responsible.function, growth.responsible.file) ||
        std::ranges::any_of(changes.told, [&](const compare::Told& told) {
          return told.teller == growth.responsible.function && is_more(told.verdict);
        }))
      return false;
    changes.unproved.emplace_back(growth.api,
                                  fmt::format("takes {} bytes{}, and took {}", growth.now,
                                              model::inputs_text(growth.witness), growth.was),
                                  "no script shows that an app can pass that");
    changes.api_outcomes.insert_or_assign(growth.api.function,
                                          Judgement{Outcome::unproved, changes.unproved.back().reason});
    return true;
  });
  // In an engine, a new test most often mends what crashed or gave a wrong result. A block that is given back
  // costs only if it raises the peak of a whole script.
  std::erase_if(changes.paths, [&](const compare::More& path) {
    if (!(path.is_behind_new_test || path.is_given_back) ||
        !is_left_to_scripts(release, path.place.function, path.place.file))
      return false;
    compare::Unknown& doubt =
        changes.unproved.emplace_back(path.place, path.change, "no script shows that an app can get there");
    doubt.asks_for_more = true;
    doubt.effects = path.effects;
    for (auto& [place, judgement] : changes.functions) {
      if (place.function == path.place.function)
        judgement = {Outcome::unproved, changes.unproved.back().reason};
    }
    return true;
  });
  // That an old function asks for more is worth a warning where no script can say what it costs.
  std::set<std::string> warned;
  const auto is_settled = [&](const compare::CodePlace& place, bool asks_for_more) {
    if (!asks_for_more || lists(runs->tried, place.function, place.file))
      return is_taken_over(place.function, place.file, place.line);
    warned.insert(place.function);
    return false;
  };
  std::erase_if(changes.unproved,
                [&](const compare::Unknown& doubt) { return is_settled(doubt.place, doubt.asks_for_more); });
  std::erase_if(changes.new_sites, [&](const Allocation& site) {
    const auto is_its_old_function = [&](const compare::ChangedFunction& each) {
      return each.place.function == site.function && each.judgement.outcome == Outcome::unproved;
    };
    return is_settled(place_of(site), std::ranges::any_of(changes.functions, is_its_old_function));
  });
  std::erase_if(untried, [&](const auto& entry) { return warned.contains(entry.first.first); });
  for (auto& [place, judgement] : changes.site_outcomes) {
    if (judgement.outcome == Outcome::unproved && is_left_to_scripts(release, place.function, place.file))
      judgement = judgement_of(place.function, place.file);
  }
  for (auto& [place, judgement] : changes.functions) {
    const bool is_open = judgement.outcome == Outcome::unproved || judgement.outcome == Outcome::not_covered;
    if (is_open && !warned.contains(place.function) &&
        is_left_to_scripts(release, place.function, place.file))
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
