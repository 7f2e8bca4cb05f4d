// The APIs of a release that was frozen without its code, compared by all that one call can ask for. Function
// names play no part: moving an allocation into a helper, or renaming the helper, changes nothing here.
#include <fmt/core.h>

#include <algorithm>

#include "checker/check/code_changes.hpp"
#include "checker/model/footprints.hpp"
#include "checker/support/sorting.hpp"

namespace memcontract::check {
namespace {

/// One kind of request under an API, with the places that make it.
struct ApiRequest {
  diff::CountedRequest counted;
  std::vector<prove::CodePlace> places;
};

/// Type, whether the size is known, its step, its fixed part, its rounding, and whether it repeats.
using RequestKey = std::tuple<std::string, bool, Bytes, Bytes, Bytes, bool>;
using ApiRequests = std::map<RequestKey, ApiRequest>;

RequestKey key_of(std::string type, const Allocation& size, const diff::CountedRequest& counted) {
  return {std::move(type), size.known, size.per_item, size.fixed, size.round_to, counted.repeats};
}

ApiRequests requests_of(const Snapshot& snapshot, const Api& api,
                        const std::function<std::string(const Allocation&)>& type_name) {
  ApiRequests requests;
  const auto add = [&](const model::Footprint& footprint, const model::FootprintPart& part,
                       diff::CountedRequest more) {
    if (more.count == 0) return;
    ApiRequest& entry = requests[key_of(type_name(*more.request), *more.request, more)];
    if (!entry.places.empty()) more.count = model::saturated(more.count + entry.counted.count);
    entry.counted = more;
    entry.places.push_back({footprint.function, footprint.file, part.line});
  };
  model::for_each_part(
      snapshot, api, model::Depth::direct_calls,
      [&](const model::Footprint& footprint, const model::FootprintPart& part, model::PartRuns runs) {
        if (!part.request) return;
        add(footprint, part, {.request = &*part.request, .count = runs.counted});
        add(footprint, part, {.request = &*part.request, .count = runs.repeating, .repeats = true});
      });
  return requests;
}

/// A request of today that the release cannot account for. `was` is the one that it took the place of.
struct RequestChange {
  ApiRequest now;
  const diff::CountedRequest* was = nullptr;

  [[nodiscard]] bool newly_repeats() const { return was != nullptr && now.counted.repeats && !was->repeats; }
};

std::string change_text(const RequestChange& change) {
  const Allocation& request = *change.now.counted.request;
  std::string text = fmt::format("asks for {}{}", diff::request_text(request), diff::for_type(request));
  if (change.now.counted.count > 1) text += fmt::format(", {} times", change.now.counted.count);
  if (change.newly_repeats()) return text + ", now any number of times";
  return text +
         (change.was == nullptr ? ", which is new" : ", up from " + diff::request_text(*change.was->request));
}

class ListedApi {
 public:
  ListedApi(Release& release, const Api& was, const Api& now)
      : release_(release),
        requests_(release.requests),
        was_(was),
        now_(now),
        before_(requests_of(release.then.snapshot(), was,
                            [&](const Allocation& r) { return requests_.type_name_now(r); })),
        after_(requests_of(release.now.snapshot(), now, &Allocation::type)) {}

  Judgement judge() {
    cancel_unchanged();
    match_rest();
    if (!changes_.empty() && is_surely_larger()) {
      add_growth();
      return {Outcome::grew};
    }
    for (const RequestChange& change : changes_) {
      // A type that grew is a finding of its own.
      if (types_behind(change).empty()) add_doubt(change.now.places.front(), change_text(change));
    }
    const std::vector<prove::CodePlace> indirect = indirect_calls(release_.now.snapshot(), now_);
    const bool has_more_indirect_calls =
        indirect.size() > indirect_calls(release_.then.snapshot(), was_).size();
    if (has_more_indirect_calls)
      add_doubt(indirect.back(), "makes more calls through pointers that can allocate");
    if (changes_.empty() && !has_more_indirect_calls) return {Outcome::held};
    return {Outcome::unproved, no_code_reason()};
  }

 private:
  [[nodiscard]] std::string no_code_reason() const {
    return fmt::format("release {} was frozen without its code, so the inputs of {}() cannot be compared",
                       release_.name, now_.name);
  }

  /// Takes from both sides what is asked for as often as it was, but for the growth of its types.
  void cancel_unchanged() {
    for (auto& [key, current] : after_) {
      const Allocation ungrown = requests_.without_type_growth(*current.counted.request).request;
      const auto same = before_.find(key_of(std::get<0>(key), ungrown, current.counted));
      if (same == before_.end()) continue;
      ApiRequest& old = same->second;
      RequestChange change{current, &old.counted};
      change.now.counted.count = std::min(old.counted.count, current.counted.count);
      old.counted.count -= change.now.counted.count;
      current.counted.count -= change.now.counted.count;
      if (change.now.counted.count > 0 &&
          requests_.asks_for_more(*old.counted.request, *current.counted.request))
        changes_.push_back(std::move(change));
      // Of what is left, point at the places that are new, if some are.
      std::ranges::stable_partition(current.places, [&](const prove::CodePlace& place) {
        return std::ranges::count(old.places, place.function, &prove::CodePlace::function) == 0;
      });
    }
  }

