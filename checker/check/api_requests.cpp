#include "checker/check/api_requests.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/check/requests.hpp"

namespace memcontract::check {
namespace {

/// A baseline without code knows neither where pointers lead nor what libraries do.
enum class Depth { all, direct_calls };

/// Visits each part under an API once, with how often it can run outside and inside unknown repetition.
template <class Visit>
void for_parts(const model::Snapshot& snapshot, const model::Api& api, Depth depth, const Visit& visit) {
  std::map<int, std::array<std::int64_t, 2>, std::greater<>> runs;  // callers come after their callees
  if (api.footprint >= 0) runs[api.footprint] = {1, 0};
  for (const auto& [index, counts] : runs) {
    const model::Footprint& footprint = snapshot.footprints[index];
    for (const model::FootprintPart& part : footprint.parts) {
      const std::int64_t once = model::saturated(counts[0], part.times);
      const std::int64_t often = model::saturated(counts[1], part.times);
      const std::array<std::int64_t, 2> own = {part.repeats ? 0 : once,
                                               part.repeats ? model::saturated(once + often) : often};
      if (part.callee >= 0 &&
          (depth == Depth::all || (!part.indirect && !snapshot.footprints[part.callee].in_library))) {
        auto& inner = runs[part.callee];
        inner = {model::saturated(inner[0] + own[0]), model::saturated(inner[1] + own[1])};
      }
      visit(footprint, part, own);
    }
  }
}

using RequestKey = std::tuple<std::string, bool, Bytes, Bytes, Bytes, bool>;

std::map<RequestKey, ApiRequest> requests_of(
    const model::Snapshot& snapshot, const model::Api& api,
    const std::function<std::string(const model::Allocation&)>& type_name) {
  std::map<RequestKey, ApiRequest> requests;
  for_parts(snapshot, api, Depth::direct_calls,
            [&](const model::Footprint& footprint, const model::FootprintPart& part, const auto& counts) {
              for (const bool repeats : {false, true}) {
                if (!part.request || counts[repeats] == 0) continue;
                const model::Allocation& request = *part.request;
                ApiRequest& entry = requests[{type_name(request), request.known, request.per_item,
                                              request.fixed, request.round_to, repeats}];
                entry.request = &request;
                entry.repeats = repeats;
                entry.count = model::saturated(entry.count + counts[repeats]);
                entry.places.push_back({footprint.file, part.line, footprint.function});
              }
            });
  return requests;
}

}  // namespace

std::vector<RequestChange> request_changes(const Release& release, const model::Api& was,
                                           const model::Api& now) {
  auto before = requests_of(release.then.snapshot(), was,
                            [&](const model::Allocation& r) { return type_name_now(release, r); });
  auto after = requests_of(release.now.snapshot(), now, &model::Allocation::type);
  const auto take = [](ApiRequest& old, ApiRequest& current) {
    const std::int64_t common = std::min(old.count, current.count);
    old.count -= common;
    current.count -= common;
    return common;
  };
  std::vector<RequestChange> changes;
  for (auto& [key, current] : after) {
    const model::Allocation plain = without_type_growth(release, *current.request).request;
    const auto same = before.find(
        {std::get<0>(key), plain.known, plain.per_item, plain.fixed, plain.round_to, current.repeats});
    if (same == before.end()) continue;
    RequestChange change{current, same->second.request};
    change.now.count = take(same->second, current);
    if (change.now.count > 0 && asks_for_more(release, *change.was, *current.request))
      changes.push_back(std::move(change));
    // Of what is left, point at the places that are new, if some are.
    std::vector<Remark> fresh = current.places;
    std::erase_if(fresh, [&](const Remark& place) {
      return std::ranges::count(same->second.places, place.message, &Remark::message) > 0;
    });
    if (!fresh.empty()) current.places = std::move(fresh);
  }
  const auto settled = [](const auto& entry) { return entry.second.count == 0; };
  std::erase_if(before, settled);
  std::erase_if(after, settled);

  // The largest first, each with the smallest that will do: one of its type that costs no less, then any that
  // costs no less, then any of its type.
  for (const auto& [of_its_type, no_less] : {std::pair(true, true), {false, true}, {true, false}}) {
    for (auto current = after.rbegin(); current != after.rend(); ++current) {
      ApiRequest& request = current->second;
      for (auto& [key, old] : before) {
        if (request.count == 0 || old.count == 0) continue;
        const bool newly_repeats = request.repeats && !old.repeats;
        const bool covers = !newly_repeats && (old.request->known || !request.request->known) &&
                            !asks_for_more(release, *old.request, *request.request);
        if ((of_its_type && std::get<0>(key) != std::get<0>(current->first)) || (no_less && !covers))
          continue;
        RequestChange change{request, old.request, newly_repeats};
        change.now.count = take(old, request);
        if (!no_less && (newly_repeats || old.request->known)) changes.push_back(std::move(change));
      }
    }
  }
  for (auto& [key, request] : after) {
    if (request.count > 0) changes.push_back({std::move(request)});
  }
  return changes;
}

std::vector<Remark> indirect_calls(const model::Snapshot& snapshot, const model::Api& api) {
  std::vector<Remark> places;
  const model::FootprintPart* last = nullptr;
  for_parts(snapshot, api, Depth::direct_calls,
            [&](const model::Footprint& footprint, const model::FootprintPart& part, const auto&) {
              // A call has one part for each of its targets, of which one counts.
              const bool is_other_target = last != nullptr && last->indirect && last->line == part.line &&
                                           part.callee >= 0 && last->callee != part.callee;
              if (part.indirect && !is_other_target)
                places.push_back({footprint.file, part.line, footprint.function});
              last = &part;
            });
  return places;
}

std::set<std::string> allocating_functions(const model::Snapshot& snapshot, const model::Api& api) {
  std::set<std::string> names;
  for_parts(snapshot, api, Depth::all,
            [&](const model::Footprint& footprint, const model::FootprintPart&, const auto&) {
              names.insert(footprint.function);
            });
  return names;
}

std::vector<Remark> unbounded_places(const model::Snapshot& snapshot, const model::Api& api) {
  std::vector<Remark> places;
  for_parts(snapshot, api, Depth::all,
            [&](const model::Footprint& footprint, const model::FootprintPart& part, const auto&) {
              if (part.unbounded.empty()) return;
              places.push_back(
                  {footprint.file, part.line,
                   fmt::format("{}() has {}{}", footprint.function, part.unbounded,
                               part.indirect && part.callee < 0 ? "; `calls` can say where it goes" : "")});
            });
  const auto repeated = std::ranges::unique(
      places, {}, [](const Remark& place) { return std::tie(place.line, place.message); });
  places.erase(repeated.begin(), repeated.end());
  return places;
}

}  // namespace memcontract::check
