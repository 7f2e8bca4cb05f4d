#include "checker/model/footprints.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace memcontract::model {

std::vector<Problem> unbounded_places(const Snapshot& snapshot, const Api& api) {
  std::vector<Problem> places;
  std::set<int, std::greater<>> reached;  // callers come after their callees
  if (api.footprint >= 0) reached.insert(api.footprint);
  for (const int index : reached) {
    const Footprint& footprint = snapshot.footprints[index];
    for (const FootprintPart& part : footprint.parts) {
      if (part.callee >= 0) reached.insert(part.callee);
      if (part.unbounded.empty()) continue;
      const bool leads_nowhere = part.indirect && part.callee < 0;
      places.push_back({footprint.file, part.line,
                        fmt::format("{}() has {}{}", footprint.function, part.unbounded,
                                    leads_nowhere ? "; `calls` can say where it goes" : "")});
    }
  }
  const auto repeated = std::ranges::unique(
      places, {}, [](const Problem& place) { return std::tie(place.line, place.message); });
  places.erase(repeated.begin(), repeated.end());
  return places;
}

}  // namespace memcontract::model