  void match_rest() {
    const auto open_in = [](const ApiRequests& requests) {
      std::pair<std::vector<const ApiRequest*>, std::vector<diff::CountedRequest>> open;
      for (const auto& [key, request] : requests) {
        if (request.counted.count == 0) continue;
        open.first.push_back(&request);
        open.second.push_back(request.counted);
      }
      return open;
    };
    const auto [before, counted_before] = open_in(before_);
    const auto [after, counted_after] = open_in(after_);
    const diff::SiteMatches matches = requests_.match(counted_before, counted_after);
    for (std::size_t index = 0; index < after.size(); ++index) {
      const std::optional<diff::SiteMatch>& match = matches.of_now[index];
      const RequestChange change{*after[index], match ? &before[match->was]->counted : nullptr};
      const bool is_no_more = match && match->kind <= diff::SiteMatch::Kind::no_more &&
                              !requests_.asks_for_more(*change.was->request, *change.now.counted.request);
      if (!is_no_more) changes_.push_back(change);
    }
  }

  /// Where an API frees nothing and runs the same functions, its bound is what a call really takes.
  [[nodiscard]] bool is_surely_larger() const {
    // Figures that two heap models priced cannot be compared, and a release without code counted no prefix.
    const bool is_priced_alike =
        !release_.now.has_prefixed_sites() &&
        std::ranges::all_of(release_.now.snapshot().coverage.allocators, [&](const std::string& name) {
          const Allocation request{.allocator = name};
          return release_.then.heap_of(request) == release_.now.heap_of(request);
        });
    return was_.bounded && now_.bounded && now_.bytes > was_.bytes && !now_.frees && is_priced_alike &&
           model::allocating_functions(release_.then.snapshot(), was_) ==
               model::allocating_functions(release_.now.snapshot(), now_);
  }

  [[nodiscard]] std::vector<TypePair> types_behind(const RequestChange& change) const {
    if (change.was == nullptr || change.newly_repeats()) return {};
    return requests_.grown_types_behind(*change.was->request, *change.now.counted.request);
  }

  /// The calls through pointers that can allocate.
  static std::vector<prove::CodePlace> indirect_calls(const Snapshot& snapshot, const Api& api) {
    std::vector<prove::CodePlace> places;
    const model::FootprintPart* last = nullptr;
    model::for_each_part(
        snapshot, api, model::Depth::direct_calls,
        [&](const model::Footprint& footprint, const model::FootprintPart& part, model::PartRuns) {
          // A call has one part for each of its targets, of which one counts.
          const bool is_other_target = last != nullptr && last->indirect && last->line == part.line &&
                                       part.callee >= 0 && last->callee != part.callee;
          if (part.indirect && !is_other_target)
            places.push_back({footprint.function, footprint.file, part.line});
          last = &part;
        });
    return places;
  }

  void add_growth() {
    const auto has_no_type = [&](const RequestChange& change) { return types_behind(change).empty(); };
    const auto untyped = std::ranges::find_if(changes_, has_no_type);
    const RequestChange& main_change = untyped != changes_.end() ? *untyped : changes_.front();
    prove::ApiGrowth growth{.api = {now_.name, now_.file, now_.line},
                            .was = was_.bytes,
                            .now = now_.bytes,
                            .responsible = main_change.now.places.front(),
                            .what = change_text(main_change)};
    for (const RequestChange& change : untyped == changes_.end() ? changes_ : std::vector<RequestChange>()) {
      for (const TypePair& pair : types_behind(change)) growth.types.push_back(pair.now->ref());
    }
    support::sort_distinct(growth.types);
    release_.changes.apis.push_back(std::move(growth));
  }

  void add_doubt(const prove::CodePlace& place, std::string change) {
    std::vector<prove::UnprovedChange>& unproved = release_.changes.unproved;
    if (std::ranges::count(unproved, place, &prove::UnprovedChange::place) == 0)
      unproved.push_back({place, std::move(change), no_code_reason()});
  }

  Release& release_;
  const diff::RequestComparison& requests_;
  const Api& was_;
  const Api& now_;
  ApiRequests before_;
  ApiRequests after_;
  std::vector<RequestChange> changes_;
};

}  // namespace

void compare_listed_apis(Release& release) {
  for (const Api& now : release.now.snapshot().apis) {
    if (const Api* was = release.then.snapshot().find_api(now.name))
      release.changes.api_outcomes[now.name] = ListedApi(release, *was, now).judge();
  }
}

}  // namespace memcontract::check
