#include "checker/model/footprints.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace memcontract::model {

void for_each_part(const Snapshot& snapshot, const Api& api, Depth depth,
                   const std::function<void(const Footprint&, const FootprintPart&, PartRuns)>& visit) {
  std::map<int, PartRuns, std::greater<>> runs;  // callers come after their callees
  if (api.footprint >= 0) runs[api.footprint] = {.counted = 1};
  for (const auto& [index, outer] : runs) {
    const Footprint& footprint = snapshot.footprints[index];
    for (const FootprintPart& part : footprint.parts) {
      PartRuns own = {saturated(outer.counted, part.times), saturated(outer.repeating, part.times)};
      if (part.repeats) own = {.repeating = saturated(own.counted + own.repeating)};
      const bool is_followed =
          part.callee >= 0 &&
          (depth == Depth::all || (!part.indirect && !snapshot.footprints[part.callee].in_library));
      if (is_followed) {
        PartRuns& inner = runs[part.callee];
        inner = {saturated(inner.counted + own.counted), saturated(inner.repeating + own.repeating)};
      }
      visit(footprint, part, own);
    }
  }
}

std::set<std::string> allocating_functions(const Snapshot& snapshot, const Api& api) {
  std::set<std::string> names;
  for_each_part(snapshot, api, Depth::all, [&](const Footprint& footprint, const FootprintPart&, PartRuns) {
    names.insert(footprint.function);
  });
  return names;
}

std::vector<Problem> unbounded_places(const Snapshot& snapshot, const Api& api) {
  std::vector<Problem> places;
  for_each_part(snapshot, api, Depth::all,
                [&](const Footprint& footprint, const FootprintPart& part, PartRuns) {
                  if (part.unbounded.empty()) return;
                  const bool leads_nowhere = part.indirect && part.callee < 0;
                  places.push_back({footprint.file, part.line,
                                    fmt::format("{}() has {}{}", footprint.function, part.unbounded,
                                                leads_nowhere ? "; `calls` can say where it goes" : "")});
                });
  const auto repeated = std::ranges::unique(
      places, {}, [](const Problem& place) { return std::tie(place.line, place.message); });
  places.erase(repeated.begin(), repeated.end());
  return places;
}

}  // namespace memcontract::model
