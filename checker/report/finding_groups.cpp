#include "checker/report/finding_groups.hpp"

#include <map>
#include <tuple>

namespace memcontract::report {

std::vector<Entry> merge_releases(const std::vector<check::Finding>& findings) {
  std::vector<Entry> entries;
  const auto key = [](const check::Finding& f) {
    return std::tuple(f.target, f.rule, f.subject, f.file, f.line, f.severity, f.now,
                      f.waiver ? f.waiver->position.line : 0, f.release.empty() ? f.message : "");
  };
  std::map<decltype(key({})), std::size_t> places;
  for (const check::Finding& finding : findings) {
    const auto [place, added] = places.emplace(key(finding), entries.size());
    if (added) {
      entries.push_back({&finding});
    } else if (finding.release != entries[place->second].finding->release) {
      entries[place->second].repeats.push_back(&finding);
    }
  }
  return entries;
}

std::vector<Group> group_by_cause(const std::vector<Entry>& entries) {
  std::vector<Group> groups;
  const auto key = [](const check::Finding& f) {
    const check::Remark origin = f.cause ? f.cause->remark : check::Remark{f.file, f.line};
    // An API that grew through a type is one of that type's effects.
    const std::string rule = f.cause && f.rule == "api-grew" ? "type-grew" : f.rule;
    return std::tuple(f.target, rule, f.release, f.severity, f.cause ? f.cause->subject : f.subject,
                      origin.file, origin.line, f.waiver ? f.waiver->position.line : 0);
  };
  std::map<decltype(key({})), std::size_t> places;
  for (const Entry& entry : entries) {
    auto& place = places.emplace(key(*entry.finding), groups.size()).first->second;
    if (place < groups.size() && !entry.finding->cause && groups[place].head != nullptr)
      place = groups.size();
    if (place == groups.size()) groups.emplace_back();
    if (entry.finding->cause) {
      groups[place].effects.push_back(&entry);
    } else {
      groups[place].head = &entry;
    }
  }
  return groups;
}

}  // namespace memcontract::report
